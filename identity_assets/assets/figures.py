"""The figures that a materialization shows in the UI and in a run's summary."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date

from identity_assets.assets.step import Step
from identity_assets.warehouse.sql import on_days

Figures = dict[str, int | float]


def by_day(step: Step, rows: str, days: Iterable[date]) -> dict[date, Counter[str]]:
    """Counts for each day of an event table."""
    counts = "COUNT(*) AS events"
    if "is_backstitched" in step.table.names:
        counts += ", COUNTIF(is_identified) AS events_identified, COUNTIF(is_backstitched) AS events_backstitched"
    found = step.engine.query(f"SELECT event_date, {counts} FROM {rows} WHERE {on_days(days)} GROUP BY event_date")
    return {row.pop("event_date"): Counter(row) for row in found}


def of_day(counts: Counter[str]) -> Figures:
    figures: Figures = {"dagster/partition_row_count": counts["events"]}
    if "events_identified" in counts:
        figures["share_identified"] = round(counts["events_identified"] / counts["events"], 4)
        figures["events_backstitched"] = counts["events_backstitched"]
    return figures


def of_other_days(step: Step, days: dict[date, Counter[str]], shown: Iterable[date]) -> Iterator[tuple[date, Figures]]:
    """Once the step is published, each day that it wrote or repaired beside those already shown."""
    if step.repaired:
        days = days | by_day(step, step.engine.name(step.model.name), step.repaired)
    for day in sorted({*step.days, *step.repaired} - {*shown}):
        figures = of_day(days[day]) if day in days else {}
        yield day, figures | ({"events_repaired": step.repaired[day]} if day in step.repaired else {})


def of_run(step: Step, days: dict[date, Counter[str]]) -> Figures:
    if not step.table.partition_by:
        rows = step.engine.query(
            f"SELECT (SELECT COUNT(*) FROM {step.engine.ref(step.model.name)}) AS total, "
            f"(SELECT COUNT(*) FROM {step.rows}) AS written"
        )
        return {"dagster/row_count": rows[0]["total"], "rows_written": rows[0]["written"]}
    totals = sum(days.values(), Counter[str]())
    figures: Figures = {"days_written": len(step.days), "run_events": totals["events"]}
    if "is_backstitched" in step.table.names:
        figures |= {
            "run_events_identified": totals["events_identified"],
            "run_events_backstitched": totals["events_backstitched"],
            "days_repaired": len(step.repaired),
            "run_events_repaired": sum(step.repaired.values()),
        }
    return figures
