"""Which events a property's days must hold, as its files come, change and go. A file is a name and its events."""

from identity_assets_tests.support.events import day


def kept(before, files):
    """For each day, the events that it has from each file. `before` is the same for the previous run."""
    after = dict(before)
    for number in {event.day for events in files.values() for event in events}:
        shards = {name: [event for event in events if event.day == number] for name, events in files.items()}
        shards = {name: events for name, events in shards.items() if events}
        new = {name: shards[name] for name in shards if not any(_beats(o, name, shards, shards) for o in shards)}
        if _may_replace(before.get(number, {}), new, number):
            after[number] = new
    return after


def _beats(one, other, ones, others):
    shared = {event.stream for event in ones[one]} & {event.stream for event in others[other]}
    return "intraday" in other and "intraday" not in one and bool(shared)


def _may_replace(old, new, number):
    named = [name for name in new if f"{day(number):%Y%m%d}" in name]
    # A file named for the day answers for itself, and for any lesser kind. The other files must lose nothing.
    pairs = [(was, now) for was in old for now in named if was == now or _beats(now, was, new, old)]
    others_before = _count(old, without={was for was, _ in pairs})
    others_now = _count(new, without={now for _, now in pairs})
    return _count(new) >= _count(old) or others_now >= others_before


def _count(shards, without=()):
    return sum(len(events) for name, events in shards.items() if name not in without)
