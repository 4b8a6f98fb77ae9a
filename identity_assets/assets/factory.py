"""Turning a model into a Dagster asset that stages, checks, and only then publishes."""

from collections import Counter
from collections.abc import Iterator
from datetime import date

import dagster as dg

from identity_assets.assets import figures
from identity_assets.assets.model import Model
from identity_assets.assets.step import Step
from identity_assets.assets.tags import DAYS_TAG, FULL_REFRESH_TAG, decode_days
from identity_assets.errors import IdentityError, OvertakenError
from identity_assets.settings import BigQueryPath, Settings
from identity_assets.warehouse import io_manager
from identity_assets.warehouse.connection import plain_errors

Result = dg.MaterializeResult[Step] | dg.AssetCheckResult


def as_asset(model: Model, settings: Settings, partitions: dg.DailyPartitionsDefinition) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=model.name,
        specs=[_spec(model, settings, partitions)],
        check_specs=[
            dg.AssetCheckSpec(check.name, asset=model.name, description=check.description, blocking=check.blocking)
            for check in model.checks
        ],
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run(),
        pool=io_manager.KEY,
        required_resource_keys={io_manager.KEY},
    )
    def asset(context: dg.AssetExecutionContext) -> Iterator[Result]:
        try:
            with plain_errors():
                yield from _run(model, context)
        except IdentityError as error:
            raise io_manager.for_dagster(error) from error

    return asset


def _spec(model: Model, settings: Settings, partitions: dg.DailyPartitionsDefinition) -> dg.AssetSpec:
    table = model.tables(settings)[0]
    columns = [dg.TableColumn(column.name, column.type.value, column.description) for column in table.columns]
    return dg.AssetSpec(
        model.name,
        deps=[upstream.name for upstream in model.inputs],
        description=model.description,
        group_name="identity",
        kinds={"sql", "bigquery" if isinstance(settings.warehouse, BigQueryPath) else "duckdb"},
        partitions_def=partitions,
        code_version=model.version,
        skippable=True,
        metadata={
            "dagster/column_schema": dg.TableSchema(columns),
            "dagster/table_name": table.name,
            **({"partition_expr": table.partition_by} if table.partition_by else {}),
        },
    ).with_io_manager_key(io_manager.KEY)


def _run(model: Model, context: dg.AssetExecutionContext) -> Iterator[Result]:
    is_writing = bool(context.selected_asset_keys)
    in_range = list(map(date.fromisoformat, context.partition_keys)) if is_writing else []
    step = Step(
        model,
        getattr(context.resources, io_manager.KEY).warehouse,
        [*in_range, *decode_days(context.run.tags.get(DAYS_TAG, ""))],
        full_refresh=context.run.tags.get(FULL_REFRESH_TAG) == "true",
    )
    with step.engine.transaction():
        if not is_writing:
            step.examine_published()
            yield from _check(step, context)[0]
            return
        step.stage()
        results, blockers = _check(step, context)
        if blockers:
            if step.is_overtaken():  # The checks may have seen another run's writes.
                raise OvertakenError
            yield from results
            raise IdentityError(f"{model.name} was left as it was.\n" + "\n".join(blockers))
        days = figures.by_day(step, step.rows, step.days) if step.table.partition_by else {}
        for day in in_range if step.table.partition_by else []:
            context.add_asset_metadata(figures.of_day(days.get(day, Counter())), partition_key=str(day))
        totals = figures.of_run(step, days)
        yield dg.MaterializeResult(value=step, check_results=results, metadata=totals)
    if not context.instance.is_ephemeral:
        # Days that were caught up or repaired outside the run's own range show as materialized too.
        for day, of_day in figures.of_other_days(step, days, in_range):
            context.log_event(dg.AssetMaterialization(model.name, partition=str(day), metadata=totals | of_day))


def _check(step: Step, context: dg.AssetExecutionContext) -> tuple[list[dg.AssetCheckResult], list[str]]:
    """The selected checks' results, and why to block. A run that leaves a check out is still guarded by it."""
    selected = {key.name for key in context.selected_asset_check_keys}
    results, blockers = [], []
    for check in step.model.checks:
        if check.name in selected or (check.blocking and context.selected_asset_keys):
            found = check.evaluate(step)
            if check.blocking and not found.passed:
                blockers.append(f"{check.name}: {found.message}")
            if check.name in selected:
                severity = dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN
                results.append(
                    dg.AssetCheckResult(
                        check_name=check.name,
                        passed=found.passed,
                        severity=severity,
                        description=found.message,
                    )
                )
    return results, blockers
