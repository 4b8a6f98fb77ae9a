"""Finding and reading the shards of a GA4 export, in files or in BigQuery."""

from datetime import date

from identity_assets.export import files
from identity_assets.export.shards import Export
from identity_assets.settings import BigQueryPath, Settings
from identity_assets.warehouse.connection import Warehouse

# GA4 began as "App + Web" in this month.
FIRST_GA4_DAY = date(2019, 7, 1)


def open_export(name: str, warehouse: Warehouse) -> Export:
    """The source of the property with this name."""
    source = warehouse.settings.sources[name]
    if isinstance(source, BigQueryPath):
        # Imported here so that DuckDB users do not wait for Google's libraries.
        from identity_assets.export.bigquery import BigQueryExport

        return BigQueryExport(name, source, warehouse)
    return files.FileExport(name, source, warehouse)


def require_sources(settings: Settings) -> None:
    """To call before the warehouse is opened, so that a mistyped source leaves none behind."""
    for name, source in settings.sources.items():
        if not isinstance(source, BigQueryPath):
            files.require(name, source)


def first_day(settings: Settings) -> date:
    """The first partition, found without the network or the warehouse."""
    if settings.start_date:
        return settings.start_date
    days = [settings.window()[0]]
    for source in settings.sources.values():
        days += [FIRST_GA4_DAY] if isinstance(source, BigQueryPath) else files.first_days(source, settings)
    return min(days)
