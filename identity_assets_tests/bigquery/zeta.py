"""ZetaSQL, Google's own analyzer and reference evaluator for GoogleSQL. Types and rows go in as Arrow's."""

import ctypes
import os
import sys
from datetime import UTC, date, timedelta
from functools import cache
from importlib.metadata import version
from pathlib import Path
from unittest import mock

import pyarrow as pa
import wasmtime
from google.protobuf.json_format import ParseDict
from zetasql.core.wasm_client import WasmClient
from zetasql.wasi import get_wasm_path
from zetasql.wasi._pb2.zetasql.local_service import local_service_pb2 as service

# Only features that BigQuery has, so that the analyzer is no more lenient than it must be.
_FEATURES = [
    "ALLOW_DASHES_IN_TABLE_NAME",
    "ALTER_COLUMN_SET_DATA_TYPE",
    "ALTER_TABLE_RENAME_COLUMN",
    "ANALYTIC_FUNCTIONS",
    "CREATE_TABLE_CLUSTER_BY",
    "CREATE_TABLE_PARTITION_BY",
    "DATE_ARITHMETICS",
    "DATE_TIME_CONSTRUCTORS",
    "DML_UPDATE_WITH_JOIN",
    "EXTENDED_DATE_TIME_SIGNATURES",
    "IS_DISTINCT",
    "LIMIT_IN_AGGREGATE",
    "NULLS_FIRST_LAST_IN_ORDER_BY",
    "NULL_HANDLING_MODIFIER_IN_AGGREGATE",
    "NULL_HANDLING_MODIFIER_IN_ANALYTIC",
    "OMIT_INSERT_COLUMN_LIST",
    "ORDER_BY_IN_AGGREGATE",
    "QUALIFY",
    "SAFE_FUNCTION_CALL",
    "SELECT_STAR_EXCEPT_REPLACE",
    "WITH_ON_SUBQUERY",
]
_LANGUAGE = {
    "product_mode": "PRODUCT_EXTERNAL",
    "reserved_keywords": ["QUALIFY"],
    "enabled_language_features": [f"FEATURE_{name}" for name in _FEATURES],
}
_EPOCH = date(1970, 1, 1)
_SCALARS = {
    "string": pa.types.is_string,
    "int64": lambda t: pa.types.is_integer(t) or pa.types.is_decimal(t),  # DuckDB sums to 128 bits.
    "double": pa.types.is_floating,
    "bool": pa.types.is_boolean,
    "date": pa.types.is_date,
    "timestamp": pa.types.is_timestamp,
}


def analyze(sql, schemas):
    """The resolved statement. Raises ZetaSQL's ServerError unless it type-checks against the tables."""
    request = service.AnalyzeRequest(sql_statement=sql)
    return _call("Analyze", request, schemas, service.AnalyzeResponse).resolved_statement


def evaluate(sql, tables):
    """The query's rows, as tuples."""
    content = {
        name: {"table_data": {"row": [{"cell": _fields(table.schema, row)} for row in table.to_pylist()]}}
        for name, table in tables.items()
    }
    request = ParseDict({"sql": sql, "table_content": content}, service.EvaluateQueryRequest())
    schemas = {name: table.schema for name, table in tables.items()}
    response = _call("EvaluateQuery", request, schemas, service.EvaluateQueryResponse)
    return [tuple(map(_decode, row.cell)) for row in response.content.table_data.row]


def _call(method, request, schemas, response):
    tables = [
        {"name": name, "column": [{"name": f.name, "type": _type(f.type), "is_writable_column": True} for f in schema]}
        for name, schema in schemas.items()
    ]
    catalog = {"name": "test", "table": tables, "builtin_function_options": {"language_options": _LANGUAGE}}
    ParseDict(
        {"simple_catalog": catalog, "options": {"language_options": _LANGUAGE, "default_timezone": "UTC"}}, request
    )
    return _client().call_grpc_func(f"ZetaSqlLocalService_{method}", request, response)


def _kind(arrow_type):
    return next(kind for kind, matches in _SCALARS.items() if matches(arrow_type))


def _type(arrow_type):
    if pa.types.is_list(arrow_type):
        return {"type_kind": "TYPE_ARRAY", "array_type": {"element_type": _type(arrow_type.value_type)}}
    if pa.types.is_struct(arrow_type):
        fields = [{"field_name": field.name, "field_type": _type(field.type)} for field in arrow_type]
        return {"type_kind": "TYPE_STRUCT", "struct_type": {"field": fields}}
    return {"type_kind": f"TYPE_{_kind(arrow_type).upper()}"}


def _fields(fields, values):
    return [_encode(field.type, values[field.name]) for field in fields]


def _encode(arrow_type, value):
    if value is None:
        return {}
    if pa.types.is_list(arrow_type):
        return {"array_value": {"element": [_encode(arrow_type.value_type, element) for element in value]}}
    if pa.types.is_struct(arrow_type):
        return {"struct_value": {"field": _fields(arrow_type, value)}}
    kind = _kind(arrow_type)
    convert = {"date": lambda v: (v - _EPOCH).days, "timestamp": lambda v: v.isoformat(), "int64": int}.get(kind)
    return {f"{kind}_value": convert(value) if convert else value}


def _decode(cell):
    match cell.WhichOneof("value"):
        case None:
            return None
        case "array_value":
            return [_decode(element) for element in cell.array_value.element]
        case "date_value":
            return _EPOCH + timedelta(cell.date_value)
        case "timestamp_value":
            return cell.timestamp_value.ToDatetime(UTC)
        case scalar:
            return getattr(cell, scalar)


class _Client(WasmClient):
    """The stock client copies memory a byte at a time."""

    def _address(self, pointer):
        return ctypes.cast(self.memory.data_ptr(), ctypes.c_void_p).value + pointer

    def write_bytes(self, ptr, data):
        ctypes.memmove(self._address(ptr), data, len(data))

    def read_bytes(self, ptr, size):
        return ctypes.string_at(self._address(ptr), size)


@cache
def _client():
    compiled = Path(sys.prefix) / f"zetasql-{version('zetasql')}-{version('wasmtime')}.cwasm"
    compile_module = wasmtime.Module.from_file

    def compile_once(engine, path):
        if not compiled.exists():
            partial = compiled.with_suffix(f".{os.getpid()}")
            partial.write_bytes(compile_module(engine, path).serialize())
            partial.replace(compiled)
        return wasmtime.Module.deserialize_file(engine, str(compiled))

    with mock.patch.object(wasmtime.Module, "from_file", compile_once):
        return _Client(get_wasm_path())
