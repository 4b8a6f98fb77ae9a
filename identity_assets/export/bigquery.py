"""An export in BigQuery. Shards are found from metadata, and read by name rather than by wildcard."""

import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

from google.cloud import bigquery

from identity_assets.errors import IdentityError, SettingError
from identity_assets.export.bigquery_shard import select
from identity_assets.export.schema import REQUIRED
from identity_assets.export.shards import Export, Shard
from identity_assets.settings import BigQueryPath
from identity_assets.warehouse.bigquery import BigQuery
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.sql import literal, union

_SHARD_NAME = re.compile(r"events_(intraday_|fresh_)?\d{8}")


class BigQueryExport(Export):
    is_remote = True

    def __init__(self, name: str, source: BigQueryPath, warehouse: Warehouse) -> None:
        self._property = name
        self._source = source
        self._settings = warehouse.settings
        self._engine = warehouse.bigquery_engine(source)
        self._tables: dict[str, bigquery.Table] = {}

    @property
    def engine(self) -> BigQuery:
        return self._engine

    def shards(self, loaded: Sequence[Shard]) -> list[Shard]:
        known = {shard: shard for shard in loaded}
        # Listing tables through the API would take one more call for each table's size and time.
        rows = self.engine.query(f"SELECT table_id, row_count, last_modified_time FROM `{self._id('__TABLES__')}`")
        listed = [self._shard(**row) for row in rows if _SHARD_NAME.fullmatch(row["table_id"])]
        self.names = {shard.name for shard in listed}
        return [known.get(shard, shard) for shard in listed]

    def surveyed(self, shards: Sequence[Shard]) -> list[Shard]:
        with ThreadPoolExecutor(8) as pool:
            tables = pool.map(self.engine.api.describe, [self._id(shard.name) for shard in shards])
        # GA4 deletes an intraday table once it has written the daily one.
        self._tables |= {table.table_id: _as_export(table) for table in tables if table}
        shards = [shard for shard in shards if shard.name in self._tables]
        counts = self._count_by_stream([shard.name for shard in shards if shard.streams is None])
        return [
            replace(shard, events=counts[shard.name].total(), streams=frozenset(filter(None, counts[shard.name])))
            if shard.streams is None
            else shard
            for shard in shards
        ]

    def relation(self, shards: Sequence[Shard]) -> str:
        return select([(self._tables[shard.name], shard.event_date) for shard in shards], self._settings)

    def _id(self, table: str) -> str:
        return f"{self._source.dataset_id}.{table}"

    def _shard(self, table_id: str, row_count: int, last_modified_time: int) -> Shard:
        try:
            day = date.fromisoformat(table_id[-8:])
        except ValueError:
            raise IdentityError(f"{self._id(table_id)} is named for a date that does not exist. Rename it.") from None
        # Streamed rows show in the count once BigQuery has stored them, and never in the time.
        return Shard(day, table_id, f"{row_count}:{last_modified_time}", 1, self._property, row_count)

    def _count_by_stream(self, names: Sequence[str]) -> dict[str, Counter[str | None]]:
        def streams(name: str) -> str:
            column = "stream_id" if "stream_id" in _columns(self._tables[name]) else "NULL"
            return f"(SELECT {literal(name)} AS name, CAST({column} AS STRING) AS stream FROM `{self._id(name)}`)"

        counts = {name: Counter[str | None]() for name in names}
        size = self.engine.days_per_statement
        for start in range(0, len(names), size):
            events = union([*map(streams, names[start : start + size])])
            for row in self.engine.query(f"SELECT name, stream, COUNT(*) AS n FROM {events} GROUP BY 1, 2"):
                counts[row["name"]][row["stream"]] = row["n"]
        return counts


def _columns(table: bigquery.Table) -> list[str]:
    return [field.name.lower() for field in table.schema]


def _as_export(table: bigquery.Table) -> bigquery.Table:
    if missing := [name for name in [*REQUIRED, "event_params"] if name not in _columns(table)]:
        raise IdentityError(f"{table.reference} is not a GA4 event export: it lacks {', '.join(missing)}.")
    return table


def open_table(place: BigQueryPath, warehouse: Warehouse) -> tuple[BigQuery, str, list[str]]:
    """The engine that reads a user's table, its quoted name, and its columns in lower case."""
    engine = warehouse.bigquery_engine(place)
    table = engine.api.describe(f"{place.dataset_id}.{place.table}")
    if not table:
        raise SettingError(f"There is no table {place}.")
    return engine, f"`{table.reference}`", _columns(table)
