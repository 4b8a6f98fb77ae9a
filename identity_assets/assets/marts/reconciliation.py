"""The check that no event or revenue vanishes between the stitched events and a mart."""

from collections import Counter

from identity_assets.assets.checks import REFRESH
from identity_assets.runtime.checks import Check, Finding
from identity_assets.runtime.context import Context
from identity_assets.warehouse.engine import Row
from identity_assets.wording import count

_REASONS = ("no identity", "no session", "repeated transactions")


def reconciles(person: str = "resolved_user_id", *, needs_session: bool = False) -> Check:
    def judge(context: Context, lines: list[Row]) -> Finding:
        events = Counter({row["line"]: row["events"] or 0 for row in lines})
        amounts = Counter({row["line"]: row["amount"] or 0 for row in lines})

        def totals(line: str) -> str:
            revenue = f"{amounts[line] / 1e6:,.2f} revenue"
            if line == "repeated transactions":  # Their events stay in the table.
                return revenue
            return f"{count(events[line], 'event')} and {revenue}"

        left_out = "; ".join(f"{r}: {totals(r)}" for r in _REASONS if events[r] or amounts[r]) or "nothing"
        message = (
            f"{'The rewritten part' if context.plan.ids else 'It'} has {totals('in the table')}. Left out: {left_out}."
        )
        # Sums of floats are exact while they stay under 2**53.
        size = max((row["size"] or 0 for row in lines), default=0)
        slack = size * 1e-9 if size > 2**50 else 0
        if events["in the table"] == events["eligible"] and abs(amounts["in the table"] - amounts["eligible"]) <= slack:
            return Finding(True, message)
        return Finding(False, f"{message} It should have {totals('eligible')}. {REFRESH}")

    return Check(
        "reconciles_with_stitched_events",
        "Its events and revenue, plus what it leaves out for a stated reason, equal those of the stitched events.",
        judge,
        f"{{% set person, needs_session = {person!r}, {needs_session} %}}{{% include 'marts/reconciliation.sql' %}}",
    )
