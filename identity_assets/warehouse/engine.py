"""What a back end provides. All SQL that passes through here is GoogleSQL."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any

from identity_assets.warehouse.sql import Value, literal
from identity_assets.warehouse.table import Table

if TYPE_CHECKING:
    import pyarrow as pa

Row = dict[str, Any]


@dataclass(frozen=True)
class Correction:
    """New values for some columns of some rows."""

    rows: str
    on: str  # Matches each `stored` row to at most one `fixed` row.
    columns: Sequence[str]
    days: Sequence[date]


class Engine(ABC):
    """A relation, below, is anything that can follow FROM. Writes stay private until `commit`."""

    days_per_statement: int
    days_per_repair: int  # For statements that touch only a few devices of each day.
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
    def define(self, ddl: str) -> None:
        """Run a statement now, outside any transaction."""

    def alter(self, ddl: str) -> None:
        """Change a table's columns: within the transaction, if the engine allows that."""
        self.define(ddl)

    @abstractmethod
    def scratch(self, select: str) -> str:
        """Keep the query's rows until the transaction ends, and return their relation."""

    @abstractmethod
    def upload(self, rows: "pa.RecordBatchReader") -> str:
        """As `scratch`, for rows from outside."""

    def receive(self, source: "Engine", select: str) -> str:
        """A relation for a query that must run on `source`. Rows travel only if that is elsewhere."""
        return f"(\n{select}\n)" if source is self else self.upload(source.arrow(select))

    @abstractmethod
    def write(self, statement: str) -> None:
        """Add a statement to the transaction."""

    def replace(self, table: Table, where: str, rows: str) -> None:
        """Swap the rows that match `where` for those of the relation."""
        self.write(f"DELETE FROM {self.name(table.name)} WHERE {where}")
        self.write(f"INSERT INTO {self.name(table.name)} ({table.column_list}) SELECT * FROM {rows}")

    @abstractmethod
    def overwrite(self, table: Table, where: str, select: str) -> str:
        """`replace`, for a bulky query that does not read `table`. Returns the new rows' relation."""

    def locate(self, table: Table, where: str) -> str:
        """A relation for the few rows that match, to examine and then `update`."""
        return f"(SELECT * FROM {self.name(table.name)} WHERE {where})"

    @abstractmethod
    def update(self, table: Table, located: str, correction: Correction) -> None: ...

    @abstractmethod
    def commit(self, provided: str) -> None:
        """Publish all writes at once. Raises OvertakenError unless the condition still holds."""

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
        if values := ", ".join(f"({', '.join(map(literal, row))})" for row in rows):
            self.write(f"INSERT INTO {self.name(table.name)} ({table.column_list}) VALUES {values}")
