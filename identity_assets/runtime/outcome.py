"""What a run did, whether Dagster or a plain loop took its steps."""

from collections import Counter
from dataclasses import dataclass, field

from identity_assets.errors import IdentityError
from identity_assets.runtime.checks import Finding
from identity_assets.runtime.examination import Examination
from identity_assets.runtime.step import Step

Figures = dict[str, int | float | str]
ROW_COUNT = "dagster/row_count"


@dataclass(frozen=True)
class CheckResult:
    name: str  # The table's, a dot, and the check's.
    blocking: bool
    finding: Finding


@dataclass
class Outcome:
    figures: dict[str, Figures] = field(default_factory=dict)  # For each table that was published.
    checks: list[CheckResult] = field(default_factory=list)
    error: IdentityError | None = None  # Of the first step that failed.

    @property
    def success(self) -> bool:
        return self.error is None

    def raise_failure(self) -> None:
        if self.error:
            raise self.error


def staged_figures(step: Step, found: Examination) -> Figures:
    if not step.node.figures:
        return {"rows_written": found.rows_written}
    totals = Counter[str]()
    for counts in found.by_day.values():
        totals.update(counts)
    figures: Figures = {"days_written": len(step.written.days or ()), "run_events": totals["events"]}
    figures |= {f"run_{name}": total for name, total in totals.items() if name.startswith("events_")}
    if getattr(step.node.kind, "repair", None):
        figures["days_repaired"] = len(step.written.repaired)
        figures["run_events_repaired"] = sum(step.written.repaired.values())
    return figures


def publish(step: Step) -> Figures:
    """Returns the figures that are known only afterwards."""
    with step.engine.transaction():
        step.publish()
        return {} if step.node.figures else {ROW_COUNT: step.engine.count(step.node.name)}
