"""The DuckDB back end. The open transaction is its staging area."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

import duckdb
from sqlglot import exp

from identity_assets.errors import IdentityError
from identity_assets.settings import Settings
from identity_assets.warehouse.dialect import to_duckdb
from identity_assets.warehouse.engine import Engine, Row
from identity_assets.warehouse.table import Table

if TYPE_CHECKING:
    import pyarrow as pa


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote(text: str) -> str:
    """A string literal in DuckDB's own dialect."""
    return "'" + text.replace("'", "''") + "'"


class DuckDB(Engine):
    days_per_statement = 30
    bills_by_partition = False
    has_transactional_ddl = True
    max_bloat = 1.25  # Stored rows, deleted ones included, over live rows.

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, settings: Settings, config: Mapping[str, Any] = {}
    ) -> None:
        self._connection = connection
        self._is_in_transaction = False
        self._numbers = count()
        self._temporary: list[str] = []
        self._kinds: dict[str, str] | None = None  # Listing is slow, so it is kept until something may change it.
        ((threads, database),) = self.run("SELECT current_setting('threads'), current_database()").fetchall()
        schema = settings.duckdb_schema
        self._is_ours = f"database_name = current_database() AND lower(schema_name) = {quote(schema)}"
        # In full, because a schema may have its file's name, and a search path always falls back on `main`.
        parts = [] if schema == "main" else [database, schema]
        self._prefix = "".join(f"{exp.to_identifier(part, quoted=True).sql('bigquery')}." for part in parts)
        if settings.memory_limit or not config.keys() & {"memory_limit", "max_memory"}:
            # DuckDB would otherwise fill most of the machine's memory with cached blocks.
            self.run(f"SET memory_limit = '{int(settings.memory_limit or max(10**9, 250 * 10**6 * threads))}B'")
        self.run(
            "SET TimeZone = 'UTC'; SET enable_progress_bar = false;"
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
        return f"{self._prefix}`{table}`"

    def _own_name(self, table: str) -> str:
        """In DuckDB's own dialect."""
        return to_duckdb(self.name(table)) if self._prefix else identifier(table)

    def _kind(self, name: str) -> str | None:
        """TABLE or VIEW, if there is one."""
        if self._kinds is None:
            self._kinds = {
                found.lower(): kind
                for kind in ("TABLE", "VIEW")
                for (found,) in self.run(f"SELECT {kind}_name FROM duckdb_{kind}s() WHERE {self._is_ours}").fetchall()
            }
        return self._kinds.get(name.lower())

    def _types(self, relation: str) -> dict[str, str]:
        return {name: str(type_) for name, type_, *_ in self.run(f"FROM {relation} LIMIT 0").description}

    def columns(self, table: str) -> list[str]:
        # Asking about a table that is not there would abort the transaction.
        return list(self._types(self._own_name(table))) if self._kind(table) else []

    def can_hold(self, table: Table) -> bool:
        if self._kind(table.name) != "TABLE":
            return False
        stored = self._types(self._own_name(table.name))
        declared = self._types(f"({to_duckdb(f'SELECT * FROM {table.nothing}')})")
        return all(stored.get(name, type_) == type_ for name, type_ in declared.items())

    def recreate(self, table: Table) -> None:
        self._drop(table.name)
        self.create(table)

    def define_view(self, name: str, select: str) -> None:
        self._drop(name)
        # A view looks in its own schema first. With the file's name in it, it would break in a copy.
        self.write(f"CREATE VIEW {self.name(name)} AS {select.replace(self._prefix, '')}")

    def _drop(self, name: str) -> None:
        if kind := self._kind(name):
            self.write(f"DROP {kind} {self.name(name)}")

    def query(self, select: str) -> list[Row]:
        result = self.run(to_duckdb(select))
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def arrow(self, select: str) -> "pa.RecordBatchReader":
        return self._connection.sql(to_duckdb(select)).to_arrow_reader(100_000)

    def create(self, table: Table) -> None:
        if self._prefix:
            self.run(f"CREATE SCHEMA IF NOT EXISTS {to_duckdb(self._prefix[:-1])}")
        self.define(f"CREATE TABLE IF NOT EXISTS {self.name(table.name)} ({table.column_definitions})")

    def define(self, ddl: str) -> None:
        self._kinds = None
        self.run(to_duckdb(ddl))

    def alter(self, ddl: str) -> None:
        self.write(ddl)

    def scratch(self, select: str) -> str:
        return self._keep("TABLE", to_duckdb(select))

    def upload(self, rows: "pa.RecordBatchReader") -> str:
        failures: list[IdentityError] = []

        def batches() -> Iterator["pa.RecordBatch"]:
            try:
                yield from rows
            except IdentityError as error:
                failures.append(error)  # DuckDB would pass on a traceback, as text.

        self._connection.register("_incoming", type(rows).from_batches(rows.schema, batches()))
        name = self._keep("TABLE", "FROM _incoming")
        self._connection.unregister("_incoming")
        if failures:
            raise failures[0]
        return name

    def write(self, statement: str) -> None:
        self._kinds = None
        if not self._is_in_transaction:
            self.run("BEGIN")
            self._is_in_transaction = True
        self.run(to_duckdb(statement))

    def overwrite(self, table: Table, where: str, select: str) -> str:
        # No scratch table, which saves a copy of every event.
        self.replace(table, where, f"({select})")
        return f"(SELECT {table.column_list} FROM {self.name(table.name)} WHERE {where})"

    def commit(self, first: Sequence[str]) -> None:
        # Whatever these read of the tables is a snapshot, so they may as well come last.
        for statement in first:
            self.write(statement)
        self._end("COMMIT")

    def rollback(self) -> None:
        self._end("ROLLBACK")

    def vacuum_only_if_bloated(self) -> None:
        """Left to itself, DuckDB compacts the window's rows after every run, only for the next to delete them."""
        sizes = self.run(f"SELECT table_name, estimated_size FROM duckdb_tables() WHERE {self._is_ours}").fetchall()
        live = sum(self.run(f"SELECT count(*) FROM {self._own_name(name)}").fetchall()[0][0] for name, _ in sizes)
        is_bloated = sum(stored for _, stored in sizes) > self.max_bloat * live
        self.run(f"SET max_vacuum_tasks = {100_000 if is_bloated else 0}")

    def _end(self, statement: str) -> None:
        self._kinds = None
        was_in_transaction, self._is_in_transaction = self._is_in_transaction, False
        if was_in_transaction:
            self.run(statement)
        while self._temporary:
            self.run(f"DROP {self._temporary.pop()}")
