"""Keeping forgotten people out of every load."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from identity_assets.privacy.erasure import Erasure, rules_of
from identity_assets.privacy.tables import TRACED_UNDER, TRACES, forgotten, watch_list
from identity_assets.privacy.verdict import Verdict, crm_of
from identity_assets.runtime.context import Context
from identity_assets.wording import count


@dataclass(frozen=True)
class Screened:
    arrivals: Sequence[str]
    erased_days: Sequence[date] = ()  # Those that lost stored events.
    read_again: set[tuple[str, date]] = field(default_factory=set)  # Each is a property and a day.


def screen(context: Context, arrivals: Sequence[str], replaced: str) -> Screened:
    """The relations of events that will replace the stored ones which match `replaced`, less forgotten people's.

    The arrivals can show that stored events are theirs too, which go, or that erased ones were not.
    """
    engine = context.engine
    if not (subjects := forgotten(engine)):
        return Screened(arrivals)
    arrivals = [engine.scratch(f"SELECT * FROM {rows}") if rows.startswith("(") else rows for rows in arrivals]
    verdict = Verdict(context, subjects, crm_of(context), arrivals, replaced)
    traces, is_outdated = engine.ref(TRACES.name), f"NOT is_removed AND (property IS NULL OR ({replaced}))"
    is_complete = context.state.notes.get(TRACED_UNDER) == rules_of(context)
    watched, common = watch_list(engine)
    if is_complete and not engine.query(
        f"SELECT 1 FROM {verdict.holding(verdict.incoming, watched)} "
        f"UNION ALL SELECT 1 FROM {traces} WHERE {is_outdated} LIMIT 1"
    ):
        return Screened(arrivals)

    remembered = f"(SELECT * FROM {traces} WHERE NOT ({is_outdated}))"
    verdict.reach(remembered, watched, common if is_complete else set(), is_complete=is_complete)
    erasure = Erasure(verdict)
    if erasure.suspected:
        arrivals = verdict.staying()
    erasure.apply(is_load=True)
    if erasure.counts:
        events = count(sum(erasure.counts.values()), "stored event")
        context.warehouse.say(f"Erased {events}, now known to be of someone who was forgotten")
    return Screened(arrivals, list(erasure.counts), erasure.owed)
