"""Opening a DuckDB database. The file's lock makes a run the only writer."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import tenacity

from identity_assets.errors import LockedError, SettingError
from identity_assets.settings import Settings
from identity_assets.warehouse.duckdb import DuckDB


@contextmanager
def in_memory(settings: Settings) -> Iterator[DuckDB]:
    """An engine for reading files when the warehouse is elsewhere."""
    with TemporaryDirectory() as spill, duckdb.connect(config={"temp_directory": spill}) as connection:
        yield DuckDB(connection, settings)


@contextmanager
def connect(
    path: Path, settings: Settings, say: Callable[[str], None], config: Mapping[str, Any], *, write: bool
) -> Iterator[DuckDB]:
    database = str(path.absolute())
    with ExitStack() as stack:
        try:
            if write:
                path.parent.mkdir(parents=True, exist_ok=True)
            connection = stack.enter_context(wait_for_lock(database, settings.lock_wait_seconds, say, write, config))
        except (duckdb.Error, OSError) as error:
            raise SettingError(f"Cannot open {path} as a DuckDB warehouse: {error}") from None
        # DuckDB opens a CSV or Parquet file as a database in memory, which would keep nothing.
        if not connection.execute("FROM duckdb_databases() WHERE path NOTNULL").fetchall():
            raise SettingError(f"Cannot open {path} as a DuckDB warehouse: it is a data file.")
        engine = DuckDB(connection, settings, config)
        if write:
            engine.vacuum_only_if_bloated()
        yield engine


def wait_for_lock(
    database: str, seconds: float, say: Callable[[str], None], write: bool, config: Mapping[str, Any] = {}
) -> duckdb.DuckDBPyConnection:
    """Take the file's lock."""

    def holder(attempt: tenacity.RetryCallState) -> str:
        error = str(attempt.outcome and attempt.outcome.exception())
        return error.rpartition("held in ")[2].partition(". See also")[0].partition(". However")[0]

    def announce(attempt: tenacity.RetryCallState) -> None:
        if attempt.attempt_number % 40 == 1:
            say(f"Waiting up to {seconds:g} s for the warehouse, which is open in {holder(attempt)}")

    def give_up(attempt: tenacity.RetryCallState) -> None:
        raise LockedError(
            f"Gave up after {seconds:g} s: the warehouse is open in {holder(attempt)}. "
            "Close it there, or raise IDENTITY_LOCK_WAIT_SECONDS."
        )

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_message(match=r"(?s).*(Could not set lock|already open in)"),
        wait=tenacity.wait_fixed(0.25),
        stop=tenacity.stop_after_delay(seconds),
        before_sleep=announce,
        retry_error_callback=give_up,
    )
    return retrying(_lock, Path(database), write, config)


def _lock(file: Path, write: bool, config: Mapping[str, Any]) -> duckdb.DuckDBPyConnection:
    while True:
        inode = file.exists() and file.stat().st_ino
        # One process can share a file only between connections of equal configuration; this is DuckDBResource's.
        connection = duckdb.connect(file, read_only=not write, config={"custom_user_agent": "dagster", **config})
        if not inode or inode == file.stat().st_ino:
            return connection
        connection.close()  # An erasure replaced the file between its being opened and locked.
