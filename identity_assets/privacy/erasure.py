"""Carrying out a verdict on the stored raw events."""

from datetime import date

from identity_assets.days import batches
from identity_assets.privacy.tables import TRACED_UNDER, TRACES, UNCLEARED, WATCHED, hashed
from identity_assets.privacy.verdict import Verdict
from identity_assets.runtime.context import Context
from identity_assets.warehouse.sql import on_days

DECIDING_SETTINGS = ("blocked_user_ids", "excluded_devices", "max_users_per_device", "link_params", "user_id_from")

_DAYS = """
SELECT
  property,
  event_date,
  LOGICAL_OR(NOT is_removed AND first_at <= until) AS has_theirs,
  LOGICAL_OR(is_removed AND last_at > until AND NOT ({{ replaced }})) AS is_owed
FROM {{ judged }}
WHERE event_date IS NOT NULL
GROUP BY property, event_date
"""


def rules_of(context: Context) -> str:
    settings = context.settings
    return hashed(repr([getattr(settings, name) for name in DECIDING_SETTINGS]))


class Erasure:
    """The stored events that a verdict condemns. Nothing is written until `apply`."""

    def __init__(self, verdict: Verdict) -> None:
        self._verdict = verdict
        engine = verdict.engine
        days = engine.query(verdict.context.sql(_DAYS, judged=verdict.judged, replaced=verdict.replaced))
        # Days that lost events which now prove to be someone else's.
        self.owed = {(row["property"], row["event_date"]) for row in days if row["is_owed"]}
        self.suspected = sorted({row["event_date"] for row in days if row["has_theirs"]})
        self.counts: dict[date, int] = {}
        if self.suspected:
            self._events = verdict.stored(on_days(self.suspected))
            self.going = verdict.going(self._events)
            rows = engine.query(f"SELECT event_date, COUNT(*) AS n FROM {self.going} GROUP BY 1 ORDER BY 1")
            self.counts = {row["event_date"]: row["n"] for row in rows}

    def apply(self, *, is_load: bool) -> None:
        """A load goes on to read the days that are owed. Otherwise the next one must find them again."""
        verdict = self._verdict
        context, engine = verdict.context, verdict.engine
        engine.replace(TRACES, "TRUE", verdict.remembered(is_load=is_load))
        engine.replace(WATCHED, "TRUE", verdict.watch_list())
        context.state.notes[TRACED_UNDER] = rules_of(context) + (" with days owed" if self.owed and not is_load else "")
        for days in batches(list(self.counts), engine.days_per_repair):
            engine.delete(context.table, f"{on_days(days)} AND {self._events.mark} IN (SELECT mark FROM {self.going})")
        if self.counts or not is_load:
            context.state.notes[UNCLEARED] = str(context.state.revision)
