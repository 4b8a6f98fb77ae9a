"""Opening the warehouse that the settings name."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import duckdb

from identity_assets.errors import IdentityError, SettingError
from identity_assets.settings import BigQueryPath, Settings
from identity_assets.warehouse import duckdb as local
from identity_assets.warehouse import state
from identity_assets.warehouse.engine import Engine

if TYPE_CHECKING:
    from identity_assets.warehouse.bigquery import BigQuery


class Warehouse:
    """The engines of one run or command. They connect on first use and close with the `with` block."""

    def __init__(
        self, settings: Settings, say: Callable[[str], None], *, write: bool = True, create: bool = True
    ) -> None:
        self.settings = settings
        self.say = say
        self.last_published: int | None = None
        self._write = write
        self._create = write and create
        self._stack = ExitStack()
        self._remotes: dict[BigQueryPath, BigQuery] = {}

    def __enter__(self) -> "Warehouse":
        return self

    def __exit__(self, *failure: Any) -> None:
        self._stack.__exit__(*failure)

    @cached_property
    def engine(self) -> Engine:
        place = self.settings.warehouse
        missing = SettingError(f"There is no warehouse at {place} yet. Run `identity-assets run`, or `demo`.")
        if isinstance(place, BigQueryPath):
            engine: Engine = self._connect(place)
        elif self._create or place.exists():
            engine = self._stack.enter_context(local.connect(place, self.settings, self.say, write=self._write))
        else:
            raise missing
        if not engine.columns(state.HEADER):
            if not self._create:
                raise missing
            state.initialize(engine)
        state.read(engine)  # Refuses a newer format.
        return engine

    @cached_property
    def file_engine(self) -> local.DuckDB:
        """Where local files are read."""
        if isinstance(self.engine, local.DuckDB):
            return self.engine
        return self._stack.enter_context(local.in_memory(self.settings))

    def bigquery_engine(self, place: BigQueryPath) -> "BigQuery":
        """Where a BigQuery dataset is read."""
        if not isinstance(self.settings.warehouse, BigQueryPath):
            return self._connect(BigQueryPath(place.project, place.dataset))
        engine = self._connect(self.settings.warehouse)
        engine.require_same_location(place)
        return engine

    def _connect(self, place: BigQueryPath) -> "BigQuery":
        # Imported here so that DuckDB users do not wait for Google's libraries.
        from identity_assets.warehouse import bigquery

        if place not in self._remotes:
            client = next((engine.client for engine in self._remotes.values()), None)
            client = client or self._stack.enter_context(bigquery.connect(place.project, self.settings))
            self._remotes[place] = bigquery.BigQuery(client, place, self.settings)
            self._stack.callback(self._remotes[place].rollback)
        return self._remotes[place]

    @property
    def bytes_billed(self) -> int | None:
        """None unless BigQuery was used."""
        return sum(e.bytes_billed for e in self._remotes.values()) if self._remotes else None


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn faults of the machine into messages."""
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise IdentityError(f"{_cause(error)}\nRaise IDENTITY_MEMORY_LIMIT and run again.") from error
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException, OSError) as error:
        raise IdentityError(
            f"{_cause(error)}\nEvery table is whole. Check the disk's space and permissions, then run again."
        ) from error


def _cause(error: Exception) -> str:
    return str(error).partition("\n")[0]
