"""The IO manager: publishes staged changes, and hands tables to and from users' own assets as frames."""

import random
from datetime import date
from typing import TYPE_CHECKING

import dagster as dg

from identity_assets.errors import IdentityError, OvertakenError
from identity_assets.warehouse.change import Change
from identity_assets.warehouse.connection import Warehouse, plain_errors
from identity_assets.warehouse.sql import on_days

if TYPE_CHECKING:
    import pandas as pd

KEY = "warehouse"


class WarehouseIOManager(dg.IOManager):
    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse

    def handle_output(self, context: dg.OutputContext, obj: Change) -> None:
        try:
            with plain_errors(), obj.engine.transaction():
                obj.publish()
        except IdentityError as error:
            raise for_dagster(error) from error
        if obj.bytes_billed is not None:
            context.add_output_metadata({"bytes_billed": obj.bytes_billed})

    def load_input(self, context: dg.InputContext) -> "pd.DataFrame":
        """The days that the reader asks for, or all of a table that is not kept by day."""
        upstream = context.upstream_output
        column = upstream and (upstream.definition_metadata or {}).get("partition_expr")
        where = on_days(map(date.fromisoformat, context.asset_partition_keys), column) if column else "TRUE"
        engine = self.warehouse.engine
        rows = engine.arrow(f"SELECT * FROM {engine.name(context.asset_key.path[-1])} WHERE {where}")
        frame: pd.DataFrame = rows.read_pandas(types_mapper=_nullable)
        return frame


def _nullable(arrow_type: object) -> object:
    # pandas would turn integers with a NULL among them into floats, which cannot hold every ID.
    import pandas as pd

    return pd.Int64Dtype() if str(arrow_type) == "int64" else None


def for_dagster(error: IdentityError) -> Exception:
    if isinstance(error, OvertakenError):
        # At random, so that two runs do not meet again.
        return dg.RetryRequested(max_retries=30, seconds_to_wait=random.uniform(0.5, 5))
    return dg.Failure(str(error), metadata={"exit_status": error.exit_status}, allow_retries=False)
