"""DuckDB expressions that give one value its declared type, however a file retyped it."""

from duckdb.sqltypes import DuckDBPyType

from identity_assets.export.readers import Reader
from identity_assets.warehouse.duckdb import identifier, quote
from identity_assets.warehouse.table import AnyType, Array, Struct, Type

# How other tools write a missing value.
_MISSING = "('', 'null', 'NA', 'nan', 'NaN', 'None', '<NA>')"

ROUNDED_ID = r"\d([.,]\d+)?E\+\d\d"  # What a spreadsheet leaves of a long number.

_TYPES = {Type.STRING: "VARCHAR", Type.INT: "BIGINT", Type.FLOAT: "DOUBLE", Type.BOOL: "BOOLEAN"}


def type_name(declared: AnyType) -> str:
    if isinstance(declared, Array):
        return f"{type_name(declared.element)}[]"
    if isinstance(declared, Struct):
        return "STRUCT(" + ", ".join(f'"{field.name}" {type_name(field.type)}' for field in declared.fields) + ")"
    return _TYPES[declared]


def day(value: str, found: DuckDBPyType) -> str:
    """NULL where it is not a date."""
    match found.id:
        case kind if "zone" in kind or "tz" in kind:  # Midnight in some zone, so the nearest midnight in UTC.
            return f"CAST({value}::TIMESTAMPTZ + INTERVAL 12 HOUR AS DATE)"
        case kind if kind == "date" or kind.startswith("timestamp"):
            return f"CAST({value} AS DATE)"
    text = f"trim(CAST({value} AS VARCHAR))"
    return (
        f"CASE WHEN regexp_full_match({text}, '\\d{{8}}(\\.0*)?') THEN try_strptime({text}[:8], '%Y%m%d')::DATE "
        f"WHEN regexp_full_match({text}, '\\d{{13}}') THEN epoch_ms({text}::BIGINT + 12 * 3600 * 1000)::DATE "
        f"WHEN regexp_matches({text}, '^\\d{{4}}\\D') THEN TRY_CAST({text} AS DATE) END"
    )


def plain(reader: Reader, value: str, found: DuckDBPyType, name: str, declared: AnyType) -> str:
    if declared is not Type.STRING:
        return _number(value, found, name, declared)
    if reader.format != "csv":
        return _text(value, found, name)
    if name == "user_id":  # Kept as sent; the rules know its placeholders.
        return exact_id(reader, name)
    if name == "user_pseudo_id":  # Or all events without a device would be one device's.
        return f"CASE WHEN trim({value}) NOT IN {_MISSING} THEN {exact_id(reader, name)} END"
    return f"nullif(trim({value}), '')"


def exact_id(reader: Reader, column: str) -> str:
    """A column of IDs as text."""
    value = _text(identifier(column), reader.columns[column], column)
    if reader.format != "csv":
        return value
    if reader.is_padded:
        value = f"nullif(trim({value}), '')"
    # Different IDs come out alike, so reading on would merge people.
    why = "was rounded by a spreadsheet; save the column as text"
    return f"CASE WHEN regexp_full_match({value}, '{ROUNDED_ID}') THEN {_refuse(column, value, why)} ELSE {value} END"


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


def _number(value: str, found: DuckDBPyType, name: str, declared: AnyType) -> str:
    if found.id.startswith("timestamp"):
        return f"epoch_us({value}::TIMESTAMPTZ)"
    if found.id in ("bigint", "integer", "boolean") or (found.id, declared) == ("double", Type.FLOAT):
        return f"CAST({value} AS {type_name(declared)})"
    written = f"trim(CAST({value} AS VARCHAR))"
    if declared is Type.BOOL:
        number, why = f"TRY_CAST(regexp_replace({written}, '\\.0$', '') AS BOOLEAN)", "is neither true nor false"
    elif declared is Type.FLOAT:
        number, why = f"TRY_CAST({_with_point(written)} AS DOUBLE)", "is not a plain number, such as 1234.5"
    else:
        # A plain cast would round 1.5, and accept the 1.76723E+15 that a spreadsheet leaves of a timestamp.
        number = (
            f"CASE WHEN regexp_full_match({written}, '-?\\d+(\\.0*)?') THEN TRY_CAST({written} AS BIGINT) "
            f"WHEN regexp_matches({written}, '^\\d{{4}}-') THEN epoch_us(TRY_CAST({written} AS TIMESTAMPTZ)) END"
        )
        why = "is not a whole number with all its digits"
    return (
        f"CASE WHEN {value} IS NULL OR {written} IN {_MISSING} THEN NULL "
        f"ELSE coalesce({number}, {_refuse(name, value, why)}) END"
    )


def flat_param(reader: Reader, key: str, column: str) -> str:
    """A parameter or user property that has a column of its own, as text."""
    found, quoted = reader.columns[column], identifier(column)
    value = f"CAST({quoted} AS VARCHAR)"
    if key in ("ga_session_id", "session_engaged", "ignore_referrer"):
        value = f"({quoted} ->> '$')" if str(found) == "JSON" else value
        value = f"nullif(regexp_replace(trim({value}), '\\.0*$', ''), '')"
        return value if key == "ga_session_id" else f"lower({value})"
    # A whole number reads the same as it would from a nested file.
    whole = f"regexp_replace({value}, '\\.0$', '')"
    if str(found) == "JSON":
        return f"CASE json_type({quoted}) WHEN 'DOUBLE' THEN nullif({whole}, 'NaN') ELSE {quoted} ->> '$' END"
    if found.id in ("double", "float"):
        return f"nullif({whole}, 'nan')"
    if reader.format != "csv":
        return value
    written = f"nullif(trim({value}), '')"
    return _with_point(written) if key == "value" else written


def _with_point(number: str) -> str:
    """In place of a decimal comma, unless that could separate thousands."""
    replaced = f"regexp_replace({number}, '^(-?\\d+),(\\d+)$', '\\1.\\2')"
    return f"CASE WHEN regexp_full_match({number}, '-?[1-9]\\d?\\d?,\\d{{3}}') THEN {number} ELSE {replaced} END"


def from_json_text(column: str, declared: str, *, is_record: bool) -> str:
    written = f"CAST({column} AS VARCHAR)"
    # In a flat file, `device` or `traffic_source` may be a plain word that has nothing to do with the record.
    is_meant = f"ltrim({written})[1] = '{{'" if is_record else f"{written} NOT IN {_MISSING}"
    parsed = f"coalesce(TRY_CAST({written} AS JSON), {_refuse(column, column, 'is neither nested nor JSON text')})"
    # By way of VARIANT, keys match in any case and others are ignored.
    return f"CAST((CASE WHEN {is_meant} THEN {parsed} END)::VARIANT AS {declared})"


def _refuse(name: str, value: str, why: str) -> str:
    return f"error(concat({quote(name + ' ')}, left({value}::VARCHAR, 60), {quote(' ' + why)}))"
