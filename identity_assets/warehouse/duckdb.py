"""The DuckDB back end. Its file lock makes a run the only writer."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import duckdb
import tenacity

from identity_assets.errors import LockedError, SettingError
from identity_assets.settings import Settings
from identity_assets.warehouse.dialect import to_duckdb
from identity_assets.warehouse.engine import Correction, Engine, Row
from identity_assets.warehouse.table import Table

if TYPE_CHECKING:
    import pyarrow as pa


_IN_MAIN = "database_name = current_database() AND schema_name = 'main'"


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote(text: str) -> str:
    """A string literal in DuckDB's own dialect."""
    return "'" + text.replace("'", "''") + "'"


class DuckDB(Engine):
    days_per_statement = 30
    days_per_repair = 100_000

    def __init__(self, connection: duckdb.DuckDBPyConnection, settings: Settings) -> None:
        self._connection = connection
        self._is_in_transaction = False
        self._numbers = count()
        self._temporary: list[str] = []
        # DuckDB would otherwise fill most of the machine's memory with cached blocks.
        ((threads,),) = self.run("SELECT current_setting('threads')").fetchall()
        memory = settings.memory_limit or max(10**9, 250 * 10**6 * threads)
        self.run(
            f"SET memory_limit = '{int(memory)}B'; SET TimeZone = 'UTC'; SET enable_progress_bar = false;"
            "SET preserve_insertion_order = false; SET enable_external_file_cache = false;"
            "SET autoinstall_known_extensions = false"
        )

    def run(self, sql: str) -> duckdb.DuckDBPyConnection:
        """Execute SQL in DuckDB's own dialect."""
        return self._connection.execute(sql)

    def view(self, select: str) -> str:
        """Name a query in DuckDB's own dialect, so that GoogleSQL can read it."""
        return self._keep("VIEW", select)

    def _keep(self, kind: str, select: str) -> str:
        name = f"_scratch_{next(self._numbers)}"
        self.run(f"CREATE TEMP {kind} {name} AS {select}")
        self._temporary.append(f"{kind} IF EXISTS {name}")
        return name

    def name(self, table: str) -> str:
        return f"`{table}`"

    def columns(self, table: str) -> list[str]:
        names = " UNION ALL ".join(
            f"SELECT database_name, schema_name, {kind}_name AS name FROM duckdb_{kind}s()"
            for kind in ("table", "view")
        )
        # Asking about a table that is not there would abort the transaction.
        if not self.run(f"FROM ({names}) WHERE {_IN_MAIN} AND lower(name) = lower({quote(table)})").fetchall():
            return []
        return [name for (name,) in self.run(f"SELECT name FROM pragma_table_info({quote(table)})").fetchall()]

    def query(self, select: str) -> list[Row]:
        result = self.run(to_duckdb(select))
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def arrow(self, select: str) -> "pa.RecordBatchReader":
        return self._connection.sql(to_duckdb(select)).to_arrow_reader(100_000)

    def create(self, table: Table) -> None:
        self.define(f"CREATE TABLE IF NOT EXISTS {self.name(table.name)} ({table.column_definitions})")

    def define(self, ddl: str) -> None:
        self.run(to_duckdb(ddl))

    def alter(self, ddl: str) -> None:
        self.write(ddl)

    def scratch(self, select: str) -> str:
        return self._keep("TABLE", to_duckdb(select))

    def upload(self, rows: "pa.RecordBatchReader") -> str:
        self._connection.register("_incoming", rows)
        name = self._keep("TABLE", "FROM _incoming")
        self._connection.unregister("_incoming")
        return name

    def write(self, statement: str) -> None:
        if not self._is_in_transaction:
            self.run("BEGIN")
            self._is_in_transaction = True
        self.run(to_duckdb(statement))

    def overwrite(self, table: Table, where: str, select: str) -> str:
        # The open transaction is the staging area, which saves a copy of every event.
        self.replace(table, where, f"({select})")
        return f"(SELECT {table.column_list} FROM {self.name(table.name)} WHERE {where})"

    def locate(self, table: Table, where: str) -> str:
        # In two steps, the scan for the rows reads only the columns of the filter.
        name = self.name(table.name)
        found = self.scratch(f"SELECT rowid AS _row FROM {name} WHERE {where}")
        return self.scratch(f"SELECT rowid AS _row, * FROM {name} WHERE rowid IN (SELECT _row FROM {found})")

    def update(self, table: Table, located: str, correction: Correction) -> None:
        # UPDATE would recompress the columns in every row group that it touches. Moving the rows is cheaper.
        values = ", ".join(f"{'fixed' if name in correction.columns else 'stored'}.`{name}`" for name in table.names)
        moved = self.scratch(
            f"SELECT stored._row, {values} FROM {located} AS stored JOIN {correction.rows} AS fixed ON {correction.on}"
        )
        self.replace(table, f"rowid IN (SELECT _row FROM {moved})", f"(SELECT * EXCEPT (_row) FROM {moved})")

    def commit(self, provided: str) -> None:
        # The condition holds: nobody else can have written while this process has the file.
        self._end("COMMIT")

    def rollback(self) -> None:
        self._end("ROLLBACK")

    def vacuum_only_if_bloated(self) -> None:
        """Left to itself, DuckDB compacts the window's rows after every run, only for the next to delete them."""
        sizes = self.run(f"SELECT table_name, estimated_size FROM duckdb_tables() WHERE {_IN_MAIN}").fetchall()
        live = sum(self.run(f"SELECT count(*) FROM {_identifier(name)}").fetchall()[0][0] for name, _ in sizes)
        is_bloated = sum(stored for _, stored in sizes) > 1.25 * live
        self.run(f"SET max_vacuum_tasks = {100_000 if is_bloated else 0}")

    def _end(self, statement: str) -> None:
        was_in_transaction, self._is_in_transaction = self._is_in_transaction, False
        if was_in_transaction:
            self.run(statement)
        while self._temporary:
            self.run(f"DROP {self._temporary.pop()}")


@contextmanager
def in_memory(settings: Settings) -> Iterator[DuckDB]:
    """An engine for reading files when the warehouse is elsewhere."""
    with TemporaryDirectory() as spill, duckdb.connect(config={"temp_directory": spill}) as connection:
        yield DuckDB(connection, settings)


@contextmanager
def connect(path: Path, settings: Settings, say: Callable[[str], None], *, write: bool) -> Iterator[DuckDB]:
    database = str(path.absolute())
    with ExitStack() as stack:
        try:
            if write:
                path.parent.mkdir(parents=True, exist_ok=True)
            connection = stack.enter_context(_wait_for(database, settings.lock_wait_seconds, say, write))
        except (duckdb.Error, OSError) as error:
            raise SettingError(f"Cannot open {path} as a DuckDB warehouse: {error}") from None
        # DuckDB opens a CSV or Parquet file as a database in memory, which would keep nothing.
        if not connection.execute("FROM duckdb_databases() WHERE path NOTNULL").fetchall():
            raise SettingError(f"Cannot open {path} as a DuckDB warehouse: it is a data file.")
        if write:
            # Imported here because Dagster would double the time of the commands that only read.
            from dagster_duckdb import DuckDBResource

            connection = stack.enter_context(DuckDBResource(database=database).get_connection())
            stack.callback(connection.close)
        engine = DuckDB(connection, settings)
        if write:
            engine.vacuum_only_if_bloated()
        yield engine


def _wait_for(database: str, seconds: float, say: Callable[[str], None], write: bool) -> duckdb.DuckDBPyConnection:
    """Take the file's lock. DuckDBResource would wait for it in silence."""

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
    # One process can share a file only between connections of equal configuration; this is DuckDBResource's.
    return retrying(duckdb.connect, database, read_only=not write, config={"custom_user_agent": "dagster"})
