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
_EXPORT_COLUMNS = {"event_date", "event_params", *(field.record or field.name for field in FIELDS)}

# How other tools write a missing value.
_MISSING = "('', 'null', 'NA', 'nan', 'NaN', 'None', '<NA>')"


def json_shapes(extra_params: Sequence[str]) -> list[dict[str, str]]:
    """Nested columns as objects, which is quicker to read; then as any JSON, which covers JSON text."""
    flat = {name: "VARCHAR" for field in FIELDS for name in field.flat_names or [field.name]}
    # As JSON, the number 123.0 can still be told from the text "123.0".
    flat |= dict.fromkeys(["user_id", "user_pseudo_id", "stream_id"], "JSON")
    flat |= {column: "JSON" for name in [*PARAMS, *extra_params] for column in _param_columns(name)}
    flat["event_date"] = "VARCHAR"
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
        case kind if "zone" in kind or "tz" in kind:  # Midnight in some zone, so the nearest midnight in UTC.
            return "CAST(event_date::TIMESTAMPTZ + INTERVAL 12 HOUR AS DATE)"
        case kind if kind == "date" or kind.startswith("timestamp"):
            return "CAST(event_date AS DATE)"
    text = "trim(CAST(event_date AS VARCHAR))"
    return (
        f"CASE WHEN regexp_full_match({text}, '\\d{{8}}(\\.0*)?') THEN try_strptime({text}[:8], '%Y%m%d')::DATE "
        f"WHEN regexp_full_match({text}, '\\d{{13}}') THEN epoch_ms({text}::BIGINT + 12 * 3600 * 1000)::DATE "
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
    values = [_coerce(scan, value, found, field) for value, found in places]
    return _first(values, _SQL_TYPES[field.type])


def identifier(scan: Scan, column: str) -> str:
    """A column of IDs as text, exactly."""
    value = _text(f'"{column}"', scan.columns[column], column)
    if scan.format != "csv":
        return value
    # Different IDs come out alike, so reading on would merge people.
    why = "was rounded by a spreadsheet; save the column as text"
    return (
        f"CASE WHEN regexp_full_match({value}, '\\d([.,]\\d+)?E\\+\\d\\d') THEN {_refuse(column, value, why)} "
        f"ELSE {value} END"
    )


def _text(value: str, found: DuckDBPyType, name: str) -> str:
    """pandas turns a column of whole numbers into floats if one is missing."""
    if str(found) == "JSON":
        number = _text(f"CAST({value} AS DOUBLE)", DuckDBPyType("DOUBLE"), name)
        return f"CASE json_type({value}) WHEN 'DOUBLE' THEN {number} ELSE {value} ->> '$' END"
    if found.id in ("double", "float"):
        exact_below = 2 ** (53 if found.id == "double" else 24)
        return (
            f"CASE WHEN {value} IS NULL OR isnan({value}) THEN NULL "
            f"WHEN {value} = trunc({value}) AND abs({value}) < {exact_below} THEN {value}::BIGINT::VARCHAR "
            f"ELSE {_refuse(name, value, 'was saved as a number, which loses digits; save it as text')} END"
        )
    return f"decode({value})" if found.id == "blob" else f"CAST({value} AS VARCHAR)"


def _coerce(scan: Scan, value: str, found: DuckDBPyType, field: Field) -> str:
    if field.type is Type.STRING:
        return _csv_text(scan, value, field) if scan.format == "csv" else _text(value, found, field.name)
    if found.id.startswith("timestamp"):
        return f"epoch_us({value}::TIMESTAMPTZ)"
    if found.id in ("bigint", "integer") or (found.id, field.type) == ("double", Type.FLOAT):
        return f"CAST({value} AS {_SQL_TYPES[field.type]})"
    written = f"trim(CAST({value} AS VARCHAR))"
    if field.type is Type.FLOAT:
        # A decimal comma, unless it could separate thousands.
        number = f"TRY_CAST(regexp_replace({written}, '^(-?\\d+),(\\d\\d?|\\d{{4,}})$', '\\1.\\2') AS DOUBLE)"
        why = "is not a plain number, such as 1234.5"
    else:
        # A plain cast would round 1.5, and accept the 1.76723E+15 that a spreadsheet leaves of a timestamp.
        number = (
            f"CASE WHEN regexp_full_match({written}, '-?\\d+(\\.0*)?') THEN TRY_CAST({written} AS BIGINT) "
            f"WHEN regexp_matches({written}, '^\\d{{4}}-') THEN epoch_us(TRY_CAST({written} AS TIMESTAMPTZ)) END"
        )
        why = "is not a whole number with all its digits"
    return (
        f"CASE WHEN {value} IS NULL OR {written} IN {_MISSING} THEN NULL "
        f"ELSE coalesce({number}, {_refuse(field.name, value, why)}) END"
    )


def _csv_text(scan: Scan, value: str, field: Field) -> str:
    if field.name == "user_id":  # Kept as sent; the rules know its placeholders.
        return identifier(scan, field.name)
    if field.name == "user_pseudo_id":  # Or all events without a device would be one device's.
        return f"CASE WHEN trim({value}) NOT IN {_MISSING} THEN {identifier(scan, field.name)} END"
    return f"nullif(trim({value}), '')"


def _event_params(scan: Scan, extra_params: Sequence[str]) -> str:
    choices = []
    if "event_params" in scan.columns:
        choices.append(_nested("event_params", scan.columns["event_params"], _PARAMS_TYPE))
    pairs = []
    for name in dict.fromkeys([*PARAMS, *extra_params]):
        if values := [_flat_param(scan, name, column) for column in _param_columns(name) if column in scan.columns]:
            pairs.append(f"{{key: {quote(name)}, value: {{string_value: {_first(values, 'VARCHAR')}}}}}")
    if pairs:
        choices.append(f"CAST([{', '.join(pairs)}] AS {_PARAMS_TYPE})")
    return _first(choices, _PARAMS_TYPE)


def _param_columns(name: str) -> list[str]:
    """Where a flat file may hold a parameter. `platform` is the export's own column, whatever is asked for."""
    column = name.lower()
    prefixed = [] if name in PARAMS else [f"param_{column}"]
    return prefixed if column in _EXPORT_COLUMNS else [*prefixed, column]


def _flat_param(scan: Scan, name: str, column: str) -> str:
    found, value = scan.columns[column], f'CAST("{column}" AS VARCHAR)'
    if name in ("ga_session_id", "session_engaged"):
        value = f"(\"{column}\" ->> '$')" if str(found) == "JSON" else value
        value = f"regexp_replace(trim({value}), '\\.0*$', '')"
        return f"lower({value})" if name == "session_engaged" else value
    # A whole number reads the same as it would from a nested file.
    whole = f"regexp_replace({value}, '\\.0$', '')"
    if str(found) == "JSON":
        return f"CASE json_type(\"{column}\") WHEN 'DOUBLE' THEN nullif({whole}, 'NaN') ELSE \"{column}\" ->> '$' END"
    if found.id in ("double", "float"):
        return f"nullif({whole}, 'nan')"
    return f"nullif(trim({value}), '')" if scan.format == "csv" else value


def _nested(column: str, found: DuckDBPyType, declared: str) -> str:
    if found.id in ("struct", "list", "map", "variant"):
        return f"CAST({column} AS {declared})"
    written = f"CAST({column} AS VARCHAR)"
    parsed = f"coalesce(TRY_CAST({written} AS JSON), {_refuse(column, column, 'is neither nested nor JSON text')})"
    # By way of VARIANT, keys match in any case and others are ignored.
    return f"CAST((CASE WHEN {written} NOT IN {_MISSING} THEN {parsed} END)::VARIANT AS {declared})"


def _record_type(record: str) -> str:
    return "STRUCT(" + ", ".join(f"{f.name} VARCHAR" for f in FIELDS if f.record == record) + ")"


def _first(values: Iterable[str], sql_type: str) -> str:
    return f"coalesce({', '.join(values) or f'NULL::{sql_type}'})"


def _refuse(name: str, value: str, why: str) -> str:
    return f"error(concat({quote(name + ' ')}, left({value}::VARCHAR, 60), {quote(' ' + why)}))"
