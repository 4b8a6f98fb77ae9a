"""Running the Dagster definitions in this process."""

import os
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import date
from typing import cast

import dagster as dg

from identity_assets import export
from identity_assets.assets import MODELS
from identity_assets.assets.model import catalog_of
from identity_assets.days import encode_days
from identity_assets.errors import IdentityError, SettingError
from identity_assets.graph import build_assets
from identity_assets.orchestration.checks import BLOCKED_BY
from identity_assets.orchestration.io_manager import WarehouseIOManager
from identity_assets.orchestration.names import Names
from identity_assets.orchestration.tags import DAYS_TAG, range_tags
from identity_assets.runtime.checks import Finding
from identity_assets.runtime.context import Request
from identity_assets.runtime.outcome import CheckResult, Figures, Outcome
from identity_assets.warehouse.connection import Warehouse

_NAMES = Names()
_LOCATION_TAG = "dagster/code_location"


def run(warehouse: Warehouse, select: str, request: Request) -> Outcome:
    # The assets report the other days themselves, since Dagster pays for each day of a range.
    return _outcome(
        execute(warehouse, _selection(select), max(request.days, default=warehouse.settings.today()), request)
    )


def check(warehouse: Warehouse, assets: Sequence[str]) -> Outcome:
    return _outcome(execute(warehouse, dg.AssetSelection.checks_for_assets(*assets)))


def execute(
    warehouse: Warehouse, selection: dg.AssetSelection, day: date | None = None, request: Request | None = None
) -> dg.ExecuteInProcessResult:
    """`day` is the run's partition. Checks by themselves need none."""
    settings, request = warehouse.settings, request or Request()
    first_day = min(day or date.max, settings.today())
    tags = {DAYS_TAG: encode_days(request.days), **range_tags([first_day])} if day else {}
    config = {"full_refresh": request.full_refresh, "accept_fewer": request.accept_fewer}
    with _instance() as instance:
        if not instance.is_ephemeral:
            first_day = min(first_day, export.first_day(settings))
            tags |= _location_tags(instance)
        return _job(warehouse, selection, first_day).execute_in_process(
            run_config={
                "resources": {_NAMES.resource: {"config": config}},
                "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
            },
            instance=instance,
            tags=tags,
            raise_on_error=False,
        )


def _job(warehouse: Warehouse, selection: dg.AssetSelection, first_day: date) -> dg.JobDefinition:
    settings = warehouse.settings
    definitions = dg.Definitions(
        build_assets(settings, MODELS, catalog_of(MODELS, settings), _NAMES, first_day),
        jobs=[dg.define_asset_job(_NAMES.job, selection)],
        resources={_NAMES.resource: WarehouseIOManager(settings=settings, opened=warehouse)},
    )
    try:
        job = definitions.resolve_job_def(_NAMES.job)
    except dg.DagsterError as error:
        raise SettingError(f"--select: {error.__cause__ or error}") from None
    if not job.nodes:
        raise SettingError("--select matches no asset.")
    return job


def _location_tags(instance: dg.DagsterInstance) -> dict[str, str]:
    """The UI lists a run under a job by these. The location is that of the job's last run, else workspace.yaml's."""
    last = instance.get_runs(dg.RunsFilter(job_name=_NAMES.job), limit=1)
    location = (last[0].tags if last else {}).get(_LOCATION_TAG, "identity_assets")
    return {_LOCATION_TAG: location, ".dagster/repository": f"__repository__@{location}"}


def _selection(text: str) -> dg.AssetSelection:
    try:
        # Dagster's parser warns about a beta parameter that it passes itself.
        with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
            return dg.AssetSelection.from_string(text)
    except dg.DagsterError as error:
        raise SettingError(f"--select: {error}") from None


def _instance() -> AbstractContextManager[dg.DagsterInstance]:
    try:
        return dg.DagsterInstance.get() if os.environ.get("DAGSTER_HOME") else dg.DagsterInstance.ephemeral()
    except dg.DagsterInvariantViolationError as error:
        raise SettingError(str(error)) from None


def _outcome(result: dg.ExecuteInProcessResult) -> Outcome:
    outcome = Outcome(error=_first_error(result))
    for event in result.get_asset_materialization_events():
        # The first of a table's days carries all the run's figures.
        figures = {name: entry.value for name, entry in event.materialization.metadata.items()}
        outcome.figures.setdefault(event.materialization.asset_key.to_user_string(), cast(Figures, figures))
    # A step that was tried again has reported more than once.
    for key, found in {found.asset_check_key: found for found in result.get_asset_check_evaluations()}.items():
        if BLOCKED_BY not in found.metadata:
            name, blocking = (
                f"{key.asset_key.to_user_string()}.{key.name}",
                found.severity == dg.AssetCheckSeverity.ERROR,
            )
            outcome.checks.append(CheckResult(name, blocking, Finding(found.passed, found.description or "")))
    return outcome


def _first_error(result: dg.ExecuteInProcessResult) -> IdentityError | None:
    failures = {event.step_key: event.step_failure_data for event in result.get_step_failure_events()}
    causes = {failure.error.cls_name for failure in failures.values() if failure.error}
    # Dagster makes Ctrl-C the failure of the step that was running, or cancels the run between steps.
    if causes & {"KeyboardInterrupt", "DagsterExecutionInterruptedError"} or not (result.success or failures):
        raise KeyboardInterrupt
    for step, failure in failures.items():
        if expected := failure.user_failure_data:
            is_setting = expected.metadata["exit_status"].value == SettingError.exit_status
            return (SettingError if is_setting else IdentityError)(expected.description)
        return IdentityError(f"{step} failed.\n{failure.error and failure.error.to_string()}")
    return None
