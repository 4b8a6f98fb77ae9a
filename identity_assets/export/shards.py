"""Shards, and which of them is a day's source."""

import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import date

from identity_assets.warehouse.engine import Engine
from identity_assets.warehouse.table import Column, Table, Type


@dataclass(frozen=True, order=True)
class Shard:
    """One day's events in one file or table."""

    event_date: date
    name: str
    version: str
    day_count: int = 1

    @property
    def rank(self) -> int:
        """Lower is more complete: the daily table, then fresh, then intraday."""
        # The file's own name counts before its folder's.
        kinds = re.findall(r"intraday|events_fresh|events_(?=\d)", self.name.lower())
        return {"intraday": 2, "events_fresh": 1}.get(kinds[-1], 0) if kinds else 0

    @property
    def size(self) -> str:
        """The part of the version that survives renaming and copying."""
        return self.version.partition(":")[0]


SHARDS = Table(
    "_shards",
    [
        Column("event_date", Type.DATE),
        Column("name", Type.STRING, "The table's name, or the file's path within the source."),
        Column("version", Type.STRING, "Its size, `:`, and whatever else changes when it does."),
        Column("day_count", Type.INT, "How many days the whole file holds."),
    ],
)


class Export(ABC):
    @property
    @abstractmethod
    def engine(self) -> Engine:
        """The engine that can read this export."""

    @abstractmethod
    def shards(self, loaded: Sequence[Shard]) -> list[Shard]:
        """Every shard there is. `loaded` spares opening those that have not changed."""

    @abstractmethod
    def relation(self, shards: Sequence[Shard]) -> str:
        """The shards' events, in the shape of `schema.py`."""

    def reading(self, shards: Sequence[Shard]) -> AbstractContextManager[None]:
        """Wraps a load, to name the shard at fault if it fails."""
        return nullcontext()


def by_day(shards: Iterable[Shard]) -> dict[date, list[Shard]]:
    days = defaultdict(list)
    for shard in sorted(shards):
        days[shard.event_date].append(shard)
    return dict(days)


def best(shards: Sequence[Shard]) -> list[Shard]:
    """Of one day's shards, the parts of the most complete kind."""
    rank = min((shard.rank for shard in shards), default=0)
    return [shard for shard in shards if shard.rank == rank]


class Inventory:
    """What the export offers, against what the warehouse has loaded."""

    def __init__(self, export: Export, loaded: Sequence[Shard], start_date: date | None) -> None:
        shards = export.shards(loaded)
        self.loaded = by_day(loaded)
        self.present = by_day(
            shard for shard in shards if shard.event_date >= (start_date or date.min) or shard.event_date in self.loaded
        )
        self.too_early = sorted({shard.event_date for shard in shards} - {*self.present})
        self.readable = {day for day in self.present if not self._has_lost_shards(day)}
        self.changed = {day for day in self.readable if self.sources(day) != best(self.loaded.get(day, []))}

    def sources(self, day: date) -> list[Shard]:
        return best(self.present[day])

    def _has_lost_shards(self, day: date) -> bool:
        """Whether what is left of a day is less than what was loaded, so that a reload would lose events."""
        now, before = self.sources(day), best(self.loaded.get(day, []))
        if not before or now[0].rank != before[0].rank:
            return bool(before) and now[0].rank > before[0].rank
        names_now, names_before = ({shard.name for shard in shards} for shards in (now, before))
        gone = Counter(shard.size for shard in before if shard.name not in names_now)
        arrived = Counter(shard.size for shard in now if shard.name not in names_before)
        stayed = {(shard.name, shard.size) for shard in now} & {(shard.name, shard.size) for shard in before}
        # A new export of the day replaces all its parts. If one stayed or was only renamed, the others expired.
        return bool(gone - arrived) and bool(stayed or gone & arrived)


def loaded_shards(engine: Engine) -> list[Shard]:
    return [Shard(**row) for row in engine.read(SHARDS.name)] if engine.columns(SHARDS.name) else []


def loaded_days(engine: Engine) -> list[date]:
    return sorted({shard.event_date for shard in loaded_shards(engine)})
