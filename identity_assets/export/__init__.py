"""Finding and reading the shards of a GA4 export, in files or in BigQuery."""

from datetime import date

from identity_assets.export import files
from identity_assets.export.shards import Export
from identity_assets.settings import BigQueryPath, Settings
from identity_assets.warehouse.connection import Warehouse

# GA4 began as "App + Web" in this month.
FIRST_GA4_DAY = date(2019, 7, 1)


def open_export(warehouse: Warehouse) -> Export:
    source = warehouse.settings.source
    if isinstance(source, BigQueryPath):
        # Imported here so that DuckDB users do not wait for Google's libraries.
        from identity_assets.export.bigquery import BigQueryExport

        return BigQueryExport(source, warehouse)
    return files.FileExport(source, warehouse)


def first_day(settings: Settings) -> date:
    """The first partition, found without the network or the warehouse."""
    if settings.start_date:
        return settings.start_date
    if isinstance(settings.source, BigQueryPath):
        return FIRST_GA4_DAY
    return min([*files.first_days(settings.source, settings), settings.window()[0]])
