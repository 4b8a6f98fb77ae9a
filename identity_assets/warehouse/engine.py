"""What a back end provides. All SQL that passes through here is GoogleSQL."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from identity_assets.warehouse.sql import Value, literal, union
from identity_assets.warehouse.table import AnyType, Table, Type

if TYPE_CHECKING:
    import pyarrow as pa

Row = dict[str, Any]

# The error of a publish that finds the warehouse changed since its step began.
CONFLICT = "identity-assets: another run published first"

_MAX_INLINE_ROWS = 500  # More would make a statement too long for BigQuery, and slow to translate for DuckDB.


class Engine(ABC):
    """A relation, below, is anything that can follow FROM. Writes stay private until `commit`."""

    days_per_statement: int
    days_per_repair = 2000  # Well inside BigQuery's 4,000 partitions a job.
    bills_by_partition: bool  # Changing one row costs as much as changing its day.
    has_transactional_ddl: bool
    label = "none"  # What the work is for, where an engine keeps a record of that.

    @abstractmethod
    def name(self, table: str) -> str:
        """The table's full, quoted name."""

    def ref(self, table: str) -> str:
        """The table as it will be once the writes so far are committed."""
        return self.name(table)

    @abstractmethod
    def columns(self, table: str) -> list[str]:
        """The table's column names; none if it does not exist."""

    @abstractmethod
    def query(self, select: str) -> list[Row]: ...

    def query_all(self, selects: Sequence[str]) -> list[list[Row]]:
        """The rows of several queries, each of which gives few."""
        return [self.query(select) for select in selects]

    def read(self, table: str) -> list[Row]:
        """All of a small table."""
        return self.query(f"SELECT * FROM {self.name(table)}")

    def count(self, table: str) -> int:
        return int(self.query(f"SELECT COUNT(*) AS n FROM {self.name(table)}")[0]["n"])

    @abstractmethod
    def arrow(self, select: str) -> "pa.RecordBatchReader": ...

    @abstractmethod
    def create(self, table: Table) -> None:
        """Create the table unless it exists."""

    @abstractmethod
    def can_hold(self, table: Table) -> bool:
        """Whether the stored table is no view, and has the declared type for each column that it has."""

    @abstractmethod
    def recreate(self, table: Table) -> None:
        """Put an empty table in place of the stored table or view, as of the commit."""

    def fill(self, table: Table) -> None:  # noqa: B027
        """Say that the table is empty. Its rows may then appear just before the commit, if it is still empty then."""

    @abstractmethod
    def define_view(self, name: str, select: str) -> None:
        """Put a view in place of any stored table or view, as of the commit."""

    @abstractmethod
    def define(self, ddl: str) -> None:
        """Run a statement now, outside any transaction."""

    def alter(self, ddl: str) -> None:
        """Change a table's columns: within the transaction, if the engine allows that."""
        self.define(ddl)

    @abstractmethod
    def scratch(self, select: str) -> str:
        """Keep the query's rows until the transaction ends, and return their relation."""

    def snapshot(self, select: str) -> str:
        """A relation for the query's rows as they are now. It is for reading, not for use in a write."""
        return self.scratch(select)

    @abstractmethod
    def upload(self, rows: "pa.RecordBatchReader") -> str:
        """As `scratch`, for rows from outside."""

    def upload_rows(self, table: Table, rows: Sequence[Sequence[Value]]) -> str:
        """The same for any number of rows with the table's columns."""
        if not rows:
            return table.nothing
        import pyarrow as pa
        from pyarrow.json import ParseOptions, read_json

        # By way of JSON, because pa.table would import pandas, which takes longer than most steps.
        lines = "\n".join(json.dumps(dict(zip(table.names, row, strict=True)), default=str) for row in rows)
        not_text: dict[AnyType, pa.DataType] = {Type.INT: pa.int64(), Type.BOOL: pa.bool_()}
        schema = pa.schema({column.name: not_text.get(column.type, pa.string()) for column in table.columns})
        arrow = read_json(pa.BufferReader(lines.encode()), parse_options=ParseOptions(explicit_schema=schema))
        return f"({table.typed(f'SELECT * FROM {self.upload(arrow.to_reader())}')})"

    def receive(self, source: "Engine", select: str) -> str:
        """A relation for a query that must run on `source`. Rows travel only if that is elsewhere."""
        return f"(\n{select}\n)" if source is self else self.upload(source.arrow(select))

    def gather(self, relations: Sequence[str], tables_each: int) -> str:
        """One relation for the rows of several queries, each of which reads up to so many tables."""
        return union(relations)

    @abstractmethod
    def write(self, statement: str) -> None:
        """Add a statement to the transaction."""

    def delete(self, table: Table, where: str) -> None:
        self.write(f"DELETE FROM {self.name(table.name)} WHERE {where}")

    def update(self, table: Table, where: str, values: Mapping[str, str]) -> None:
        """Set columns of published rows to expressions. Unlike `replace`, it keeps columns that are not declared."""
        assignments = ", ".join(f"`{name}` = {value}" for name, value in values.items())
        self.write(f"UPDATE {self.name(table.name)} SET {assignments} WHERE {where}")

    def replace(self, table: Table, where: str, rows: str) -> None:
        """Swap the rows that match `where` for those of the relation."""
        self.delete(table, where)
        self.write(f"INSERT INTO {self.name(table.name)} ({table.column_list}) SELECT * FROM {rows}")

    @abstractmethod
    def overwrite(self, table: Table, where: str, select: str) -> str:
        """`replace`, for a bulky query that does not read `table`. Returns the new rows' relation."""

    @abstractmethod
    def commit(self, first: Sequence[str]) -> None:
        """Publish all writes at once, with statements that see the tables as they were before them."""

    @abstractmethod
    def rollback(self) -> None:
        """Discard uncommitted writes and scratch rows."""

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Discards what is staged if the block fails."""
        try:
            yield
        except Exception:
            self.rollback()
            raise

    def insert(self, table: Table, rows: Sequence[Sequence[Value]]) -> None:
        into = f"INSERT INTO {self.name(table.name)} ({table.column_list})"
        if len(rows) > _MAX_INLINE_ROWS:
            self.write(f"{into} SELECT * FROM {self.upload_rows(table, rows)}")
        elif values := ", ".join(f"({', '.join(map(literal, row))})" for row in rows):
            self.write(f"{into} VALUES {values}")
