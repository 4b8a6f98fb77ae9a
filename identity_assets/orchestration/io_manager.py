"""The IO manager: opens the warehouse for a step, publishes what it staged, and hands tables to users' assets."""

import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dagster as dg
from filelock import FileLock
from pydantic import Field, PrivateAttr, SecretStr

from identity_assets.errors import IdentityError, SettingError, WriteConflictError
from identity_assets.privacy.clearing import clear_after_step
from identity_assets.runtime.outcome import publish
from identity_assets.runtime.step import Step
from identity_assets.settings import Settings
from identity_assets.settings.demo import DEMO_WAREHOUSE, OWN_WAREHOUSE
from identity_assets.warehouse.connection import Warehouse, plain_errors
from identity_assets.warehouse.sql import on_days

if TYPE_CHECKING:
    import pandas as pd

    _Optional = Any
else:
    _Optional = dg.ResourceDependency[Any]  # Naming the types would import Google's libraries for everyone.


class WarehouseIOManager(dg.ConfigurableIOManager):
    """Publishes each identity table in one transaction, and hands it to other assets as a pandas frame."""

    # Here, and not on the ops, one line of run config serves any job and any selection of assets.
    full_refresh: bool = Field(
        default=False, description="Reload every shard that still exists, and derive everything again."
    )
    accept_fewer: bool = Field(
        default=False, description="Load the run's days even if that leaves them with fewer events."
    )
    load_changed_shards: bool = Field(
        default=False, description="Also load other days whose shards are new or changed."
    )

    settings: dg.ResourceDependency[Settings]
    duckdb: _Optional = None  # A `DuckDBResource`.
    bigquery: _Optional = None  # A `BigQueryResource`.
    opened: _Optional = None  # The command line keeps one `Warehouse` open for its whole run.

    _step: ExitStack = PrivateAttr(default_factory=ExitStack)

    def warehouse(self, say: Callable[[str], None], **changes: object) -> Warehouse:
        config, open_client = {}, None
        if self.duckdb:
            changes["warehouse"], config = _file_of(self.duckdb.database, self.settings), self.duckdb.connection_config
        if self.bigquery and self.bigquery.gcp_credentials:
            # The resource would put its key into the environment, and refuse any other run while it is there.
            changes["gcp_credentials"] = SecretStr(self.bigquery.gcp_credentials)
            changes["gcp_project"] = self.bigquery.project or self.settings.gcp_project
        elif self.bigquery:
            open_client = self.bigquery.get_client
        return Warehouse(self.settings.model_copy(update=changes), say, duckdb_config=config, open_client=open_client)

    @contextmanager
    def for_step(self, say: Callable[[str], None]) -> Iterator[Warehouse]:
        """Between steps a DuckDB file is free, for other assets and for steps in other processes."""
        self._step = stack = ExitStack()
        with _for_dagster(), stack:
            warehouse = self.opened or self.warehouse(say)
            if not self.opened:
                if isinstance(file := warehouse.settings.warehouse, Path):
                    stack.enter_context(_queue_for(file))
                stack.enter_context(warehouse)
            yield warehouse

    def handle_output(self, context: dg.OutputContext, obj: Step) -> None:
        with _for_dagster(), ExitStack() as on_failure:
            on_failure.callback(self._step.close)  # Dagster does not resume an asset whose output has failed.
            context.add_output_metadata(publish(obj))
            clear_after_step(obj)
            if obj.bytes_billed is not None:
                context.add_output_metadata({"bytes_billed": obj.bytes_billed})
            on_failure.pop_all()

    def teardown_after_execution(self, context: dg.InitResourceContext) -> None:
        self._step.close()

    def load_input(self, context: dg.InputContext) -> "pd.DataFrame":
        """The days that the reader asks for, or all of a table that is not kept by day."""
        upstream = context.upstream_output
        column = upstream and (upstream.definition_metadata or {}).get("partition_expr")
        where = on_days(map(date.fromisoformat, context.asset_partition_keys), column) if column else "TRUE"
        with self.for_step(context.log.info) as warehouse:
            engine = warehouse.engine
            rows = engine.arrow(f"SELECT * FROM {engine.name(context.asset_key.path[-1])} WHERE {where}")
            frame: pd.DataFrame = rows.read_pandas(types_mapper=_nullable)
        return frame


def _file_of(database: str, settings: Settings) -> Path:
    if database.startswith((":", "md:", "motherduck:")) or not database:
        raise SettingError(f"The DuckDBResource must name a local file, and names {database!r}.")
    file, named = Path(database).expanduser(), settings.warehouse
    # Otherwise `forget` would erase from one warehouse while Dagster keeps another.
    if named not in (OWN_WAREHOUSE, DEMO_WAREHOUSE) and not (
        isinstance(named, Path) and named.resolve() == file.resolve()
    ):
        raise SettingError(f"The DuckDBResource names {file}, but IDENTITY_WAREHOUSE is {named}. Make them agree.")
    return file


def _queue_for(file: Path) -> FileLock:
    """Steps in parallel processes take turns by this, so that none gives up on DuckDB's lock behind a long one."""
    return FileLock(file.resolve().with_name(f".{file.name}.lock"))


def _nullable(arrow_type: object) -> object:
    # pandas would turn integers with a NULL among them into floats, which cannot hold every ID.
    import pandas as pd

    return pd.Int64Dtype() if str(arrow_type) == "int64" else None


@contextmanager
def _for_dagster() -> Iterator[None]:
    try:
        with plain_errors():
            yield
    except WriteConflictError as error:
        raise dg.RetryRequested(error.retries, random.uniform(*error.wait_seconds)) from error
    except IdentityError as error:
        raise dg.Failure(str(error), metadata={"exit_status": error.exit_status}, allow_retries=False) from error
