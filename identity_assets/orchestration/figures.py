"""The figures that a materialization shows in the UI and in a run's summary."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import date

from identity_assets.runtime.examination import Examination
from identity_assets.runtime.outcome import Figures
from identity_assets.runtime.step import Step

_KEPT: Figures = {"kept": "Left as it was loaded, because the source no longer has all of this day's events."}


def _of_day(counts: Counter[str] | None) -> Figures:
    counts = counts or Counter()
    figures: Figures = {"dagster/partition_row_count": counts.get("row_count", counts["events"])}
    if "events_identified" in counts:
        figures["share_identified"] = round(counts["events_identified"] / counts["events"], 4)
        figures["events_backstitched"] = counts["events_backstitched"]
    return figures


def of_days(step: Step, found: Examination, days: Collection[date]) -> dict[date, Figures]:
    """For the days of the run's range."""
    if not step.node.figures:
        return {}
    kept = {*step.written.kept}.intersection(days)
    counts = found.by_day | step.figures_of(kept)
    return {day: _of_day(counts.get(day)) | (_KEPT if day in kept else {}) for day in days}


def of_other_days(step: Step, found: Examination, caught_up: set[date], shown: Iterable[date]) -> dict[date, Figures]:
    """Once the step is published, each day that it wrote, repaired or caught up on beside those already shown."""
    written, repaired, kept = step.written.days or step.request.days, step.written.repaired, step.written.kept
    days = ({*written, *repaired}.intersection(step.state.days) | caught_up) - {*shown}
    days |= {*kept}.intersection(step.written.days or ())  # Kept in part, so only now can it be counted.
    counts = found.by_day | step.figures_of(days.intersection([*repaired, *kept]))
    return {
        day: (_of_day(counts[day]) if day in counts else {})
        | ({"events_repaired": repaired[day]} if day in repaired else {})
        | (_KEPT if day in kept else {})
        for day in sorted(days)
    }
