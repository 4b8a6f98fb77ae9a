"""Calls to BigQuery: labelled, capped, metered, retried, and explained when they fail."""

import json
import threading
from base64 import b64decode
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, suppress
from datetime import datetime
from itertools import chain
from typing import IO

import pyarrow as pa
from google.api_core.exceptions import Conflict, NotFound
from google.cloud import bigquery
from google.cloud.bigquery import Client
from google.cloud.bigquery.table import RowIterator
from google.cloud.bigquery_storage import BigQueryReadClient
from google.oauth2.service_account import Credentials

from identity_assets.errors import SettingError, WriteConflictError
from identity_assets.settings import BigQueryPath, Settings
from identity_assets.warehouse.bigquery_errors import explained, with_backoff
from identity_assets.warehouse.engine import Row


def connect(project: str, settings: Settings) -> AbstractContextManager[bigquery.Client]:
    """A configured key goes to this client alone, never into the environment, which other runs share."""
    credentials = None
    if key := settings.gcp_credentials:
        try:
            credentials = Credentials.from_service_account_info(json.loads(b64decode(key.get_secret_value())))
        except (ValueError, AttributeError):
            raise SettingError("IDENTITY_GCP_CREDENTIALS must be a service account's JSON key, in base64.") from None
    return closing(Client(settings.gcp_project or project, credentials))


class Api:
    """Its jobs run in the location of one dataset. `label` says what a job is for."""

    def __init__(self, client: Client, place: BigQueryPath, settings: Settings) -> None:
        self.client = client
        self.bytes_billed = 0
        self.location = self.locate(place)
        self._billing = threading.Lock()  # Several exports are listed at once.
        self._max_bytes_billed = int(settings.max_bytes_billed)

    @explained()
    def locate(self, place: BigQueryPath) -> str:
        try:
            return str(self.client.get_dataset(place.dataset_id).location)
        except NotFound:
            raise SettingError(
                f"BigQuery has no dataset {place.dataset_id}. Check its name. If it is the warehouse, create it "
                f"in the export's location: bq mk --location=LOCATION {place.project}:{place.dataset}"
            ) from None

    def describe(self, table_id: str) -> bigquery.Table | None:
        with explained(), suppress(NotFound):
            return self.client.get_table(table_id)
        return None

    @explained()
    def count(self, table_id: str) -> int:
        rows = self.client.list_rows(table_id, max_results=1)
        list(rows)
        return rows.total_rows or 0

    @explained()
    def read(self, table_id: str) -> list[Row]:
        # Listing rows is free; a query costs at least 10 MiB.
        return [dict(row) for row in self.client.list_rows(table_id)]

    @explained()
    @with_backoff
    def run(self, sql: str, label: str) -> RowIterator:
        config = bigquery.QueryJobConfig(labels=_labels(label), maximum_bytes_billed=self._max_bytes_billed)
        job = self.client.query(sql, config, location=self.location, job_retry=None)
        try:
            rows: RowIterator = job.result()
        finally:
            with self._billing:
                self.bytes_billed += job.total_bytes_billed or 0
        return rows

    def download(self, rows: RowIterator) -> pa.RecordBatchReader:
        if not rows.total_rows:
            with explained():
                return rows.to_arrow(create_bqstorage_client=False).to_reader()

        def stream() -> Iterator[pa.RecordBatch]:
            with explained():
                # The client has no public way to give its credentials.
                reader = BigQueryReadClient(credentials=self.client._credentials)
                yield from rows.to_arrow_iterable(bqstorage_client=reader)

        batches = stream()
        first = next(batches)
        return pa.RecordBatchReader.from_batches(first.schema, chain([first], batches))

    @explained()
    @with_backoff
    def load(self, parquet: IO[bytes], table_id: str, expiry: datetime, label: str) -> None:
        config = bigquery.LoadJobConfig(
            source_format="PARQUET", write_disposition="WRITE_TRUNCATE", labels=_labels(label)
        )
        config.parquet_options = bigquery.ParquetOptions.from_api_repr({"enableListInference": True})
        self.client.load_table_from_file(
            parquet, table_id, rewind=True, location=self.location, job_config=config
        ).result()
        self._set_expiry(table_id, expiry)

    @explained()
    def create_like(self, original: bigquery.Table, table_id: str, expiry: datetime) -> None:
        """An empty table with the very same schema and layout, as `copy` needs."""
        table = bigquery.Table(table_id, original.schema)
        table.time_partitioning, table.clustering_fields = original.time_partitioning, original.clustering_fields
        table.expires = expiry
        self.client.create_table(table, exists_ok=True)

    @explained()
    @with_backoff
    def copy(self, source_id: str, table_id: str, label: str) -> None:
        """Into a table that must still be empty."""
        config = bigquery.CopyJobConfig(write_disposition="WRITE_EMPTY", labels=_labels(label))
        try:
            self.client.copy_table(source_id, table_id, location=self.location, job_config=config).result()
        except Conflict:
            raise WriteConflictError from None
        self._set_expiry(table_id, None)  # It must not inherit the source's.

    @explained()
    def drop(self, table_id: str) -> None:
        self.client.delete_table(table_id, not_found_ok=True)

    def _set_expiry(self, table_id: str, expiry: datetime | None) -> None:
        table = bigquery.Table(table_id)
        table.expires = expiry
        self.client.update_table(table, ["expires"])


def standard_type(field: bigquery.SchemaField) -> str:
    """The API gives the names of legacy SQL."""
    renamed = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL", "RECORD": "STRUCT"}
    return renamed.get(field.field_type, str(field.field_type))


def _labels(label: str) -> dict[str, str]:
    return {"app": "identity-assets", "asset": label.lower()[:63]}
