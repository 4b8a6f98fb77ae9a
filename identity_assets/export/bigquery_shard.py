"""Shards in BigQuery, brought to the declared schema. Old tables keep their old one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date

from google.cloud.bigquery import SchemaField, Table

from identity_assets import ga4
from identity_assets.export.schema import Wanted
from identity_assets.settings import Settings
from identity_assets.warehouse.bigquery_api import standard_type
from identity_assets.warehouse.sql import literal, union
from identity_assets.warehouse.table import AnyType, Array, Struct


def select(shards: Sequence[tuple[Table, date]], settings: Settings) -> str:
    """Tables of one vintage share a projection, or 100 days of whole events would pass the limit of 1 MB of SQL."""
    vintages = defaultdict(list)
    for table, day in shards:
        vintages[tuple(table.schema)].append((table, day))
    return union([_vintage(fields, tables, Wanted.under(settings)) for fields, tables in vintages.items()])


def _vintage(fields: Sequence[SchemaField], shards: Sequence[tuple[Table, date]], wanted: Wanted) -> str:
    found = _by_path(fields)
    # A record that is not wanted whole is read by field, so that the others are not billed.
    read = [path for path in wanted.paths if path in found]
    columns = ", ".join(f"{path} AS {ga4.column_name(path)}" for path in read)
    tables = [f"(SELECT {literal(day)} AS event_date, {columns} FROM `{table.reference}`)" for table, day in shards]

    def value(leaf: str) -> str:
        outer = next((path for path in read if ga4.is_within(leaf, path)), leaf)
        return _cast(ga4.column_name(outer) + leaf.removeprefix(outer), found.get(leaf), ga4.PATHS[leaf])

    values = ", ".join(f"{value(leaf)} AS {ga4.column_name(leaf)}" for leaf in wanted.leaves)
    return f"(SELECT event_date, {values} FROM {union(tables)})"


def _by_path(fields: Sequence[SchemaField], prefix: str = "") -> Mapping[str, SchemaField]:
    found: dict[str, SchemaField] = {}
    for field in fields:
        path = prefix + field.name.lower()
        found |= {path: field, **_by_path(field.fields, f"{path}.")}
    return found


def _cast(value: str, found: SchemaField | None, declared: AnyType) -> str:
    """BigQuery's own CAST matches a record's fields by position, and cannot change a list's."""
    if found is None:
        return f"CAST(NULL AS {declared})"
    if _is_as_declared(found, declared):
        return value
    if isinstance(declared, Array):
        each = f"each_{found.name}"
        record = _cast(each, found, declared.element)
        return f"ARRAY(SELECT {record} FROM UNNEST({value}) AS {each} WITH OFFSET AS n ORDER BY n)"
    if isinstance(declared, Struct):
        children = _by_path(found.fields)
        values = (f"{_cast(f'{value}.{f.name}', children.get(f.name), f.type)} AS {f.name}" for f in declared.fields)
        return f"STRUCT({', '.join(values)})"
    return f"CAST({value} AS {declared})"


def _is_as_declared(found: SchemaField, declared: AnyType) -> bool:
    record = declared.element if isinstance(declared, Array) else declared
    if not isinstance(record, Struct):
        return standard_type(found) == record
    return [field.name for field in found.fields] == [field.name for field in record.fields] and all(
        _is_as_declared(child, field.type) for child, field in zip(found.fields, record.fields, strict=True)
    )
