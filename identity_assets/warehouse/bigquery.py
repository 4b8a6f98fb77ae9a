"""The BigQuery back end. Rows are staged in scratch tables, and one script publishes them."""

import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import chain
from tempfile import TemporaryFile

import pyarrow as pa
import pyarrow.parquet as pq
from dagster import DagsterInvalidDefinitionError
from dagster_gcp import BigQueryResource
from google.api_core.exceptions import NotFound
from google.cloud import bigquery
from google.cloud.bigquery.table import RowIterator
from google.cloud.bigquery_storage import BigQueryReadClient

from identity_assets.errors import SettingError
from identity_assets.settings import BigQueryPath, Settings
from identity_assets.warehouse.bigquery_errors import OVERTAKEN, explained, with_backoff
from identity_assets.warehouse.engine import Correction, Engine, Row
from identity_assets.warehouse.sql import Value, literal, on_days, union
from identity_assets.warehouse.table import Table

# A killed run cannot drop its scratch tables.
_SCRATCH_LIFETIME = timedelta(days=1)
_MAX_INLINE_ROWS = 500


class BigQuery(Engine):
    # Well inside a job's 1,000 tables, 4,000 partitions and 1 MB of SQL.
    days_per_statement = days_per_repair = 100

    def __init__(self, client: bigquery.Client, place: BigQueryPath, settings: Settings) -> None:
        self.client = client
        self.bytes_billed = 0
        self._place = place
        self._max_bytes_billed = int(settings.max_bytes_billed)
        self._location = self._locate(place)
        self._statements: list[str] = []
        self._replaced: dict[str, list[tuple[Table, str, str]]] = defaultdict(list)
        self._scratch_ids: list[str] = []

    def _locate(self, place: BigQueryPath) -> str:
        with explained():
            try:
                return str(self.client.get_dataset(place.dataset_id).location)
            except NotFound:
                raise SettingError(
                    f"BigQuery has no dataset {place.dataset_id}. Check its name. If it is the warehouse, create it "
                    f"in the export's location: bq mk --location=LOCATION {place.project}:{place.dataset}"
                ) from None

    def require_same_location(self, other: BigQueryPath) -> None:
        if (location := self._locate(other)).lower() != self._location.lower():
            raise SettingError(
                f"{other} is in {location} and {self._place} is in {self._location}, but a query cannot span "
                f"locations. Point IDENTITY_WAREHOUSE at a dataset in {location}."
            )

    def _id(self, table: str) -> str:
        return f"{self._place.dataset_id}.{table}"

    def name(self, table: str) -> str:
        return f"`{self._id(table)}`"

    def ref(self, table: str) -> str:
        if not (replaced := self._replaced[table]):
            return self.name(table)
        others = " AND ".join(f"({where}) IS NOT TRUE" for _, where, _ in replaced)
        kept = f"(SELECT {replaced[0][0].column_list} FROM {self.name(table)} WHERE {others})"
        return union([kept, *(rows for _, _, rows in replaced)])

    def describe(self, table_id: str) -> bigquery.Table | None:
        with explained(), suppress(NotFound):
            return self.client.get_table(table_id)
        return None

    def columns(self, table: str) -> list[str]:
        found = self.describe(self._id(table))
        return [field.name for field in found.schema] if found else []

    def count(self, table: str) -> int:
        found = self.describe(self._id(table))
        return (found and found.num_rows) or 0

    def read(self, table: str) -> list[Row]:
        # Listing rows is free; a query costs at least 10 MiB.
        with explained():
            return [dict(row) for row in self.client.list_rows(self._id(table))]

    @property
    def _labels(self) -> dict[str, str]:
        return {"app": "identity-assets", "asset": self.label.lower()[:63]}

    @explained()
    @with_backoff
    def _run(self, sql: str) -> RowIterator:
        config = bigquery.QueryJobConfig(labels=self._labels, maximum_bytes_billed=self._max_bytes_billed)
        job = self.client.query(sql, config, location=self._location, job_retry=None)
        try:
            rows: RowIterator = job.result()
        finally:
            self.bytes_billed += job.total_bytes_billed or 0
        return rows

    def query(self, select: str) -> list[Row]:
        with explained():
            return [dict(row) for row in self._run(select)]

    def arrow(self, select: str) -> pa.RecordBatchReader:
        rows = self._run(select)
        with explained():
            if not rows.total_rows:
                return rows.to_arrow(create_bqstorage_client=False).to_reader()
            batches = iter(rows.to_arrow_iterable(bqstorage_client=BigQueryReadClient()))
            first = next(batches)
        return pa.RecordBatchReader.from_batches(first.schema, chain([first], batches))

    def create(self, table: Table) -> None:
        ddl = f"CREATE TABLE IF NOT EXISTS {self.name(table.name)} ({table.column_definitions})"
        if table.partition_by:
            ddl += f" PARTITION BY {table.partition_by}"
        if table.cluster_by:
            ddl += f" CLUSTER BY {', '.join(table.cluster_by)}"
        self.define(ddl)

    def define(self, ddl: str) -> None:
        self._run(ddl)

    def _new_scratch(self) -> tuple[str, datetime]:
        self._scratch_ids.append(self._id(f"_scratch_{uuid.uuid4().hex}"))
        return self._scratch_ids[-1], datetime.now(UTC).replace(microsecond=0) + _SCRATCH_LIFETIME

    def scratch(self, select: str) -> str:
        table_id, expiry = self._new_scratch()
        self._run(
            f"CREATE OR REPLACE TABLE `{table_id}` OPTIONS (expiration_timestamp = TIMESTAMP '{expiry}') AS\n{select}"
        )
        return f"`{table_id}`"

    def upload(self, rows: pa.RecordBatchReader) -> str:
        table_id, expiry = self._new_scratch()
        config = bigquery.LoadJobConfig(source_format="PARQUET", labels=self._labels)
        with TemporaryFile() as file:
            with pq.ParquetWriter(file, rows.schema) as writer:
                for batch in rows:
                    writer.write_batch(batch)
            with explained():
                self.client.load_table_from_file(
                    file, table_id, rewind=True, location=self._location, job_config=config
                ).result()
                table = bigquery.Table(table_id)
                table.expires = expiry
                self.client.update_table(table, ["expires"])
        return f"`{table_id}`"

    def write(self, statement: str) -> None:
        self._statements.append(statement)

    def insert(self, table: Table, rows: Sequence[Sequence[Value]]) -> None:
        if len(rows) <= _MAX_INLINE_ROWS:
            return super().insert(table, rows)
        staged = self.upload(pa.table(list(zip(*rows, strict=True)), table.names).to_reader())
        self.write(
            f"INSERT INTO {self.name(table.name)} ({table.column_list}) {table.typed(f'SELECT * FROM {staged}')}"
        )
        return None

    def replace(self, table: Table, where: str, rows: str) -> None:
        super().replace(table, where, rows)
        self._replaced[table.name].append((table, where, rows))

    def overwrite(self, table: Table, where: str, select: str) -> str:
        rows = self.scratch(select)
        self.replace(table, where, f"(SELECT * FROM {rows} WHERE {where})")
        return rows

    def update(self, table: Table, located: str, correction: Correction) -> None:
        # One UPDATE pays for each partition once. Moving the rows would pay to read it, then to delete from it.
        assignments = ", ".join(f"{column} = fixed.{column}" for column in correction.columns)
        self.write(
            f"UPDATE {self.name(table.name)} AS stored SET {assignments} FROM {correction.rows} AS fixed "
            f"WHERE {on_days(correction.days, f'stored.{table.partition_by}')} AND {correction.on}"
        )

    def commit(self, provided: str) -> None:
        guard = f"SELECT IF({provided}, 1, ERROR({literal(OVERTAKEN)}))"
        self._run(";\n".join(["BEGIN TRANSACTION", guard, *self._statements, "COMMIT TRANSACTION"]))
        self.rollback()

    def rollback(self) -> None:
        self._statements.clear()
        self._replaced.clear()
        with explained():
            while self._scratch_ids:
                self.client.delete_table(self._scratch_ids.pop(), not_found_ok=True)


@contextmanager
def connect(project: str, settings: Settings) -> Iterator[bigquery.Client]:
    key = settings.gcp_credentials
    resource = BigQueryResource(
        project=settings.gcp_project or project, gcp_credentials=key.get_secret_value() if key else None
    )
    with ExitStack() as stack:
        try:
            with explained():
                client = stack.enter_context(resource.get_client())
        except (ValueError, DagsterInvalidDefinitionError) as error:
            raise SettingError(
                f"IDENTITY_GCP_CREDENTIALS must be a JSON key in base64, and the only credentials set. ({error})"
            ) from None
        yield client
