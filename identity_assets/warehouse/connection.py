"""Opening the warehouse that the settings name."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property

import duckdb

from identity_assets.errors import IdentityError, SettingError
from identity_assets.settings import BigQueryPath, Settings
from identity_assets.warehouse import duckdb as local
from identity_assets.warehouse import state
from identity_assets.warehouse.engine import Engine


class Warehouse:
    """The engines of one run or command. They connect on first use and close with the `with` block."""

    def __init__(self, settings: Settings, say: Callable[[str], None], *, write: bool = True) -> None:
        self.settings = settings
        self.say = say
        self.last_published: int | None = None
        self._write = write
        self._stack = ExitStack()
        self._remotes: dict[BigQueryPath, Engine] = {}

    def __enter__(self) -> "Warehouse":
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @cached_property
    def engine(self) -> Engine:
        place = self.settings.warehouse
        missing = NoWarehouseError(
            f"There is no warehouse at {place} yet. Run `identity-assets run`, or `identity-assets demo`."
        )
        if isinstance(place, BigQueryPath):
            engine = self._connect(place)
        elif self._write or place.exists():
            engine = self._stack.enter_context(local.connect(place, self.settings, self.say, write=self._write))
        else:
            raise missing
        if self._write:
            state.initialize(engine)
        elif not engine.columns(state.HEADER):
            raise missing
        state.read(engine)
        return engine

    @cached_property
    def file_engine(self) -> local.DuckDB:
        """Where local files are read."""
        if isinstance(self.engine, local.DuckDB):
            return self.engine
        return self._stack.enter_context(local.in_memory(self.settings))

    def bigquery_engine(self, place: BigQueryPath) -> Engine:
        """Where a BigQuery dataset is read."""
        if isinstance(self.settings.warehouse, BigQueryPath):
            return self.engine
        return self._connect(BigQueryPath(place.project, place.dataset))

    def _connect(self, place: BigQueryPath) -> Engine:
        # Imported here so that DuckDB users do not wait for Google's libraries.
        from identity_assets.warehouse import bigquery

        if place not in self._remotes:
            self._remotes[place] = self._stack.enter_context(bigquery.connect(place, self.settings))
        return self._remotes[place]

    @property
    def bytes_billed(self) -> int | None:
        """None unless BigQuery was used."""
        return sum(e.bytes_billed or 0 for e in self._remotes.values()) if self._remotes else None


class NoWarehouseError(SettingError):
    """A command that only reads found nothing to read."""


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
