"""Opening one local file with DuckDB's readers. They decide what it is: the first to read it wins."""

import glob
import gzip
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import duckdb
from duckdb.sqltypes import DuckDBPyType

from identity_assets.errors import IdentityError
from identity_assets.warehouse.duckdb import quote

MAX_JSON_ROW_BYTES = 16 * 2**20


class UnreadableFileError(IdentityError):
    def __init__(self, path: Path, cause: object) -> None:
        # DuckDB goes on to give advice about its own options.
        reason = re.split(r"\n\s*(?:LINE|Try|Possible|Original Line|The search)", str(cause))[0]
        reason = re.sub(r"^[\w ]+ Error: ", "", " ".join(reason.split())).rstrip(".")
        if "maximum_object_size" in reason:
            reason = f"one row is over the limit of {MAX_JSON_ROW_BYTES >> 20} MiB"
        super().__init__(
            f"Cannot read {path}: {reason}.\nNothing was changed. Replace the file or move it away, then run again."
        )


@dataclass(frozen=True)
class Scan:
    """A way to read a file."""

    format: str
    sql: str  # A table function, in DuckDB's dialect.
    columns: Mapping[str, DuckDBPyType]  # By lower-case name.


def scan(
    connection: duckdb.DuckDBPyConnection, path: Path, key: str, json_shapes: Sequence[Mapping[str, str]] = ()
) -> Scan:
    """Open a file that has a column `key`. JSON has no header, so it is read in one of the given shapes."""
    problems: dict[str, object] = {}
    try:
        for format_name, sql in _attempts(connection, path, json_shapes, problems):
            try:
                # One row of text proves the shape; Parquet's footer is proof enough.
                result = connection.execute(f"FROM {sql} LIMIT {0 if format_name == 'parquet' else 1}")
                columns = {column[0].strip().lower(): column[1] for column in result.description}
                result.fetchall()
            except duckdb.Error as error:
                problems.setdefault(format_name, error)
                continue
            if key in columns or format_name == "parquet":
                _verify_ending(path, sql)
                return Scan(format_name, sql, columns)
            problems.setdefault(format_name, f"it has no column {key}, only {', '.join(columns)[:200]}")
    except (OSError, EOFError, zlib.error) as error:
        raise UnreadableFileError(path, error) from None
    named = [problem for format_name, problem in problems.items() if format_name in path.name.lower()]
    raise UnreadableFileError(path, named[0] if named else f"it is not Parquet, JSON or CSV with a column {key}")


def _attempts(
    connection: duckdb.DuckDBPyConnection,
    path: Path,
    json_shapes: Sequence[Mapping[str, str]],
    problems: dict[str, object],
) -> Iterator[tuple[str, str]]:
    if not path.stat().st_size:
        raise UnreadableFileError(path, "it is empty")
    file = f"{quote(glob.escape(str(path.absolute())))}, hive_partitioning = false"
    yield "parquet", f"read_parquet({file})"
    compressions = ["gzip", "none"] if path.suffix.lower() == ".gz" else ["none", "gzip"]
    for compression in compressions:
        for shape, layout in product(json_shapes, ["auto", "array"]):
            columns = ", ".join(f"{quote(name)}: {quote(type_name)}" for name, type_name in shape.items())
            options = f"case_insensitive_keys = true, maximum_object_size = {MAX_JSON_ROW_BYTES}"
            yield (
                "json",
                f"read_json({file}, compression = '{compression}', format = '{layout}', "
                f"columns = {{{columns}}}, {options})",
            )
        for encoding in ["utf-8", "utf-16"]:
            try:
                yield (
                    "csv",
                    _csv(connection, f"{file}, compression = '{compression}', encoding = '{encoding}'"),
                )
            except duckdb.Error as error:
                problems.setdefault("csv", error)


def _csv(connection: duckdb.DuckDBPyConnection, file: str) -> str:
    """Sniff only the header, then read strictly: a lenient reader would drop or shift a damaged row."""
    fixed = f"{file}, header = true, quote = '\"', escape = '\"', comment = ''"
    ((delimiter, skip, columns),) = connection.execute(
        f"SELECT Delimiter, SkipRows, Columns FROM sniff_csv({fixed}, all_varchar = true, ignore_errors = true)"
    ).fetchall()
    text_columns = ", ".join(f"{quote(column['name'].strip())}: 'VARCHAR'" for column in columns)
    return (
        f"read_csv({fixed}, auto_detect = false, delim = {quote(delimiter)}, skip = {skip}, "
        f"columns = {{{text_columns}}}, nullstr = ['', 'NULL', '\\N'])"
    )


def _verify_ending(path: Path, sql: str) -> None:
    """DuckDB checks neither gzip's checksum, nor that an array which stops at a comma was closed."""
    ending = b""
    if "compression = 'gzip'" in sql:
        with gzip.open(path) as unzipped:
            while chunk := unzipped.read(2**20):
                ending = chunk.rstrip() or ending
    elif sql.startswith("read_json"):
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - 2**12))
            ending = file.read().rstrip()
    if sql.startswith("read_json") and not ending.endswith((b"]", b"}")):
        raise UnreadableFileError(path, "it is cut off")
