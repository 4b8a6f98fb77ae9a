"""The wiring: models, IO manager and automation, for given settings."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from datetime import date

import dagster as dg

from identity_assets import automation, export
from identity_assets.assets import MODELS
from identity_assets.assets.factory import as_asset
from identity_assets.assets.model import Model
from identity_assets.settings import Settings
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.io_manager import KEY, WarehouseIOManager


def build_definitions(
    settings: Settings,
    models: Sequence[Model] = MODELS,
    *,
    first_day: date | None = None,
    warehouse: Warehouse | None = None,
) -> dg.Definitions:
    """The command line passes in the warehouse that it has open, and the first day that it found."""
    first_day = first_day or export.first_day(settings)
    partitions = automation.daily_partitions(first_day, settings)

    # Dagster runs a generator as a context manager, though its annotations do not say so.
    @dg.io_manager(description=f"The tables in {settings.warehouse}")  # type: ignore[arg-type]
    def warehouse_io_manager(context: dg.InitResourceContext) -> Iterator[WarehouseIOManager]:
        assert context.log
        with nullcontext(warehouse) if warehouse else Warehouse(settings, context.log.info) as opened:
            yield WarehouseIOManager(opened)

    return dg.Definitions(
        assets=[as_asset(model, settings, partitions) for model in models],
        resources={KEY: warehouse_io_manager},
        jobs=[automation.job],
        schedules=[automation.window_schedule(settings, first_day)],
        sensors=[automation.shard_sensor(settings, first_day)],
        executor=dg.in_process_executor,
    )
