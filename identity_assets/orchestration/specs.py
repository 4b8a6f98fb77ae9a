"""What the UI is told about each table, and about the data that comes from outside."""

import warnings
from collections.abc import Mapping
from pathlib import Path

import dagster as dg

from identity_assets.assets.model import Model
from identity_assets.orchestration.names import Names
from identity_assets.runtime.catalog import Catalog
from identity_assets.settings import MAIN_PROPERTY, BigQueryPath, Settings


def _places(table: str, settings: Settings) -> Mapping[str, Path | BigQueryPath | None]:
    exports = {"ga4_export" + ("" if n == MAIN_PROPERTY else f"_{n}"): place for n, place in settings.sources.items()}
    by_reader: dict[str, Mapping[str, Path | BigQueryPath | None]] = {
        "raw_ga4_events": exports,
        "identity_resolved": {"crm_export": settings.crm},
        "attribution": {"spend_export": settings.spend},
    }
    return by_reader.get(table, {})


def source_specs(model: Model, settings: Settings, names: Names) -> list[dg.AssetSpec]:
    """The exports and files that the model reads."""
    return [
        dg.AssetSpec(
            names.key(name),
            description=f"Read from `{place}`.",
            group_name=names.of("identity_sources"),
            kinds={"bigquery" if isinstance(place, BigQueryPath) else "file"},
            metadata={"dagster/uri": str(place)},
        )
        for name, place in _places(model.name, settings).items()
        if place
    ]


def table_spec(
    model: Model,
    catalog: Catalog,
    settings: Settings,
    names: Names,
    partitions: dg.DailyPartitionsDefinition,
    freshness: dg.FreshnessPolicy | None,
) -> dg.AssetSpec:
    table, place = catalog.nodes[model.name].table, settings.warehouse
    columns = [dg.TableColumn(column.name, str(column.type), column.description) for column in table.columns]
    schema = place.dataset_id if isinstance(place, BigQueryPath) else settings.duckdb_schema
    return dg.AssetSpec(
        names.key(model.name),
        deps=[*map(names.key, catalog.upstream_assets(model.name)), *source_specs(model, settings, names)],
        description=model.description,
        group_name=names.of("identity"),
        kinds={"sql", "bigquery" if isinstance(place, BigQueryPath) else "duckdb"},
        partitions_def=partitions,
        freshness_policy=freshness,
        code_version=model.version,
        skippable=True,
        metadata={
            "dagster/column_schema": dg.TableSchema(columns),
            "dagster/table_name": f"{schema}.{table.name}",
            "dagster/code_references": _links_to_sql(model, catalog, settings),
            **({"partition_expr": table.partition_by} if table.partition_by else {}),
        },
    ).with_io_manager_key(names.resource)


def _links_to_sql(model: Model, catalog: Catalog, settings: Settings) -> dg.CodeReferencesMetadataValue:
    """The table's own SQL, then that of the internal tables that are published with it."""
    files: list[Path] = []

    def note(template: Path | str, /, **_: object) -> str:
        files.extend([template] if isinstance(template, Path) else [])
        return ""

    for node in reversed(catalog.parts(model.name)):
        node.kind.definition(note, settings)
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        links = [dg.LocalFileCodeReference(file_path=str(file), line_number=1, label=file.name) for file in files]
        return dg.CodeReferencesMetadataValue(code_references=[*links])
