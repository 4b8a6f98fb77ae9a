"""The check that no event or revenue vanishes between `stitched_events` and a mart."""

from collections import Counter
from pathlib import Path

from identity_assets.assets.checks import REFRESH, Check, Finding
from identity_assets.assets.step import Step
from identity_assets.wording import count

SQL = Path(__file__).with_suffix(".sql")
_REASONS = ("no identity", "no session", "repeated transactions")


def reconciles(person: str = "resolved_user_id", *, needs_session: bool = False) -> Check:
    def evaluate(step: Step) -> Finding:
        select = step.sql(SQL, table=step.model.name, days=step.days, person=person, needs_session=needs_session)
        lines = step.engine.query(select)
        events = Counter({row["line"]: row["events"] or 0 for row in lines})
        amounts = Counter({row["line"]: row["amount"] or 0 for row in lines})
        events["due"] = events["eligible"]
        amounts["due"] = amounts["eligible"] - amounts["repeated transactions"]

        def totals(line: str) -> str:
            revenue = f"{amounts[line] / 1e6:,.2f} revenue"
            if line == "repeated transactions":  # Their events stay in the table.
                return revenue
            return f"{count(events[line], 'event')} and {revenue}"

        left_out = "; ".join(f"{r}: {totals(r)}" for r in _REASONS if events[r] or amounts[r]) or "nothing"
        message = f"It has {totals('in the table')}. Left out: {left_out}."
        # Past 2**53 millionths, `revenue` as a float is no longer exact.
        slack = abs(amounts["due"]) >> 50
        if events["in the table"] == events["due"] and abs(amounts["in the table"] - amounts["due"]) <= slack:
            return Finding(True, message)
        return Finding(False, f"{message} It should have {totals('due')}. {REFRESH}")

    return Check(
        "reconciles_with_stitched_events",
        "Its events and revenue, plus what it leaves out for a stated reason, equal those of `stitched_events`.",
        evaluate,
    )
