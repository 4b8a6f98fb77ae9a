"""Where a file keeps each part of an event: nested, as JSON text, or in a flat column."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from typing import Any

from duckdb.sqltypes import DuckDBPyType

from identity_assets import ga4
from identity_assets.export import values
from identity_assets.export.readers import File, Reader, parse_type
from identity_assets.export.schema import REQUIRED, Wanted
from identity_assets.warehouse.duckdb import identifier, quote
from identity_assets.warehouse.table import Array, Struct

_JOINTS = (".", "_", "__")
_FIVETRAN = {"date": "event_date", "timestamp": "event_timestamp", "name": "event_name"}
_NICKNAMES = {"collected_traffic_source.gclid": ["click_id"], "ecommerce.purchase_revenue": ["revenue"]}
_NESTED = ("struct", "list", "map", "variant")

# What people call the column of keys after UNNEST(event_params).
_KEY_COLUMN = re.compile(r"(.*[._])?key|.*param.*name|param(eter)?")


def _flat_names(path: str) -> list[str]:
    parts = path.split(".")
    # The fields of these records are unmistakable on their own.
    short = parts[1:] if parts[0] in ("geo", "ecommerce", "collected_traffic_source") else []
    return list(dict.fromkeys([*(joint.join(parts) for joint in _JOINTS), *short, *_NICKNAMES.get(path, [])]))


def _flat_keys(pairs: str, key: str) -> list[str]:
    name = key.lower()
    joined = [f"{pairs}{joint}{name}" for joint in _JOINTS]
    if pairs == "user_properties":
        return [f"user_property_{name}", *joined]
    # `platform` is the export's own column, whatever is asked for.
    return [f"param_{name}", *joined, *([] if name in ga4.PATHS else [name])]


def _renamed(columns: Iterable[str]) -> dict[str, str]:
    return {short: full for short, full in _FIVETRAN.items() if short in columns and full not in columns}


@cache
def _nested_types(wanted: Wanted) -> dict[str, str]:
    """The nested columns that are read. A record has only the wanted fields, as text for `values` to judge."""

    def type_name(path: str) -> str:
        declared = ga4.PATHS[path]
        if not isinstance(declared, Struct):
            return values.type_name(declared) if isinstance(declared, Array) else "VARCHAR"
        names = [field.name for field in declared.fields if is_read(f"{path}.{field.name}")]
        return "STRUCT(" + ", ".join(f'"{name}" {type_name(f"{path}.{name}")}' for name in names) + ")"

    def is_read(path: str) -> bool:
        return any(ga4.is_within(leaf, path) for leaf in wanted.leaves)

    nested = [field.name for field in ga4.EVENT.fields if isinstance(field.type, Struct | Array)]
    return {name: type_name(name) for name in nested if is_read(name)}


@cache
def _flat_types(wanted: Wanted) -> dict[str, str]:
    # As JSON, the number 123.0 can still be told from the text "123.0".
    keys = [name for pairs in wanted.leaves for key in wanted.keys(pairs) for name in _flat_keys(pairs, key)]
    texts = [name for leaf in ["event_date", *wanted.leaves] for name in _flat_names(leaf)]
    return dict.fromkeys(texts, "VARCHAR") | dict.fromkeys([*keys, "user_id", "user_pseudo_id", "stream_id"], "JSON")


def json_columns(wanted: Wanted, first_row: Mapping[str, Any]) -> dict[str, str]:
    """Every column that could be of use, since JSON leaves NULLs out of a row."""
    nested = _nested_types(wanted)
    if any(not isinstance(first_row.get(name), dict | list | None) for name in nested):
        nested = dict.fromkeys(nested, "VARCHAR")
    columns = _flat_types(wanted) | nested
    for short, full in _renamed(first_row).items():
        columns[short] = columns.pop(full)
    for name, value in first_row.items():
        if _KEY_COLUMN.fullmatch(name) or (isinstance(value, dict) and "key" in value):
            columns[name] = "JSON"
    return columns


class Layout:
    """DuckDB SQL for the files that share a reader."""

    def __init__(self, reader: Reader, wanted: Wanted) -> None:
        self.reader = reader
        self._wanted = wanted
        self._renamed = _renamed(reader.columns)
        self.columns = {self._renamed.get(name, name): found for name, found in reader.columns.items()}
        self._from_text = {
            name: declared
            for name, declared in _nested_types(wanted).items()
            if name in self.columns and self.columns[name].id not in _NESTED
        }

    @cached_property
    def brief(self) -> "Layout":
        """Enough to count and compare events."""
        names = {*REQUIRED, "stream_id", *self._renamed, *self.unnested_keys}
        return Layout(self.reader.only(names), self._wanted) if self.reader.format == "json" else self

    def rows(self, files: Iterable[File]) -> str:
        """The relation that the expressions below are about."""
        renames = ", ".join(f'"{short}" AS {full}' for short, full in self._renamed.items())
        rows = f"SELECT * {renames and f'RENAME ({renames})'} FROM {self.reader.sql(files)}"
        parsed = "".join(
            f", {values.from_json_text(name, declared, is_record=not declared.endswith('[]'))} AS _parsed_{name}"
            for name, declared in self._from_text.items()
        )
        return f"(SELECT *{parsed} FROM ({rows}))"

    @property
    def projection(self) -> str:
        """All columns but the date."""
        return ", ".join(f"{self.value(leaf)} AS {ga4.column_name(leaf)}" for leaf in self._wanted.leaves)

    def value(self, leaf: str) -> str:
        """From the first place that has it."""
        declared = ga4.PATHS[leaf]
        places = [place] if (place := self._nested(leaf)) else []
        if isinstance(declared, Array):
            choices = [value for value, _ in places] + self._flat_pairs(leaf)
        else:
            places += [(identifier(name), self.columns[name]) for name in _flat_names(leaf) if name in self.columns]
            name = leaf.rpartition(".")[2]
            choices = [values.plain(self.reader, value, found, name, declared) for value, found in places]
        return f"coalesce({', '.join(f'CAST({c} AS {values.type_name(declared)})' for c in choices or ['NULL'])})"

    def has_key(self, pairs: str, key: str) -> bool:
        return not self.columns.keys().isdisjoint([pairs, *_flat_keys(pairs, key)])

    @property
    def unnested_keys(self) -> dict[str, str]:
        """By column, values that would be parameters' names if the file had a row for each parameter."""
        keys = {}
        for name, found in self.columns.items():
            if str(found) == "JSON" and (name == "event_params" or name not in _flat_types(self._wanted)):
                keys[name] = f"coalesce({identifier(name)} ->> 'key', {identifier(name)} ->> '$')"
            elif _child(found, "key") is not None:
                keys[name] = f"{identifier(name)}.key::VARCHAR"
            elif _KEY_COLUMN.fullmatch(name):
                keys[name] = f"{identifier(name)}::VARCHAR"
        return keys

    def _nested(self, leaf: str) -> tuple[str, DuckDBPyType] | None:
        top, *rest = leaf.split(".")
        if top not in _nested_types(self._wanted):
            return None
        found = parse_type(self._from_text[top]) if top in self._from_text else self.columns.get(top)
        for name in rest:
            found = None if found is None else _child(found, name)
        return None if found is None else (f"_parsed_{leaf}" if top in self._from_text else leaf, found)

    def _flat_pairs(self, pairs: str) -> list[str]:
        found = []
        for key in self._wanted.keys(pairs):
            if columns := [name for name in _flat_keys(pairs, key) if name in self.columns]:
                value = ", ".join(values.flat_param(self.reader, key, column) for column in columns)
                found.append(f"{{key: {quote(key)}, value: {{string_value: coalesce({value})}}}}")
        return [f"[p FOR p IN [{', '.join(found)}] IF p.value.string_value NOTNULL]"] if found else []


def _child(record: DuckDBPyType, name: str) -> DuckDBPyType | None:
    child = {n.lower(): child for n, child in record.children}.get(name) if record.id == "struct" else None
    return child if isinstance(child, DuckDBPyType) else None
