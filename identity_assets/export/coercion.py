"""DuckDB expressions that bring a file's columns, however they were retyped, to the declared schema."""

from collections.abc import Iterable, Sequence

from duckdb.sqltypes import DuckDBPyType

from identity_assets.export.readers import Scan
from identity_assets.export.schema import FIELDS, PARAMS, Field
from identity_assets.warehouse.duckdb import quote
from identity_assets.warehouse.table import Type

_PARAMS_TYPE = (
    "STRUCT(key VARCHAR, value STRUCT("
    "string_value VARCHAR, int_value BIGINT, float_value DOUBLE, double_value DOUBLE))[]"
)
_SQL_TYPES = {Type.STRING: "VARCHAR", Type.INT: "BIGINT", Type.FLOAT: "DOUBLE"}


def json_shapes(extra_params: Sequence[str]) -> list[dict[str, str]]:
    """Nested columns as objects, which is quicker to read; then as any JSON, which covers JSON text."""
    flat = {name.lower(): "VARCHAR" for name in ["event_date", *PARAMS, *extra_params]}
    flat |= {name: "VARCHAR" for field in FIELDS for name in field.flat_names or [field.name]}
    # As JSON, the number 123.0 can still be told from the text "123.0".
    flat |= {"user_id": "JSON", "user_pseudo_id": "JSON"}
    nested = {field.record: _record_type(field.record) for field in FIELDS if field.record}
    nested["event_params"] = _PARAMS_TYPE
    return [flat | nested, flat | dict.fromkeys(nested, "VARCHAR")]


def projection(scan: Scan, extra_params: Sequence[str]) -> str:
    """All columns but the date."""
    columns = [f"{field_value(scan, field)} AS {field.name}" for field in FIELDS]
    return ", ".join([*columns, f"{_event_params(scan, extra_params)} AS event_params"])


def event_date(scan: Scan) -> str:
    """NULL where it is not a date."""
    match scan.columns["event_date"].id:
        case "timestamp with time zone":  # Midnight in some zone, so the nearest midnight in UTC.
            return "CAST(event_date + INTERVAL 12 HOUR AS DATE)"
        case kind if kind == "date" or kind.startswith("timestamp"):
            return "CAST(event_date AS DATE)"
    text = "trim(CAST(event_date AS VARCHAR))"
    return (
        f"CASE WHEN regexp_full_match({text}, '\\d{{8}}(\\.0)?') THEN try_strptime({text}[:8], '%Y%m%d')::DATE "
        f"WHEN regexp_full_match({text}, '\\d{{13}}') THEN epoch_ms({text}::BIGINT)::DATE "
        f"WHEN regexp_matches({text}, '^\\d{{4}}\\D') THEN TRY_CAST({text} AS DATE) END"
    )


def field_value(scan: Scan, field: Field) -> str:
    places = [(f'"{n}"', scan.columns[n]) for n in field.flat_names or [field.name] if n in scan.columns]
    record = scan.columns.get(field.record or "")
    if field.record and record is not None:
        if record.id == "struct":
            children = {name.lower(): child for name, child in record.children}
            if isinstance(child := children.get(field.name), DuckDBPyType):
                places.insert(0, (f"{field.record}.{field.name}", child))
        else:
            parsed = f"({_nested(field.record, record, _record_type(field.record))}).{field.name}"
            places.insert(0, (parsed, DuckDBPyType("VARCHAR")))
    values = [_coerce(value, found, field) for value, found in places]
    return _first(values, _SQL_TYPES[field.type])


def text(value: str, found: DuckDBPyType, name: str) -> str:
    """An ID as text. pandas turns a column of whole numbers into floats if one is missing."""
    if str(found) == "JSON":
        number = text(f"CAST({value} AS DOUBLE)", DuckDBPyType("DOUBLE"), name)
        return f"CASE json_type({value}) WHEN 'DOUBLE' THEN {number} ELSE {value} ->> '$' END"
    if found.id in ("double", "float"):
        exact_below = 2 ** (53 if found.id == "double" else 24)
        return (
            f"CASE WHEN {value} IS NULL OR isnan({value}) THEN NULL "
            f"WHEN {value} = trunc({value}) AND abs({value}) < {exact_below} THEN {value}::BIGINT::VARCHAR "
            f"ELSE {_refuse(name, value, 'was saved as a number, which loses digits; save it as text')} END"
        )
    return f"decode({value})" if found.id == "blob" else f"CAST({value} AS VARCHAR)"


def _coerce(value: str, found: DuckDBPyType, field: Field) -> str:
    if field.type is Type.STRING:
        return text(value, found, field.name)
    if found.id.startswith("timestamp"):
        return f"epoch_us({value})"
    if found.id == "bigint" or (found.id, field.type) == ("double", Type.FLOAT):
        return f"CAST({value} AS {_SQL_TYPES[field.type]})"
    written = f"nullif(nullif(trim(CAST({value} AS VARCHAR)), ''), 'nan')"
    if field.type is Type.FLOAT:
        return f"CAST({written} AS DOUBLE)"
    # A plain cast would round 1.5, and accept the 1.76723E+15 that a spreadsheet leaves of a timestamp.
    return (
        f"CASE WHEN {written} IS NULL OR regexp_full_match({written}, '-?\\d+(\\.0*)?') THEN {written}::BIGINT "
        f"WHEN regexp_matches({written}, '^\\d{{4}}-') THEN epoch_us({written}::TIMESTAMPTZ) "
        f"ELSE {_refuse(field.name, value, 'is not a whole number with all its digits')} END"
    )


def _event_params(scan: Scan, extra_params: Sequence[str]) -> str:
    choices = []
    if "event_params" in scan.columns:
        choices.append(_nested("event_params", scan.columns["event_params"], _PARAMS_TYPE))
    if flat := [name for name in dict.fromkeys([*PARAMS, *extra_params]) if name.lower() in scan.columns]:
        pairs = ", ".join(f"{{key: {quote(n)}, value: {{string_value: {_flat_param(n)}}}}}" for n in flat)
        choices.append(f"CAST([{pairs}] AS {_PARAMS_TYPE})")
    return _first(choices, _PARAMS_TYPE)


def _flat_param(name: str) -> str:
    value = f'CAST("{name}" AS VARCHAR)'
    is_number = name in ("ga_session_id", "session_engaged")
    return f"regexp_replace(trim({value}), '\\.0*$', '')" if is_number else value


def _nested(column: str, found: DuckDBPyType, declared: str) -> str:
    # By way of VARIANT, keys match in any case and others are ignored.
    value = f"nullif({column}, '')::JSON::VARIANT" if found.id == "varchar" else column
    return f"CAST({value} AS {declared})"


def _record_type(record: str) -> str:
    return "STRUCT(" + ", ".join(f"{f.name} VARCHAR" for f in FIELDS if f.record == record) + ")"


def _first(values: Iterable[str], sql_type: str) -> str:
    return f"coalesce({', '.join([*values, f'NULL::{sql_type}'])})"


def _refuse(name: str, value: str, why: str) -> str:
    return f"error(concat({quote(name + ' ')}, {value}, {quote(' ' + why)}))"
