"""The closing summary of a run, in place of Dagster's log."""

from typing import Any

import dagster as dg

from identity_assets.cli.terminal import show, show_table
from identity_assets.errors import IdentityError, SettingError
from identity_assets.warehouse.connection import Warehouse
from identity_assets.wording import count


def show_run(result: dg.ExecuteInProcessResult, warehouse: Warehouse) -> None:
    """Print what the run did. Raises its failure, if it had one."""
    # Every day of a table carries the whole run's figures.
    materializations = [event.materialization for event in result.get_asset_materialization_events()]
    tables = {found.asset_key.to_user_string(): found.metadata for found in materializations}
    if tables:
        show_table((name, _describe({key: entry.value for key, entry in of.items()})) for name, of in tables.items())
    show_checks(result, warehouse)
    raise_failure(result)


def _describe(figures: dict[str, Any]) -> str:
    if "rows_written" in figures:
        return f"{count(figures['dagster/row_count'], 'row')}, {figures['rows_written']:,} written"
    text = f"{count(figures['run_events'], 'event')} in {count(figures['days_written'], 'day')}"
    if "days_repaired" in figures:
        share = figures["run_events_identified"] / (figures["run_events"] or 1)
        text += f", {share:.1%} identified, {figures['run_events_backstitched']:,} backstitched"
    if figures.get("days_repaired"):
        text += f"; {figures['run_events_repaired']:,} repaired in {count(figures['days_repaired'], 'other day')}"
    return text


def show_checks(result: dg.ExecuteInProcessResult, warehouse: Warehouse, *, in_full: bool = False) -> None:
    # A step that was tried again has reported more than once.
    checks = list({check.asset_check_key: check for check in result.get_asset_check_evaluations()}.values())
    for check in checks:
        name = f"{check.asset_key.to_user_string()}.{check.check_name}"
        is_warning = check.severity == dg.AssetCheckSeverity.WARN
        if not check.passed and is_warning:
            show(f"WARN {name}: {check.description}", colour="yellow")
        elif not check.passed and in_full:
            show(f"FAIL {name}: {check.description}", colour="red")
        elif in_full:
            show(f"ok   {name}{check.description and ': '}{check.description}")
    if checks:
        show(f"{sum(check.passed for check in checks)} of {len(checks)} checks passed.")
    if warehouse.bytes_billed is not None:
        show(f"BigQuery billed {warehouse.bytes_billed:,} bytes ({warehouse.bytes_billed / 2**30:,.2f} GiB).")


def raise_failure(result: dg.ExecuteInProcessResult) -> None:
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if expected := failure.user_failure_data:
            is_setting = expected.metadata["exit_status"].value == SettingError.exit_status
            raise (SettingError if is_setting else IdentityError)(expected.description)
        raise IdentityError(f"{event.step_key} failed.\n{failure.error and failure.error.to_string()}")
    if not result.success:
        raise IdentityError("The run was interrupted. Every table is whole; run again to finish.")
