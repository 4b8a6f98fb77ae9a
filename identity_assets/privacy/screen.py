"""Keeping forgotten people out of every load."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date

from identity_assets.errors import SettingError
from identity_assets.export.choice import accept_command
from identity_assets.privacy.erasure import DECIDING_SETTINGS, Erasure, rules_of
from identity_assets.privacy.tables import TRACED_UNDER, TRACES, forgotten, watch_list
from identity_assets.privacy.verdict import Verdict, crm_of
from identity_assets.runtime.context import Context
from identity_assets.settings import variable
from identity_assets.wording import count


@dataclass(frozen=True)
class Screened:
    arrivals: Sequence[str]
    erased_days: Sequence[date] = ()  # Those that lost stored events.
    read_again: set[tuple[str, date]] = field(default_factory=set)  # Each is a property and a day.


def screen(context: Context, arrivals: Sequence[str], replaced: str, only_copies: Collection[date]) -> Screened:
    """The relations of events that will replace the stored ones which match `replaced`, less forgotten people's.

    The arrivals can show that stored events are theirs too, which go, or that erased ones were not.
    `only_copies` are the days that cannot be read again.
    """
    engine = context.engine
    if not (subjects := forgotten(engine)):
        return Screened(arrivals)
    arrivals = [engine.scratch(f"SELECT * FROM {rows}") if rows.startswith("(") else rows for rows in arrivals]
    verdict = Verdict(context, subjects, crm_of(context), arrivals, replaced)
    traces, is_outdated = engine.ref(TRACES.name), f"NOT is_removed AND (property IS NULL OR ({replaced}))"
    traced_under = context.state.notes.get(TRACED_UNDER)
    is_complete = traced_under == rules_of(context)
    watched, common = watch_list(engine)
    if is_complete and not engine.query(
        f"SELECT 1 FROM {verdict.holding(verdict.incoming, watched)} "
        f"UNION ALL SELECT 1 FROM {traces} WHERE {is_outdated} LIMIT 1"
    ):
        return Screened(arrivals)

    remembered = f"(SELECT * FROM {traces} WHERE NOT ({is_outdated}))"
    verdict.reach(remembered, watched, common if is_complete else set(), is_complete=is_complete)
    erasure = Erasure(verdict)
    if traced_under and not traced_under.startswith(rules_of(context)):
        _refuse_to_lose(context, {day: n for day, n in erasure.counts.items() if day in only_copies})
    if erasure.suspected:
        arrivals = verdict.staying()
    erasure.apply(is_load=True)
    if erasure.counts:
        events = count(sum(erasure.counts.values()), "stored event")
        context.warehouse.say(f"Erased {events}, now known to be of someone who was forgotten")
    return Screened(arrivals, list(erasure.counts), erasure.owed)


def _refuse_to_lose(context: Context, counts: dict[date, int]) -> None:
    """A job that misses its `.env` must not take a kiosk's strangers for a forgotten user, and erase them for good."""
    request = context.request
    if counts and not (request.accept_fewer and counts.keys() <= {*request.days}):
        raise SettingError(
            f"Under today's settings, {count(sum(counts.values()), 'stored event')} would be erased as a forgotten "
            "person's, from days whose shards are gone. Nothing was changed.\n"
            f"One of these has changed: {', '.join(map(variable, DECIDING_SETTINGS))}. "
            f"Restore it, or if it is right, run `{accept_command(min(counts), max(counts))}`."
        )
