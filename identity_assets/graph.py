"""The wiring: models, IO manager and automation, for given settings."""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

from identity_assets import automation, export
from identity_assets.assets import MODELS
from identity_assets.assets.model import Model, catalog_of
from identity_assets.orchestration.assets import as_asset
from identity_assets.orchestration.io_manager import WarehouseIOManager
from identity_assets.orchestration.names import Names
from identity_assets.orchestration.specs import source_specs, table_spec
from identity_assets.runtime.catalog import Catalog
from identity_assets.settings import Settings

if TYPE_CHECKING:
    from dagster_duckdb import DuckDBResource
    from dagster_gcp import BigQueryResource


def build_definitions(
    settings: Settings,
    models: Sequence[Model] = MODELS,
    *,
    name: str | None = None,
    duckdb: "DuckDBResource | None" = None,
    bigquery: "BigQueryResource | None" = None,
    also_run: dg.AssetSelection | None = None,
    first_day: date | None = None,
) -> dg.Definitions:
    """The assets with their job, schedule and sensor, ready to be merged into any code location.

    Args:
        name: Prefixes the asset keys, and the names of the ops, job, schedule, sensor and resource.
        duckdb: The project's own resource, for the file and its connection options.
        bigquery: The project's own resource, for credentials and the project that pays.
        also_run: Assets of your own for the job to run as well.
        first_day: The first partition, in place of the export's first day.
    """
    names = Names(name)
    first_day = first_day or export.first_day(settings)
    catalog = catalog_of(models, settings)
    for model in set(models) - set(MODELS):
        catalog.nodes[model.name].fingerprint()  # Refuses a `ref` that is not declared.
    selection = dg.AssetSelection.assets(*(names.key(model.name) for model in models))
    job = dg.define_asset_job(
        names.job,
        selection | also_run if also_run else selection,
        description="Loads days and brings every table up to date.",
        executor_def=dg.in_process_executor,
    )
    schedule = automation.window_schedule(settings, names, job, first_day)
    freshness = automation.freshness_policy(settings)
    return dg.Definitions(
        assets=build_assets(settings, models, catalog, names, first_day, freshness),
        resources={names.resource: WarehouseIOManager(settings=settings, duckdb=duckdb, bigquery=bigquery)},
        jobs=[job],
        schedules=[schedule],
        sensors=[automation.shard_sensor(settings, names, job, first_day, catalog)],
    )


def build_assets(
    settings: Settings,
    models: Sequence[Model],
    catalog: Catalog,
    names: Names,
    first_day: date,
    freshness: dg.FreshnessPolicy | None = None,
) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    partitions = automation.daily_partitions(first_day, settings)
    pool = _pool(settings, names)
    tables = [
        as_asset(table_spec(m, catalog, settings, names, partitions, freshness), catalog, names, pool) for m in models
    ]
    return [*tables, *(spec for model in models for spec in source_specs(model, settings, names))]


def _pool(settings: Settings, names: Names) -> str:
    """Copies that share a DuckDB file must also take turns."""
    if names.prefix and isinstance(settings.warehouse, Path):
        return re.sub(r"\W", "_", settings.warehouse.name, flags=re.ASCII)
    return names.resource
