"""Running the Dagster definitions in this process."""

import os
import warnings
from collections.abc import Mapping
from contextlib import AbstractContextManager
from datetime import date

import dagster as dg

from identity_assets import automation
from identity_assets.assets import MODELS
from identity_assets.assets.tags import DAYS_TAG, FULL_REFRESH_TAG, encode_days, range_tags
from identity_assets.errors import SettingError
from identity_assets.graph import build_definitions
from identity_assets.warehouse import state
from identity_assets.warehouse.connection import Warehouse


def run(
    warehouse: Warehouse,
    *,
    first: date | None = None,
    last: date | None = None,
    full_refresh: bool = False,
    select: str = "*",
) -> dg.ExecuteInProcessResult:
    """The named days; or else the window, and every day that is new or changed."""
    settings = warehouse.settings
    inventory = automation.take_inventory(warehouse)
    known = {*inventory.present, *inventory.loaded}
    if not known:
        raise SettingError(f"Every shard is from before IDENTITY_START_DATE, {settings.start_date}.")
    if first or last:
        days = {day for day in known if (first or date.min) <= day <= (last or date.max)}
        if not days:
            raise SettingError(f"No shard lies within --from and --to. They go from {min(known)} to {max(known)}.")
    else:
        # A run needs one day, even if only a changed setting or an interrupted run has left work.
        days = known.intersection(settings.window()) | inventory.changed or {max(known)}
    tags = {DAYS_TAG: encode_days(days), FULL_REFRESH_TAG: str(full_refresh).lower()}
    # The assets report the other days themselves, which costs nothing when no instance keeps the record.
    return execute(warehouse, _selection(select), max(days), tags)


def check(warehouse: Warehouse) -> dg.ExecuteInProcessResult:
    """The checks of every table that has been built."""
    built = [model.name for model in MODELS if model.name in state.read(warehouse.engine).builds]
    if not built:
        raise SettingError(f"{warehouse.settings.warehouse} has no tables yet. Run `identity-assets run`.")
    return execute(warehouse, dg.AssetSelection.checks_for_assets(*built), warehouse.settings.today())


def execute(
    warehouse: Warehouse, selection: dg.AssetSelection, day: date, tags: Mapping[str, str] = {}
) -> dg.ExecuteInProcessResult:
    day = min(day, warehouse.settings.today())
    everything = build_definitions(warehouse.settings, first_day=day, warehouse=warehouse)
    job = dg.define_asset_job(automation.job.name, selection)
    definitions = dg.Definitions(everything.assets, jobs=[job], resources=everything.resources)
    try:
        resolved = definitions.resolve_job_def(job.name)
    except dg.DagsterError as error:
        raise SettingError(f"--select: {error.__cause__ or error}") from None
    if not resolved.nodes:
        raise SettingError("--select matches no asset.")
    with _instance() as instance:
        return resolved.execute_in_process(
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            instance=instance,
            tags={**tags, **range_tags([day])},
            raise_on_error=False,
        )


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
