"""Turning a model into a Dagster asset that stages, checks, and only then publishes."""

from collections.abc import Iterator
from datetime import date

import dagster as dg

from identity_assets.assets.migrations import open_state
from identity_assets.days import decode_days
from identity_assets.errors import IdentityError, WriteConflictError
from identity_assets.export.inventory import take_inventory
from identity_assets.orchestration import checks, figures, partitions
from identity_assets.orchestration.io_manager import WarehouseIOManager
from identity_assets.orchestration.names import Names
from identity_assets.orchestration.tags import DAYS_TAG
from identity_assets.privacy.clearing import clearing_if_it_fails
from identity_assets.runtime.catalog import Catalog
from identity_assets.runtime.context import Request
from identity_assets.runtime.kinds import Load
from identity_assets.runtime.outcome import staged_figures
from identity_assets.runtime.step import BlockedError, StaleInputsError, Step

Result = dg.MaterializeResult[Step] | dg.AssetCheckResult | dg.AssetCheckEvaluation


def as_asset(spec: dg.AssetSpec, catalog: Catalog, names: Names, pool: str) -> dg.AssetsDefinition:
    table = spec.key.path[-1]

    @dg.multi_asset(
        name=names.op(table),
        specs=[spec],
        check_specs=[
            dg.AssetCheckSpec(check.name, asset=spec.key, description=check.description, blocking=check.blocking)
            for check in catalog.nodes[table].checks
        ],
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run(),
        pool=pool,
        required_resource_keys={names.resource},
    )
    def asset(context: dg.AssetExecutionContext) -> Iterator[Result]:
        manager: WarehouseIOManager = getattr(context.resources, names.resource)
        with manager.for_step(context.log.info) as warehouse:
            step = Step(catalog, table, warehouse, open_state(warehouse))
            if context.selected_asset_keys:
                with clearing_if_it_fails(step), step.engine.transaction():
                    yield from _materialize(step, names, manager, context)
            else:
                with step.engine.transaction():
                    yield from checks.results(step.examine_published(checks.selected(context)).findings, step, context)

    return asset


def _materialize(
    step: Step, names: Names, manager: WarehouseIOManager, context: dg.AssetExecutionContext
) -> Iterator[Result]:
    in_range = list(map(date.fromisoformat, context.partition_keys))
    days = [*in_range, *decode_days(context.run.tags.get(DAYS_TAG, ""))]
    run = names.tables_in_run(step.catalog.assets, context)
    try:
        found = step.prepare(_request(days, step, manager), checks.selected(context), run)
    except BlockedError as error:
        yield from checks.of_blocked_step(error.findings, step, names, context)
        raise
    except StaleInputsError as error:
        if set(error.stale).intersection(run, step.catalog.upstream_assets(step.node.name)):
            raise WriteConflictError from None  # This run has just made that input current.
        if manager.opened:
            raise
        raise IdentityError(f"{error.cause} Materialize all of the job {names.job}, for any day.") from None
    for day, of_day in figures.of_days(step, found, in_range).items():
        context.add_asset_metadata(of_day, partition_key=str(day))
    totals = staged_figures(step, found)
    yield dg.MaterializeResult(value=step, check_results=checks.results(found.findings, step, context), metadata=totals)
    if not context.instance.is_ephemeral:
        # Days that were loaded, repaired or caught up outside the run's own range show as materialized too.
        others = figures.of_other_days(step, found, partitions.caught_up(step, names, context), in_range)
        for day, of_day in others.items():
            context.log_event(dg.AssetMaterialization(context.asset_key, partition=str(day), metadata=totals | of_day))


def _request(days: list[date], step: Step, manager: WarehouseIOManager) -> Request:
    # `accept_fewer` is for the days that someone has named.
    if manager.load_changed_shards and not manager.accept_fewer and isinstance(step.node.kind, Load):
        days = [*days, *take_inventory(step.warehouse).changed]
    return Request(days, manager.full_refresh, manager.accept_fewer)
