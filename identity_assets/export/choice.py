"""Which of the requested days to load, so that no events are lost, mixed or counted twice."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

from identity_assets.errors import SettingError
from identity_assets.export.day import Day, best, streams_in
from identity_assets.export.inventory import Inventory
from identity_assets.export.shards import Shard, share_a_stream
from identity_assets.settings import source_variable


@dataclass(frozen=True)
class Reload:
    day: Day
    shards: Sequence[Shard]  # To record. The best of them are read.
    at_least: int = 0  # It is called off unless this many events are left once forgotten people's are removed.


def accept_command(first: object, last: object) -> str:
    return f"identity-assets run --from {first} --to {last} --accept-fewer"


def choose(inventory: Inventory, requested: Collection[date], *, reread: bool, accept_fewer: bool) -> list[Reload]:
    """`reread` adds every day that is loaded. `accept_fewer` holds for the requested days only."""
    dates = set(requested)
    keys = [key for key, day in inventory.days.items() if day.event_date in dates or (reread and day.recorded)]
    inventory.survey(keys)
    days = [inventory.days[key] for key in keys]
    _refuse_other_streams(inventory, [day for day in days if day.loaded and day.is_changed and not day.has_expired])

    reloads = {day.key: Reload(day, day.usable) for day in days if day.is_safe_to_load}
    waiting = {day.key for day in inventory.waiting()}
    doubtful = [day for day in days if day.key in waiting and not day.is_safe_to_load]
    stored = inventory.stored(doubtful)
    reloads |= {day.key: Reload(day, day.usable, stored[day.key].events - day.allowance) for day in doubtful}
    if accept_fewer:
        accepted = [*doubtful, *_to_accept(inventory, days)]
        reloads |= {day.key: Reload(day, day.present) for day in accepted if day.event_date in dates}

    if moved := [(old, new) for old, new in _moved(inventory, reloads.values()) if old.key not in reloads]:
        if not (accept_fewer and all(old.event_date in dates for old, _ in moved)):
            raise _moved_error(moved)
        reloads |= {old.key: Reload(old, old.present) for old, _ in moved}
    return list(reloads.values())


def _to_accept(inventory: Inventory, days: Sequence[Day]) -> list[Day]:
    """What was warned of; on other dates, what is left of a day whose other files were taken away."""
    short = [shortfall.day for shortfall in inventory.shortfalls()]
    warned_of = {day.event_date for day in short}
    return [*short, *(day for day in days if day.has_expired and day.sources and day.event_date not in warned_of)]


def _refuse_other_streams(inventory: Inventory, days: Sequence[Day]) -> None:
    stored = inventory.stored(day for day in days if not day.is_counted)
    for day in days:
        old, new = streams_in(day.loaded) if day.is_counted else stored[day.key].streams, streams_in(day.sources)
        if not share_a_stream(old, new):
            raise SettingError(
                f"{day.event_date} was loaded with events of stream {', '.join(sorted(old))}, but "
                f"{day.sources[0].name} in {source_variable(day.property)} has stream {', '.join(sorted(new))}. "
                "Nothing was changed.\nIf that is another GA4 property, name it: IDENTITY_PROPERTIES__NAME=SOURCE."
            )


def _moved(inventory: Inventory, reloads: Collection[Reload]) -> list[tuple[Day, Shard]]:
    """Shards that are about to be loaded for one property, with the day of another that has their events already."""
    gone = defaultdict(list)
    for day in inventory.days.values():
        for old in {*day.loaded} - {*day.present}:
            gone[old.event_date, old.size].append((day, old))
    known, found = {shard.property for shard in inventory.record}, []
    for new in (new for reload in reloads for new in {*best(reload.shards)} - {*reload.day.loaded} if new.events):
        for day, old in gone[new.event_date, new.size]:
            # The very file has changed hands; or one property has left the settings, and a new one has a copy.
            is_renamed = old.property not in inventory.exports and new.property not in known
            is_same = old.stamp == new.stamp or is_renamed
            if is_same and old.property != new.property and share_a_stream(old.streams, new.streams):
                found.append((day, new))
    return sorted(found, key=lambda pair: pair[1])


def _moved_error(moved: Sequence[tuple[Day, Shard]]) -> SettingError:
    (day, shard), last = moved[0], moved[-1][1].event_date
    return SettingError(
        f"{shard.name} in {source_variable(shard.property)} was loaded before, for the property {day.property}, so "
        f"its events would count twice. Nothing was changed.\nPut it back under {source_variable(day.property)}, or "
        f"move the events to {shard.property} with `{accept_command(day.event_date, last)}`."
    )
