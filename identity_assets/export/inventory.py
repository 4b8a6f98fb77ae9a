"""What every property's export offers, against what the warehouse has loaded."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date

from identity_assets.errors import IdentityError
from identity_assets.export import open_export
from identity_assets.export.day import Day, best, events_in
from identity_assets.export.shards import Shard, loaded_shards
from identity_assets.settings import source_variable
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.sql import on_days

Key = tuple[str, date]  # A property and a day.

EVENTS = "raw_ga4_events"


@dataclass(frozen=True)
class Stored:
    """What the warehouse holds of a day, which is less than was loaded if someone has been forgotten."""

    events: int = 0
    streams: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Shortfall:
    """A day that is held back."""

    day: Day
    has: int
    would_have: int


class Inventory:
    def __init__(self, warehouse: Warehouse, record: Sequence[Shard]) -> None:
        self.record = record
        self.is_spent = False  # It has noted a load, which may never be committed.
        self._engine = warehouse.engine
        self._stored: dict[Key, Stored] = {}
        self._short: dict[Key, int] = {}
        settings = warehouse.settings
        self.exports = {name: open_export(name, warehouse) for name in settings.sources}
        listed = self._from_each(lambda name: self.exports[name].shards([s for s in record if s.property == name]))
        self.is_empty = not listed
        recorded, present = _by_key(record), _by_key(listed)
        early = {key for key in present if key[1] < (settings.start_date or date.min) and key not in recorded}
        self.too_early = sorted({day for _, day in early})
        # A property that has left the settings has no shards, so it is kept like one that has expired.
        self.days = {key: self._day(key, recorded[key], present[key]) for key in sorted({*recorded, *present} - early)}

    @property
    def present(self) -> set[date]:
        return {day.event_date for day in self.days.values() if day.present}

    @property
    def loaded(self) -> set[date]:
        return {day.event_date for day in self.days.values() if day.recorded}

    @property
    def changed(self) -> set[date]:
        """The days that a run would load because a shard is new or changed."""
        return {day.event_date for day in self.waiting()}

    def sources(self, event_date: date) -> list[Shard]:
        days = (self.days.get((name, event_date)) for name in self.exports)
        return [shard for day in days if day for shard in day.sources]

    def changed_shards(self) -> list[Shard]:
        return [shard for day in self.waiting() for shard in sorted({*day.sources} - {*day.loaded})]

    def waiting(self) -> list[Day]:
        """Changed, and neither expired nor held back."""
        held = self._held_back()
        return [day for day in self.days.values() if day.is_due and day.key not in held]

    def shortfalls(self) -> list[Shortfall]:
        """The days that `--accept-fewer` would cut, newest first."""
        found = self._held_back()
        for day in self.days.values():
            if len(day.usable) < len(day.present) and not day.has_expired:
                found.setdefault(day.key, Shortfall(day, events_in(day.sources), events_in(best(day.present))))
        return sorted(found.values(), key=lambda shortfall: shortfall.day.event_date, reverse=True)

    def _held_back(self) -> dict[Key, Shortfall]:
        risky = [d for d in self.days.values() if d.is_changed and not (d.is_safe_to_load or d.has_expired)]
        stored, found = self.stored(risky), {}
        for day in risky:
            has = stored[day.key].events
            if self._short.get(day.key, events_in(day.sources)) + day.allowance < has:
                found[day.key] = Shortfall(day, has, self._short.get(day.key, events_in(best(day.present))))
        return found

    def stored(self, days: Iterable[Day]) -> dict[Key, Stored]:
        """Asks the warehouse, so it is for the few days that the record cannot settle."""
        keys = [day.key for day in days]
        if unknown := {key for key in keys if key not in self._stored}:
            self._stored |= dict.fromkeys(unknown, Stored())
            for row in self._engine.query(
                f"SELECT property, event_date, stream_id, COUNT(*) AS events FROM {self._engine.name(EVENTS)} "
                f"WHERE {on_days(day for _, day in unknown)} GROUP BY 1, 2, 3"
            ):
                if (key := (row["property"], row["event_date"])) in unknown:
                    so_far = self._stored[key]
                    streams = so_far.streams | ({row["stream_id"]} - {None})
                    self._stored[key] = Stored(so_far.events + row["events"], streams)
        return {key: self._stored[key] for key in keys}

    def survey(self, keys: Collection[Key]) -> None:
        """Learn what a listing does not tell about these days' shards."""
        shards = defaultdict[str, list[Shard]](list)
        for key in keys:
            shards[key[0]] += self.days[key].present
        present = _by_key(self._from_each(lambda name: self.exports[name].surveyed(shards.get(name, []))))
        self.days |= {key: replace(self.days[key], present=present[key]) for key in keys}

    def note_loaded(self, day: Day, shards: Sequence[Shard]) -> None:
        self.days[day.key] = Day(*day.key, shards, day.present)
        self.is_spent = True

    def note_short(self, day: Day, events: int) -> None:
        """Without forgotten people's events, the source has only so many."""
        self._short[day.key] = events

    def _day(self, key: Key, recorded: Sequence[Shard], present: Sequence[Shard]) -> Day:
        files = self.exports[key[0]].names if key[0] in self.exports else ()
        absent = {shard.name for shard in best(recorded)} - {shard.name for shard in present}
        return Day(*key, recorded, present, was_dropped=any(name in files for name in absent))

    def _from_each(self, shards_of: Callable[[str], list[Shard]]) -> list[Shard]:
        with ThreadPoolExecutor(8) as pool:
            remote = pool.map(shards_of, [name for name, export in self.exports.items() if export.is_remote])
            local = [shards_of(name) for name, export in self.exports.items() if not export.is_remote]
            return [shard for shards in [*local, *remote] for shard in shards]


def take_inventory(warehouse: Warehouse, *, reuse: bool = False, may_be_gone: bool = False) -> Inventory:
    """With `reuse`, the one last taken through this connection will do, unless there has been a load since.

    An export without events is refused, unless it `may_be_gone`: an upgrade must finish even if every shard expired.
    """
    record, inventory = loaded_shards(warehouse.engine), warehouse.inventory
    if not (reuse and isinstance(inventory, Inventory) and not inventory.is_spent and inventory.record == record):
        warehouse.inventory = inventory = Inventory(warehouse, record)
    if inventory.is_empty and not (may_be_gone and record):
        sources = warehouse.settings.sources
        causes = "; ".join(f"{source} holds no events" for source in sources.values())
        raise IdentityError(f"{causes}. Nothing was changed. Check {', '.join(map(source_variable, sources))}.")
    return inventory


def _by_key(shards: Iterable[Shard]) -> defaultdict[Key, list[Shard]]:
    found = defaultdict(list)
    for shard in sorted(shards):
        found[shard.property, shard.event_date].append(shard)
    return found
