"""Opening one local file with DuckDB's readers. They decide what it is: the first to read it wins."""

import glob
import gzip
import re
import shutil
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from duckdb.sqltypes import DuckDBPyType

from identity_assets.errors import IdentityError
from identity_assets.warehouse.duckdb import quote

# DuckDB reads every row up to this size, and none over twice this size. Between them it depends on
# where the row falls in a buffer, and measuring every row would take another pass over the file.
MAX_JSON_ROW_BYTES = 16 * 2**20

# An error that quotes a binary file's bytes cannot itself be decoded.
READ_ERRORS = (duckdb.Error, UnicodeError)

_UNSPLIT = "its lines do not split into columns; it is cut off, or has a stray quote"

# What DuckDB says, and what the user needs to hear.
_PLAINER = {
    "maximum_object_size": f"one row is over the limit of {MAX_JSON_ROW_BYTES >> 20} MiB",
    "Maximum line size": "one row is over the limit of 2 MB",
    "not utf-8 encoded": "it is not UTF-8 text; save it as CSV UTF-8",
    "state machine reached an invalid state": "it mixes kinds of line ending, or has a stray quote",
    "Error when sniffing": _UNSPLIT,
    "Sniffer detected": "it is not CSV with a header",
    "Unexpected end of GZIP": "it is cut off",
    "ended before the end-of-stream": "it is cut off",
    "No magic bytes": "it is cut off, or is not Parquet",
}


class UnreadableFileError(IdentityError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"Cannot read {path}: {_reason(str(cause))}.\n"
            "Nothing was changed. Replace the file or move it away, then run again."
        )


def _reason(error: str) -> str:
    # DuckDB quotes the row, and goes on to give advice about its own options.
    error = re.sub(r"\nOriginal Line:.*", ":", error)
    error = re.split(r"\n\s*(?:LINE|Try|Possible|The search|file =)", error)[0]
    reason = re.sub(r"^[\w ]+ Error: ", "", " ".join(error.split())).rstrip(".")
    return next((plain for said, plain in _PLAINER.items() if said in reason), reason[:600])


@dataclass(frozen=True)
class Scan:
    """A way to read a file."""

    format: str
    sql: str  # A table function, in DuckDB's dialect.
    columns: Mapping[str, DuckDBPyType]  # By lower-case name.
    folder: TemporaryDirectory[str] | None = None  # Keeps a stand-in for as long as the scan needs it.


def scan(
    connection: duckdb.DuckDBPyConnection, path: Path, key: str, json_shapes: Sequence[Mapping[str, str]] = ()
) -> Scan:
    """Open a file that has a column `key`. JSON has no header, so it is read in one of the given shapes."""
    problems: dict[str, object] = {}
    try:
        if not path.stat().st_size:
            raise UnreadableFileError(path, "it is empty")
        readable, folder = _stand_in(path)
        for format_name, attempt in _attempts(connection, readable, key, json_shapes):
            try:
                return replace(attempt(), folder=folder)
            except (*READ_ERRORS, _NoKeyError) as error:
                problems.setdefault(format_name, error)
    except (OSError, EOFError, zlib.error) as error:
        raise UnreadableFileError(path, error) from None
    # Each reader has its own complaint. The name says whose is worth repeating.
    for format_name, problem in problems.items():
        if format_name in "".join(path.suffixes).lower():
            raise UnreadableFileError(path, problem)
    formats = "Parquet, JSON or CSV" if json_shapes else "Parquet or CSV"
    raise UnreadableFileError(path, f"it is damaged, or is not {formats} with a column {key}")


class _NoKeyError(Exception):
    """A reader took the file, but did not find the header."""


def _stand_in(path: Path) -> tuple[Path, TemporaryDirectory[str] | None]:
    """The file itself or, if DuckDB cannot read it where it is, a temporary one."""
    name = path.absolute().as_posix()
    # Parquet is read from its end, which a gzip stream does not allow.
    is_zipped_parquet = name.lower().endswith(".parquet.gz") and _is_gzip(path)
    # In a name that needs escaping, DuckDB takes a backslash for a slash.
    is_misread = "\\" in name and glob.escape(name) != name
    if not (is_zipped_parquet or is_misread):
        return path, None
    folder = TemporaryDirectory(prefix="identity-assets-")
    stand_in = Path(folder.name, "file")
    if is_zipped_parquet:
        with gzip.open(path) as unzipped, stand_in.open("wb") as file:
            shutil.copyfileobj(unzipped, file)
    else:
        stand_in.symlink_to(name)
    return stand_in, folder


def _is_gzip(path: Path) -> bool:
    try:
        with gzip.open(path) as unzipped:
            return bool(unzipped.read(1))
    except gzip.BadGzipFile:
        return False


def _attempts(
    connection: duckdb.DuckDBPyConnection, path: Path, key: str, json_shapes: Sequence[Mapping[str, str]]
) -> Iterator[tuple[str, Callable[[], Scan]]]:
    yield "parquet", partial(_parquet, connection, path, key)
    for compression in ["gzip", "none"] if path.suffix.lower() == ".gz" else ["none", "gzip"]:
        for shape, layout in product(json_shapes, ["auto", "array"]):
            yield "json", partial(_json, connection, path, compression, shape, layout)
        for encoding in ["utf-8", "utf-16"]:
            yield "csv", partial(_csv, connection, path, compression, encoding, key)


def _parquet(connection: duckdb.DuckDBPyConnection, path: Path, key: str) -> Scan:
    found = _try(connection, "parquet", f"read_parquet({_file(path)})", rows=0)
    if key not in found.columns and f"{key}=" in str(path.absolute().parent).lower():
        # pandas and Spark move the column that they partition by into the folder's name.
        return _try(connection, "parquet", f"read_parquet({_file(path, hive=True)})", rows=0)
    return found


def _json(
    connection: duckdb.DuckDBPyConnection, path: Path, compression: str, shape: Mapping[str, str], layout: str
) -> Scan:
    columns = ", ".join(f"{quote(name)}: {quote(type_name)}" for name, type_name in shape.items())
    found = _try(
        connection,
        "json",
        f"read_json({_file(path)}, compression = '{compression}', format = '{layout}', columns = {{{columns}}}, "
        f"case_insensitive_keys = true, maximum_object_size = {MAX_JSON_ROW_BYTES})",
    )
    # DuckDB takes an array that stops at a comma for a whole one.
    if _ending(path, compression).endswith((b",", b"[")):
        raise EOFError("it is cut off")
    return found


def _csv(connection: duckdb.DuckDBPyConnection, path: Path, compression: str, encoding: str, key: str) -> Scan:
    """Sniff only the header, then read strictly: a lenient reader would drop or shift a damaged row."""
    fixed = (
        f"{_file(path)}, compression = '{compression}', encoding = '{encoding}', "
        "header = true, quote = '\"', escape = '\"', comment = ''"
    )
    ((delimiter, skip, columns),) = connection.execute(
        "SELECT Delimiter, SkipRows, Columns "
        f"FROM sniff_csv({fixed}, all_varchar = true, ignore_errors = true, strict_mode = false)"
    ).fetchall()
    names = ["_".join(column["name"].lower().split()) for column in columns]
    if len(names) == 1 and key in names[0] and key != names[0]:
        raise _NoKeyError(_UNSPLIT)
    if key not in names:
        raise _NoKeyError(f"its first line must name the columns, and has no {key}: {', '.join(names)[:200]}")
    text_columns = ", ".join(f"{quote(name)}: 'VARCHAR'" for name in names)
    found = _try(
        connection,
        "csv",
        f"read_csv({fixed}, auto_detect = false, delim = {quote(delimiter)}, skip = {skip}, "
        f"columns = {{{text_columns}}}, nullstr = ['', 'NULL', '\\N'])",
    )
    _ending(path, compression)
    return found


def _file(path: Path, *, hive: bool = False) -> str:
    return f"{quote(glob.escape(str(path.absolute())))}, hive_partitioning = {hive}"


def _try(connection: duckdb.DuckDBPyConnection, format_name: str, sql: str, rows: int = 1) -> Scan:
    """One row of text proves the shape; Parquet's footer is proof enough."""
    result = connection.execute(f"FROM {sql} LIMIT {rows}")
    columns = {column[0].lower(): column[1] for column in result.description}
    result.fetchall()
    return Scan(format_name, sql, columns)


def _ending(path: Path, compression: str) -> bytes:
    """The last bytes that are not blank. Unzipping to them also tests the checksum, which DuckDB does not."""
    ending = b""
    with gzip.open(path) if compression == "gzip" else path.open("rb") as file:
        if compression == "none":
            file.seek(max(0, path.stat().st_size - 2**16))
        while chunk := file.read(2**20):
            ending = chunk.rstrip() or ending
    return ending
