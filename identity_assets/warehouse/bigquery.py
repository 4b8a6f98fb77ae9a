"""The BigQuery back end. Rows are staged in scratch tables, and one script publishes them."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from tempfile import TemporaryFile

import pyarrow as pa
import pyarrow.parquet as pq

from identity_assets.errors import SettingError
from identity_assets.settings import BigQueryPath
from identity_assets.warehouse.bigquery_api import Api, standard_type
from identity_assets.warehouse.bigquery_errors import explained
from identity_assets.warehouse.engine import Engine, Row
from identity_assets.warehouse.sql import union
from identity_assets.warehouse.table import Table

# A killed run cannot drop its scratch tables.
_SCRATCH_LIFETIME = timedelta(days=1)
_MAX_GATHERED_QUERIES = 10  # BigQuery refuses a query that it finds too complex, and names UNION ALL as a cause.


@dataclass
class _Pending:
    """What the open transaction does to one table."""

    table: Table
    deleted: list[str] = field(default_factory=list)  # Filters.
    added: list[str] = field(default_factory=list)  # Relations.
    is_recreated: bool = False

    @property
    def is_emptied(self) -> bool:
        return self.is_recreated or "TRUE" in self.deleted


class BigQuery(Engine):
    # Well inside a job's 1,000 tables, 4,000 partitions and 1 MB of SQL.
    days_per_statement = 100
    bills_by_partition = True
    has_transactional_ddl = False

    def __init__(self, api: Api, place: BigQueryPath) -> None:
        self.api = api
        self._place = place
        self._statements: list[str] = []
        self._pending: dict[str, _Pending] = {}
        self._views: dict[str, str] = {}
        self._drafts: dict[str, str] = {}  # For each table being filled, the scratch table that will be copied to it.
        self._scratch_ids: list[str] = []

    def require_same_location(self, other: BigQueryPath) -> None:
        if (location := self.api.locate(other)).lower() != self.api.location.lower():
            raise SettingError(
                f"{other} is in {location} and {self._place} is in {self.api.location}, but a query cannot span "
                f"locations. Point IDENTITY_WAREHOUSE at a dataset in {location}."
            )

    def _id(self, table: str) -> str:
        return f"{self._place.dataset_id}.{table}"

    def name(self, table: str) -> str:
        return f"`{self._id(table)}`"

    def ref(self, table: str) -> str:
        if table in self._drafts:
            return f"`{self._drafts[table]}`"
        if not (pending := self._pending.get(table)):
            return self.name(table)
        others = " AND ".join(f"({where}) IS NOT TRUE" for where in pending.deleted)
        kept = f"(SELECT {pending.table.column_list} FROM {self.name(table)} WHERE {others})"
        return union([pending.table.nothing if pending.is_emptied else kept, *pending.added])

    def columns(self, table: str) -> list[str]:
        found = self.api.describe(self._id(table))
        return [column.name for column in found.schema] if found else []

    def can_hold(self, table: Table) -> bool:
        found = self.api.describe(self._id(table.name))
        assert found
        stored = {
            column.name: ("ARRAY<" if column.mode == "REPEATED" else "") + standard_type(column)
            for column in found.schema
        }
        return found.table_type == "TABLE" and all(
            str(c.type).startswith(stored.get(c.name, "")) for c in table.columns
        )

    def count(self, table: str) -> int:
        return self.api.count(self._id(table))

    def read(self, table: str) -> list[Row]:
        return self.api.read(self._id(table))

    def query(self, select: str) -> list[Row]:
        with explained():
            return [dict(row) for row in self.api.run(select, self.label)]

    def query_all(self, selects: Sequence[str]) -> list[list[Row]]:
        # One statement, because each takes seconds.
        columns = [f"(SELECT ARRAY_AGG(_row) FROM (\n{s}\n) AS _row) AS rows_{n}" for n, s in enumerate(selects)]
        return [rows or [] for rows in self.query(f"SELECT {', '.join(columns)}")[0].values()] if selects else []

    def arrow(self, select: str) -> pa.RecordBatchReader:
        return self.api.download(self.api.run(select, self.label))

    def create(self, table: Table) -> None:
        self.define(f"CREATE TABLE IF NOT EXISTS {self.name(table.name)} ({table.column_definitions}){_layout(table)}")

    def recreate(self, table: Table) -> None:
        self._pending[table.name] = _Pending(table, is_recreated=True)

    def fill(self, table: Table) -> None:
        # A copy is free, where INSERT would pay to read every staged row.
        stored, (table_id, expiry) = self.api.describe(self._id(table.name)), self._new_scratch()
        assert stored
        self.api.create_like(stored, table_id, expiry)
        self._drafts[table.name] = table_id

    def define_view(self, name: str, select: str) -> None:
        self._views[name] = select

    def _replace_object(self, name: str, kind: str, definition: str) -> None:
        stored = self.api.describe(self._id(name))
        if stored and stored.table_type != kind:
            self.define(f"DROP {stored.table_type} {self.name(name)}")
        self.define(f"CREATE OR REPLACE {kind} {self.name(name)}{definition}")

    def define(self, ddl: str) -> None:
        self.api.run(ddl, self.label)

    def _new_scratch(self) -> tuple[str, datetime]:
        self._scratch_ids.append(self._id(f"_scratch_{uuid.uuid4().hex}"))
        return self._scratch_ids[-1], datetime.now(UTC).replace(microsecond=0) + _SCRATCH_LIFETIME

    def scratch(self, select: str) -> str:
        table_id, expiry = self._new_scratch()
        self.define(
            f"CREATE OR REPLACE TABLE `{table_id}` OPTIONS (expiration_timestamp = TIMESTAMP '{expiry}') AS\n{select}"
        )
        return f"`{table_id}`"

    def snapshot(self, select: str) -> str:
        # Nothing is written before the commit.
        return f"(\n{select}\n)"

    def upload(self, rows: pa.RecordBatchReader) -> str:
        table_id, expiry = self._new_scratch()
        with TemporaryFile() as file:
            with pq.ParquetWriter(file, rows.schema) as writer:
                for batch in rows:
                    writer.write_batch(batch)
            self.api.load(file, table_id, expiry, self.label)
        return f"`{table_id}`"

    def gather(self, relations: Sequence[str], tables_each: int) -> str:
        size = min(_MAX_GATHERED_QUERIES, max(1, self.days_per_statement // tables_each))
        groups = [union(relations[start : start + size]) for start in range(0, len(relations), size)]
        return groups[0] if len(groups) == 1 else union([self.scratch(f"SELECT * FROM {rows}") for rows in groups])

    def write(self, statement: str) -> None:
        self._statements.append(statement)

    def delete(self, table: Table, where: str) -> None:
        if table.name in self._drafts:
            self.define(f"DELETE FROM {self.ref(table.name)} WHERE {where}")
            return
        pending = self._pending.setdefault(table.name, _Pending(table))
        if where == "TRUE" and pending.added and not pending.is_recreated:
            pending = self._pending[table.name] = _Pending(table)
        if pending.is_emptied:
            return
        pending.deleted.append(where)
        if where == "TRUE":  # TRUNCATE is free.
            self.write(f"TRUNCATE TABLE {self.name(table.name)}")
        else:
            super().delete(table, where)

    def update(self, table: Table, where: str, values: Mapping[str, str]) -> None:
        super().update(table, where, values)
        pending = self._pending.setdefault(table.name, _Pending(table))
        columns = ", ".join(f"{values.get(name, f'`{name}`')} AS `{name}`" for name in table.names)
        pending.deleted.append(where)
        pending.added.append(f"(SELECT {columns} FROM {self.name(table.name)} WHERE {where})")

    def replace(self, table: Table, where: str, rows: str) -> None:
        if table.name in self._drafts:
            # One job, so that sending it again adds no row twice.
            draft = self.ref(table.name)
            self.define(
                f"DELETE FROM {draft} WHERE {where};\nINSERT INTO {draft} ({table.column_list}) SELECT * FROM {rows}"
            )
            return
        pending = self._pending.setdefault(table.name, _Pending(table))
        if not pending.is_recreated:
            super().replace(table, where, rows)
        pending.added.append(rows)

    def overwrite(self, table: Table, where: str, select: str) -> str:
        if table.name in self._drafts:
            self.replace(table, where, f"(\n{select}\n)")
            return f"(SELECT {table.column_list} FROM {self.ref(table.name)} WHERE {where})"
        rows = self.scratch(select)
        self.replace(table, where, f"(SELECT * FROM {rows} WHERE {where})")
        return rows

    def commit(self, first: Sequence[str]) -> None:
        for name, select in self._views.items():
            self._replace_object(name, "VIEW", f" AS\n{select}")
        for name, pending in self._pending.items():
            if pending.is_recreated:
                self._replace_object(name, "TABLE", f"{_layout(pending.table)} AS SELECT * FROM {self.ref(name)}")
        for name, draft in self._drafts.items():
            self.api.copy(draft, self._id(name), self.label)
        statements = [*first, *self._statements]
        self.define(";\n".join(["BEGIN TRANSACTION", *statements, "COMMIT TRANSACTION"]))
        self.rollback()

    def rollback(self) -> None:
        self._statements.clear()
        self._pending.clear()
        self._views.clear()
        self._drafts.clear()
        while self._scratch_ids:
            self.api.drop(self._scratch_ids.pop())


def _layout(table: Table) -> str:
    partitions = f" PARTITION BY {table.partition_by}" if table.partition_by else ""
    return partitions + (f" CLUSTER BY {', '.join(table.cluster_by)}" if table.cluster_by else "")
