"""The closing summary of a run."""

from typing import Any

from identity_assets.cli.terminal import show, show_table
from identity_assets.runtime.outcome import ROW_COUNT, Outcome
from identity_assets.warehouse.connection import Warehouse
from identity_assets.wording import count


def show_run(outcome: Outcome, warehouse: Warehouse) -> None:
    """Print what the run did. Raises its failure, if it had one."""
    if outcome.figures:
        show_table((name, _describe(figures)) for name, figures in outcome.figures.items())
    show_checks(outcome, warehouse)
    outcome.raise_failure()


def _describe(figures: dict[str, Any]) -> str:
    if "rows_written" in figures:
        return f"{count(figures[ROW_COUNT], 'row')}, {figures['rows_written']:,} written"
    text = f"{count(figures['run_events'], 'event')} in {count(figures['days_written'], 'day')}"
    if "run_events_identified" in figures:
        share = figures["run_events_identified"] / (figures["run_events"] or 1)
        text += f", {share:.1%} identified, {figures['run_events_backstitched']:,} backstitched"
    if figures.get("days_repaired"):
        text += f"; {figures['run_events_repaired']:,} repaired in {count(figures['days_repaired'], 'other day')}"
    return text


def show_checks(outcome: Outcome, warehouse: Warehouse, *, in_full: bool = False) -> None:
    for check in outcome.checks:
        name, passed, message = check.name, check.finding.passed, check.finding.message
        if not passed and not check.blocking:
            show(f"WARN {name}: {message}", colour="yellow")
        elif not passed and in_full:
            show(f"FAIL {name}: {message}", colour="red")
        elif in_full:
            show(f"ok   {name}{message and ': '}{message}")
    if outcome.checks:
        show(f"{sum(check.finding.passed for check in outcome.checks)} of {len(outcome.checks)} checks passed.")
    if warehouse.bytes_billed is not None:
        show(f"BigQuery billed {warehouse.bytes_billed:,} bytes ({warehouse.bytes_billed / 2**30:,.2f} GiB).")
