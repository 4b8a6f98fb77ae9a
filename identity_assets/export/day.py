"""One day of one property: which shards are its source, and what a reload would cost it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from identity_assets.export.shards import Shard
from identity_assets.settings import MAIN_PROPERTY


def of_property(name: str) -> str:
    """For messages. Those who have one property never see its name."""
    return "" if name == MAIN_PROPERTY else f" of {name}"


def events_in(shards: Iterable[Shard]) -> int:
    return sum(shard.events or 0 for shard in shards)


def streams_in(shards: Iterable[Shard]) -> frozenset[str]:
    return frozenset(stream for shard in shards for stream in shard.streams or ())


def best(shards: Sequence[Shard]) -> list[Shard]:
    """Those that no more complete shard with events of the same stream supersedes."""
    kinds = {(shard.rank, shard.streams): shard for shard in shards if shard.events != 0}.values()
    return [shard for shard in shards if not any(other.outranks(shard) for other in kinds)]


@dataclass(frozen=True)
class Day:
    property: str
    event_date: date
    recorded: Sequence[Shard]  # What the source held when the day was loaded.
    present: Sequence[Shard]
    was_dropped: bool = False  # A file that it was loaded from is still there, but no longer holds the day.

    def __str__(self) -> str:
        return f"{self.event_date}{of_property(self.property)}"

    @cached_property
    def key(self) -> tuple[str, date]:
        return self.property, self.event_date

    @cached_property
    def loaded(self) -> list[Shard]:
        return best(self.recorded)

    @cached_property
    def usable(self) -> list[Shard]:
        """The present shards, less any that would supersede more events than they hold without being named for the day.

        Else one stray row in another day's file would push out a whole intraday shard.
        """
        chosen = best(self.present)
        superseded = {*self.present} - {*chosen}
        # Whatever was superseded when the day was loaded has been weighed, or given up by request.
        if superseded <= {shard for shard in self.recorded if shard.events is not None} - {*self.loaded}:
            return list(self.present)
        others = [s for s in self.present if s.is_named_for_its_day or not any(map(s.outranks, superseded))]
        return others if events_in(best(others)) > events_in(chosen) else list(self.present)

    @cached_property
    def sources(self) -> list[Shard]:
        return best(self.usable)

    @cached_property
    def is_changed(self) -> bool:
        return self.sources != self.loaded

    @cached_property
    def is_due(self) -> bool:
        """Changed; or it has a shard that seems superseded, but may turn out to be of another stream."""
        is_unsurveyed = any(shard.streams is None for shard in {*self.present} - {*self.recorded})
        return (self.is_changed or is_unsurveyed) and not self.has_expired

    @cached_property
    def is_counted(self) -> bool:
        return all(shard.events is not None for shard in self.loaded)

    @cached_property
    def is_safe_to_load(self) -> bool:
        """By the record alone. If not, erasure may still have left the day with no more than the source has."""
        if not self.sources:
            return False
        if not self.is_changed or len(self._successors) == len(self.loaded):
            return True
        return self.is_counted and events_in(self.sources) + self.allowance >= events_in(self.loaded)

    @cached_property
    def has_expired(self) -> bool:
        """Some or all of its shards are gone, and nothing new has come."""
        gone = {shard.name for shard in self.loaded} - {shard.name for shard in self.present}
        if not gone or self.was_dropped or self.is_safe_to_load:
            return False
        left = [shard for shard in self.sources if not any(old.outranks(shard) for old in self.loaded)]
        return len(left) < len(self.loaded) and all(any(_is_same(old, new) for old in self.loaded) for new in left)

    @cached_property
    def allowance(self) -> int:
        """How many events the shards named for the day have given up."""
        successors = {new for found in self._successors.values() for new in found}
        return max(0, events_in(self._successors) - events_in(successors))

    @cached_property
    def _successors(self) -> dict[Shard, list[Shard]]:
        """For loaded shards, those named for the day that stand in their place: themselves, or a more complete kind."""
        named = {shard.name: shard for shard in self.sources if shard.is_named_for_its_day}
        found = {
            old: [named[old.name]] if old.name in named else [new for new in named.values() if new.outranks(old)]
            for old in self.loaded
        }
        return {old: successors for old, successors in found.items() if successors}


def _is_same(old: Shard, new: Shard) -> bool:
    """As far as the day's events go, though the file was touched, renamed, or has gained other days."""
    if old.events is None:
        return old.size == new.size
    return old.events == new.events and (old.name == new.name or old.size == new.size)
