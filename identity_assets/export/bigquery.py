"""An export in BigQuery. Shards are found from metadata, and read by name rather than by wildcard."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from google.cloud import bigquery

from identity_assets.errors import IdentityError, SettingError
from identity_assets.export.schema import FIELDS, REQUIRED, Field
from identity_assets.export.shards import Export, Shard
from identity_assets.settings import BigQueryPath
from identity_assets.warehouse.bigquery import BigQuery
from identity_assets.warehouse.bigquery_errors import explained
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.sql import literal, union

_SHARD_NAME = re.compile(r"events_(intraday_|fresh_)?\d{8}")


class BigQueryExport(Export):
    def __init__(self, source: BigQueryPath, warehouse: Warehouse) -> None:
        self._source = source
        self._engine = warehouse.bigquery_engine(source)
        self._tables: dict[str, bigquery.Table] = {}

    @property
    def engine(self) -> BigQuery:
        return self._engine

    def shards(self, loaded: Sequence[Shard]) -> list[Shard]:
        with explained():
            listed = self.engine.client.list_tables(self._source.dataset_id, page_size=1000)
            ids = [str(table.reference) for table in listed if _SHARD_NAME.fullmatch(table.table_id)]
        with ThreadPoolExecutor(8) as pool:
            # An intraday table can be deleted between the two calls.
            self._tables = {table.table_id: table for table in pool.map(self.engine.describe, ids) if table}
        if not self._tables:
            raise IdentityError(f"{self._source} has no events_YYYYMMDD tables. Check IDENTITY_SOURCE.")
        return [_shard(table) for table in self._tables.values()]

    def relation(self, shards: Sequence[Shard]) -> str:
        # Each gets its own projection, since old tables keep their old schema.
        return union([_select(self._tables[shard.name], shard.event_date) for shard in shards])


def _shard(table: bigquery.Table) -> Shard:
    columns = {field.name for field in table.schema}
    if missing := [name for name in [*REQUIRED, "event_params"] if name not in columns]:
        raise IdentityError(f"{table.reference} is not a GA4 event export: it lacks {', '.join(missing)}.")
    try:
        day = date.fromisoformat(table.table_id[-8:])
    except ValueError:
        raise IdentityError(f"{table.reference} is named for a date that does not exist. Rename it.") from None
    # Streaming leaves the modification time alone.
    streamed = table.streaming_buffer.estimated_rows if table.streaming_buffer else 0
    return Shard(day, table.table_id, f"{table.num_rows}:{table.modified}:{streamed}")


def _select(table: bigquery.Table, day: date) -> str:
    paths = {f"{f.name}.{child.name}" for f in table.schema for child in f.fields} | {f.name for f in table.schema}

    def value(field: Field) -> str:
        path = f"{field.record}.{field.name}" if field.record else field.name
        return f"CAST({path if path in paths else 'NULL'} AS {field.type}) AS {field.name}"

    values = ", ".join(map(value, FIELDS))
    return f"(SELECT {literal(day)} AS event_date, {values}, event_params FROM `{table.reference}`)"


def open_table(place: BigQueryPath, warehouse: Warehouse) -> tuple[BigQuery, str, list[str]]:
    """The engine that reads a user's table, its quoted name, and its columns in lower case."""
    engine = warehouse.bigquery_engine(place)
    table = engine.describe(f"{place.dataset_id}.{place.table}")
    if not table:
        raise SettingError(f"There is no table {place}.")
    return engine, f"`{table.reference}`", [field.name.lower() for field in table.schema]
