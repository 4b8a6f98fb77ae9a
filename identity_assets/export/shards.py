"""Shards, the exports that offer them, and the warehouse's record of those that it has loaded."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

from identity_assets.warehouse.engine import Engine
from identity_assets.warehouse.sql import Value
from identity_assets.warehouse.table import Column, Table, Type

_DATE = re.compile(r"(?<!\d)(20\d\d)[-_./]?(\d\d)[-_./]?(\d\d)(?:0{6}\d{6})?(?!\d)")
_TABLE_NAME = re.compile(r"events_(intraday_|fresh_)?20\d{6}", re.IGNORECASE)


@dataclass(frozen=True, order=True)
class Shard:
    """One day's events in one file or table."""

    event_date: date
    name: str
    version: str
    day_count: int
    property: str
    # As exported, so erasure changes neither. Format 1 recorded neither, and BigQuery's metadata has no streams.
    events: int | None = field(default=None, compare=False, repr=False)
    streams: frozenset[str] | None = field(default=None, compare=False, repr=False)

    @cached_property
    def rank(self) -> int:
        """Lower is more complete: the daily table, then fresh, then intraday."""
        # The file's own name counts before its folder's.
        kinds = re.findall(r"intraday|events_fresh|events_(?=\d)", self.name.lower())
        return {"intraday": 2, "events_fresh": 1}.get(kinds[-1], 0) if kinds else 0

    @cached_property
    def is_named_for_its_day(self) -> bool:
        """The file's own name counts before its folder's, and a name with two dates is that of a range."""
        if self.day_count > 1 and not _TABLE_NAME.search(self.name):
            return False  # As `since_2026-09-01.json` is not.
        dates = _DATE.findall(self.name.rpartition("/")[2]) or _DATE.findall(self.name)[-1:]
        return {"-".join(parts) for parts in dates} == {str(self.event_date)}

    @cached_property
    def size(self) -> str:
        """The part of the version that survives renaming and copying."""
        return self.version.partition(":")[0]

    @cached_property
    def stamp(self) -> list[str]:
        """The part that survives moving: its size, and when it was last written."""
        return self.version.split(":")[:2]

    def outdated(self) -> "Shard":
        """A record of it that no listing will match."""
        return replace(self, version=f"{self.size}:")

    def outranks(self, other: "Shard") -> bool:
        return self.rank < other.rank and share_a_stream(self.streams, other.streams)

    def as_row(self) -> tuple[Value, ...]:
        streams = None if self.streams is None else json.dumps(sorted(self.streams))
        return self.event_date, self.name, self.version, self.day_count, self.property, self.events, streams


def share_a_stream(some: frozenset[str] | None, others: frozenset[str] | None) -> bool:
    """Events that name no stream may be of any."""
    return not some or not others or bool(some & others)


SHARDS = Table(
    "_shards",
    [
        Column("event_date", Type.DATE),
        Column("name", Type.STRING, "The table's name, or the file's path within the source."),
        Column("version", Type.STRING, "Its size, `:`, and whatever else changes when it does."),
        Column("day_count", Type.INT, "How many days the whole file holds."),
        Column("property", Type.STRING),
        Column("events", Type.INT, "How many it holds of this day, erased ones included."),
        Column("streams", Type.STRING, "Their stream IDs, as a JSON array."),
    ],
)


def loaded_shards(engine: Engine) -> list[Shard]:
    """Those that each day was loaded from, and those that they superseded."""
    is_ours = "day_count" in engine.columns(SHARDS.name)  # The load refuses a user's table of that name.
    rows = engine.read(SHARDS.name) if is_ours else []
    for row in rows:
        row["streams"] = row["streams"] and frozenset(json.loads(row["streams"]))
    return sorted(Shard(**row) for row in rows)


def loaded_days(engine: Engine) -> list[date]:
    """Of all properties."""
    return sorted({row["event_date"] for row in engine.read(SHARDS.name)}) if engine.columns(SHARDS.name) else []


class Export(ABC):
    """The source of one property."""

    is_remote = False  # Its calls wait for a service, so several exports can make them at once.
    names: Collection[str] = ()  # Once listed: every file or table, whether or not it holds events.

    @property
    @abstractmethod
    def engine(self) -> Engine:
        """The engine that can read this export."""

    @abstractmethod
    def shards(self, loaded: Sequence[Shard]) -> list[Shard]:
        """Every shard there is. `loaded` spares opening those that have not changed."""

    def surveyed(self, shards: Sequence[Shard]) -> list[Shard]:
        """Those that still exist, with the streams and exact counts that a listing may lack."""
        return list(shards)

    @abstractmethod
    def relation(self, shards: Sequence[Shard]) -> str:
        """The shards' events, in the shape of `schema.py`."""

    def reading(self, shards: Sequence[Shard]) -> AbstractContextManager[None]:
        """Wraps a load, to name the shard at fault if it fails."""
        return nullcontext()
