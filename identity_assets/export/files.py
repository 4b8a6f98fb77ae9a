"""An export in local files. Their contents say which days they hold; their names need not."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

from identity_assets.errors import IdentityError, SettingError
from identity_assets.export import duplicates, export_file
from identity_assets.export.export_file import ExportFile, date_in_name, version
from identity_assets.export.shards import Export, Shard
from identity_assets.export.survey import survey
from identity_assets.settings import MAIN_PROPERTY, Settings, source_variable
from identity_assets.settings.demo import DEMO_EXPORT
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.duckdb import DuckDB

# Hidden files, the markers that other tools leave, a warehouse, our commands' output, and GA4's exports of users.
_NOT_EVENTS = re.compile(
    r"\..*|~\$.*|__macosx|thumbs\.db|desktop\.ini|_success|_(started|committed)_\d+|_(common_)?metadata"
    r"|.*\.duckdb(\.wal|\.tmp)?|identity-(report\.html|access\.json)|(pseudonymous_)?users_.*",
    re.IGNORECASE,
)


class FileExport(Export):
    def __init__(self, name: str, source: Path, warehouse: Warehouse) -> None:
        require(name, source)
        self._property = name
        self._folder = source if source.is_dir() else source.parent
        self._warehouse = warehouse
        self._settings = warehouse.settings
        self._paths = {path.relative_to(self._folder).as_posix(): path for path in find(source, self._settings)}
        self.names = self._paths.keys()

    @property
    def engine(self) -> DuckDB:
        return self._warehouse.file_engine

    def shards(self, loaded: Sequence[Shard]) -> list[Shard]:
        known = defaultdict(list)
        for shard in loaded:
            if shard.events is not None:
                known[shard.name, shard.version].append(shard)

        shards, unseen = [], {}
        for name, path in self._paths.items():
            seen = known[name, current := version(path)]
            if seen and len(seen) == seen[0].day_count:
                shards += seen
            else:
                unseen[path] = name, current
        for path, file in survey(list(unseen), self._settings).items():
            days = file.contents
            shards += [Shard(day, *unseen[path], len(days), self._property, *days[day]) for day in days]
        return shards

    def relation(self, shards: Sequence[Shard]) -> str:
        return self.engine.view(export_file.select(self._files(shards)))

    @contextmanager
    def reading(self, shards: Sequence[Shard]) -> Iterator[None]:
        parts = Counter(shard.event_date for shard in shards)
        shared = [shard for shard in shards if parts[shard.event_date] > 1]
        try:
            if shared:
                duplicates.refuse(self.engine, self._files(shared))
            yield
        except IdentityError:
            raise
        except Exception:
            # One statement reads many files, and its error seldom says which was at fault.
            export_file.verify(self._files(shards))
            raise
        self._refuse_shrunk(shards)

    def _refuse_shrunk(self, shards: Sequence[Shard]) -> None:
        """The load was allowed on the counts of the listing."""
        files = survey([*{self._paths[shard.name] for shard in shards}], self._settings)
        for shard in shards:
            file = files.get(path := self._paths[shard.name])
            events, _ = (file.contents if file else {}).get(shard.event_date, (0, None))
            if events < (shard.events or 0):
                raise IdentityError(f"{path} changed while it was being read. Nothing was changed; run again.")

    def _files(self, shards: Sequence[Shard]) -> dict[ExportFile, list[date]]:
        days = defaultdict(list)
        for shard in shards:
            days[self._folder / shard.name].append(shard.event_date)
        return {file: days[path] for path, file in survey(list(days), self._settings).items()}


def require(name: str, source: Path) -> None:
    if not (source.is_file() or source.is_dir()):
        if source == DEMO_EXPORT:
            raise SettingError(
                "No export is named. Pass --source, or set IDENTITY_SOURCE. For a sample, run `identity-assets demo`."
            )
        advice = "Check --source or" if name == MAIN_PROPERTY else "Check"
        raise SettingError(f"There is no export at {source}. {advice} {source_variable(name)}.")


def find(source: Path, settings: Settings) -> list[Path]:
    if source.is_file():
        return [source]
    # Another property's source may lie within this one.
    places = [settings.warehouse, settings.crm, settings.spend, *settings.sources.values()]
    ours = {place.resolve() for place in places if isinstance(place, Path)}
    # DuckDB keeps its log and its spill folder beside the warehouse.
    return list(_walk(source, {Path(f"{place}{suffix}") for place in ours for suffix in ("", ".wal", ".tmp")}))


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
        named = {path: date_in_name(path) for path in find(source, settings)}
        yield from filter(None, named.values())
        for file in survey([path for path, day in named.items() if not day], settings).values():
            yield from list(file.contents)[:1]
