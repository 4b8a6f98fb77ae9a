"""Opening the warehouse that the settings name."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import duckdb

from identity_assets.errors import IdentityError, SettingError
from identity_assets.settings import BigQueryPath, Settings
from identity_assets.warehouse import duckdb_file
from identity_assets.warehouse.duckdb import DuckDB
from identity_assets.warehouse.engine import Engine

if TYPE_CHECKING:
    from google.cloud.bigquery import Client

    from identity_assets.warehouse.bigquery import BigQuery


class Warehouse:
    """The engines of one run or command. They connect on first use and close with the `with` block."""

    def __init__(
        self,
        settings: Settings,
        say: Callable[[str], None],
        *,
        write: bool = True,
        create: bool = True,
        duckdb_config: Mapping[str, Any] = {},
        open_client: "Callable[[], AbstractContextManager[Client]] | None" = None,
    ) -> None:
        self.settings = settings
        self.say = say
        self.last_published: int | None = None
        self.inventory: object = None  # The exports as last listed, so that a run lists them once.
        self.may_write = write
        self.may_create = write and create
        self._duckdb_config = duckdb_config
        self._open_client = open_client  # For BigQuery, in place of the settings' project and credentials.
        self._stack = ExitStack()
        self._file = self._stack.enter_context(ExitStack())
        self._remotes: dict[BigQueryPath, BigQuery] = {}

    def __enter__(self) -> "Warehouse":
        return self

    def __exit__(self, *failure: Any) -> None:
        self._stack.__exit__(*failure)

    def release(self) -> None:
        """Close the DuckDB file. The next use opens it again."""
        self._file.close()
        self.inventory = None
        for name in ("engine", "file_engine"):
            vars(self).pop(name, None)

    @property
    def missing(self) -> SettingError:
        return SettingError(
            f"There is no warehouse at {self.settings.warehouse} yet. Run `identity-assets run`, or `demo`."
        )

    @cached_property
    def engine(self) -> Engine:
        place = self.settings.warehouse
        if isinstance(place, BigQueryPath):
            return self._connect(place)
        if not (self.may_create or place.exists()):
            raise self.missing
        return self._file.enter_context(
            duckdb_file.connect(place, self.settings, self.say, self._duckdb_config, write=self.may_write)
        )

    @cached_property
    def file_engine(self) -> DuckDB:
        """Where local files are read."""
        if isinstance(self.engine, DuckDB):
            return self.engine
        return self._stack.enter_context(duckdb_file.in_memory(self.settings))

    def bigquery_engine(self, place: BigQueryPath) -> "BigQuery":
        """Where a BigQuery dataset is read."""
        if not isinstance(self.settings.warehouse, BigQueryPath):
            return self._connect(BigQueryPath(place.project, place.dataset))
        engine = self._connect(self.settings.warehouse)
        engine.require_same_location(place)
        return engine

    def _connect(self, place: BigQueryPath) -> "BigQuery":
        # Imported here so that DuckDB users do not wait for Google's libraries.
        from identity_assets.warehouse import bigquery, bigquery_api, bigquery_errors

        if place not in self._remotes:
            client = next((engine.api.client for engine in self._remotes.values()), None)
            if not client:
                with bigquery_errors.explained():
                    opening = self._open_client or partial(bigquery_api.connect, place.project, self.settings)
                    client = self._stack.enter_context(opening())
            self._remotes[place] = bigquery.BigQuery(bigquery_api.Api(client, place, self.settings), place)
            self._stack.callback(self._remotes[place].rollback)
        return self._remotes[place]

    @property
    def bytes_billed(self) -> int | None:
        """None unless BigQuery was used."""
        return sum(e.api.bytes_billed for e in self._remotes.values()) if self._remotes else None


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn faults of the machine into messages."""
    try:
        yield
    except RuntimeError as error:
        # This is how DuckDB passes on Ctrl-C.
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise
    except duckdb.OutOfMemoryException as error:
        raise IdentityError(f"{_cause(error)}\nRaise IDENTITY_MEMORY_LIMIT and run again.") from error
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException, OSError) as error:
        raise IdentityError(
            f"{_cause(error)}\nEvery table is whole. Check the disk's space and permissions, then run again."
        ) from error


def _cause(error: Exception) -> str:
    return str(error).partition("\n")[0]
