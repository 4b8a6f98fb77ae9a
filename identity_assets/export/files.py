"""An export in local files. Their contents say which days they hold; their names need not."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

from identity_assets.errors import IdentityError, SettingError
from identity_assets.export import twins
from identity_assets.export.export_file import ExportFile, date_in_name, open_file, version
from identity_assets.export.shards import Export, Shard, by_day
from identity_assets.settings import DEMO_EXPORT, Settings
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.duckdb import DuckDB

# Hidden files, the markers that other tools leave, a warehouse, and GA4's exports of users.
_NOT_EVENTS = re.compile(
    r"\..*|~\$.*|__macosx|thumbs\.db|desktop\.ini|_success|_(started|committed)_\d+|_(common_)?metadata"
    r"|.*\.duckdb(\.wal|\.tmp)?|(pseudonymous_)?users_.*",
    re.IGNORECASE,
)


class FileExport(Export):
    def __init__(self, source: Path, warehouse: Warehouse) -> None:
        self._source = source
        self._folder = source if source.is_dir() else source.parent
        self._warehouse = warehouse
        self._settings = warehouse.settings
        self._paths = find(source, self._settings)

    @property
    def engine(self) -> DuckDB:
        return self._warehouse.file_engine

    def shards(self, loaded: Sequence[Shard]) -> list[Shard]:
        known = defaultdict(list)
        for shard in loaded:
            known[shard.name, shard.version].append(shard)

        def shards_of(path: Path) -> list[Shard]:
            name, current = path.relative_to(self._folder).as_posix(), version(path)
            seen = known[name, current]
            if seen and len(seen) == seen[0].day_count:
                return seen
            days = self._open(name, current).days
            return [Shard(day, name, current, len(days)) for day in days]

        with ThreadPoolExecutor(4) as pool:
            shards = [shard for found in pool.map(shards_of, self._paths) for shard in found]
        if not shards:
            raise IdentityError(f"{self._source} holds no events. Nothing was changed. Check IDENTITY_SOURCE.")
        return shards

    def relation(self, shards: Sequence[Shard]) -> str:
        return self.engine.view(" UNION ALL ".join(f.select(days) for f, days in self._files(shards).items()))

    @contextmanager
    def reading(self, shards: Sequence[Shard]) -> Iterator[None]:
        shared = [shard for parts in by_day(shards).values() if len(parts) > 1 for shard in parts]
        try:
            if shared:
                twins.refuse(self.engine, self._files(shared))
            yield
        except IdentityError:
            raise
        except Exception:
            # One statement reads many files, and its error seldom says which was at fault.
            for file in self._files(shards):
                file.verify()
            raise

    def _files(self, shards: Sequence[Shard]) -> dict[ExportFile, list[date]]:
        days = defaultdict(list)
        for shard in shards:
            days[self._open(shard.name, shard.version)].append(shard.event_date)
        return days

    def _open(self, name: str, version: str) -> ExportFile:
        return open_file(self._folder / name, version, self._settings.carried_params)


def find(source: Path, settings: Settings) -> list[Path]:
    if source.is_file():
        return [source]
    if not source.is_dir():
        advice = "Run `identity-assets demo`, or set" if source == DEMO_EXPORT else "Check --source or"
        raise SettingError(f"There is no export at {source}. {advice} IDENTITY_SOURCE.")
    ours = {place.resolve() for place in (settings.warehouse, settings.crm) if isinstance(place, Path)}
    # DuckDB keeps its log and its spill folder beside the warehouse.
    paths = list(_walk(source, {Path(f"{place}{suffix}") for place in ours for suffix in ("", ".wal", ".tmp")}))
    if not paths:
        raise IdentityError(f"{source} holds no event files. Nothing was changed. Check IDENTITY_SOURCE.")
    return paths


def _walk(folder: Path, passed: set[Path]) -> Iterator[Path]:
    # Path.rglob would pass over linked and unreadable folders without a word.
    passed.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if _NOT_EVENTS.fullmatch(path.name) or path.resolve() in passed:
            continue
        if path.is_dir():
            yield from _walk(path, passed)
        else:
            yield path


def first_days(source: Path, settings: Settings) -> Iterator[date]:
    """Each file's first day, by name if it has one. Faults are left for a run to report."""
    with suppress(IdentityError, OSError):
        for path in find(source, settings):
            with suppress(IdentityError):
                named = date_in_name(path)
                yield from [named] if named else open_file(path, version(path), settings.carried_params).days[:1]
