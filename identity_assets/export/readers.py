"""Opening local files with DuckDB."""

import glob
import gzip
import io
import json
import re
import shutil
import sys
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, cast

import duckdb
from duckdb.sqltypes import DuckDBPyType
from pure_magic_rs import MagicDb

from identity_assets.export.unreadable import READ_ERRORS, UnreadableFileError, blaming
from identity_assets.warehouse.duckdb import quote

# DuckDB reads every row up to this size, and none over twice this size. Between them it depends on
# where the row falls in a buffer, and measuring every row would take another pass over the file.
MAX_JSON_ROW_BYTES = 16 * 2**20

FILE_COLUMN = "_source_file"

_HEAD_BYTES = 2**20
_STRICT = "header = true, quote = '\"', escape = '\"', comment = ''"

# JSON has no header. Given its first row, this says which columns to read, and as what types.
JsonColumns = Callable[[Mapping[str, Any]], Mapping[str, str]]


@dataclass(frozen=True)
class Reader:
    """A way to read files. Those with equal readers are read in one call, which is far quicker than one each."""

    format: str
    options: str
    types: tuple[tuple[str, str], ...]  # Each column's name and type.
    is_padded: bool = False  # CSV with a space after each separator.

    @cached_property
    def columns(self) -> Mapping[str, DuckDBPyType]:
        """By lower-case name."""
        return {name.lower(): parse_type(type_name) for name, type_name in self.types}

    def sql(self, files: Iterable["File"]) -> str:
        paths = ", ".join(_pattern(file.readable) for file in files)
        listed = ", ".join(f"{quote(name)}: {quote(type_name)}" for name, type_name in self.types)
        columns = f", columns = {{{listed}}}" if listed and self.format != "parquet" else ""
        return f"read_{self.format}([{paths}], filename = '{FILE_COLUMN}', {self.options}{columns})"

    def only(self, names: Container[str]) -> "Reader":
        """In a small JSON file, each column costs more than the rows do, even if no query uses it."""
        return replace(self, types=tuple(column for column in self.types if column[0] in names))


class EmptyFileError(UnreadableFileError):
    pass


class File:
    """`keys` are columns of which the file has at least one. They mark a CSV's header."""

    def __init__(self, path: Path, keys: Sequence[str], json_columns: JsonColumns | None = None) -> None:
        self.path = path
        self.readable = path.absolute()  # The file itself or, if DuckDB cannot read that, a temporary one.
        self.json_keys: frozenset[str] = frozenset()  # At any depth. Known only of a small file.
        with blaming(path):
            # In a name that needs escaping, DuckDB takes a backslash for a slash.
            if "\\" in (name := self.readable.as_posix()) and glob.escape(name) != name:
                self._stand_in("link").symlink_to(name)
            self._is_zipped = _format(path.open("rb")).startswith("gzip")
            match _format(self._open()):
                case "Apache Parquet file":
                    self.reader = self._parquet(keys)
                case "Apache Avro, version 1":
                    from identity_assets.export import avro  # Here, so that other users do not wait for it.

                    self._rewrite(avro.to_parquet)
                    self.reader = self._parquet(keys)
                case _:
                    self.reader = self._text(keys, json_columns)

    def check_ending(self) -> None:
        """DuckDB tests no gzip checksum, and takes an array that stops at a comma for a whole one."""
        ending = b""
        with blaming(self.path), self._open() as file:
            if not self._is_zipped:
                file.seek(max(0, self.readable.stat().st_size - 2**16))
            while chunk := file.read(2**20):
                ending = chunk.rstrip() or ending
        if self.reader.format == "json" and ending.endswith((b",", b"[")):
            raise UnreadableFileError(self.path, "it is cut off")

    def _parquet(self, keys: Sequence[str]) -> Reader:
        if self._is_zipped:  # Parquet is read from its end, which a gzip stream does not allow.
            self._rewrite(shutil.copyfileobj)
        reader = self._described("hive_partitioning = false")
        # pandas and Spark move the column that they partition by into the folder's name.
        if any(f"{key}=" in str(self.readable.parent).lower() and key not in reader.columns for key in keys):
            return self._described("hive_partitioning = true")
        return reader

    def _described(self, options: str) -> Reader:
        with cursor() as connection:
            found = connection.execute(f"FROM read_parquet({_pattern(self.readable)}, {options}) LIMIT 0").description
        return Reader("parquet", options, tuple((name, str(type_)) for name, type_, *_ in found))

    def _text(self, keys: Sequence[str], json_columns: JsonColumns | None) -> Reader:
        with self._open() as file:
            head = file.read(_HEAD_BYTES)
        encoding = json.detect_encoding(head)
        text = head.decode(encoding, errors="replace")
        if re.fullmatch(r"\s*(\[\s*\]\s*)?", text) and len(head) < _HEAD_BYTES:
            raise EmptyFileError(self.path, "it is empty")
        has_odd_lines = re.search(r"\n +\r?\n", text) or 0 < text.count("\r\n") < text.count("\n")
        if has_odd_lines or not encoding.startswith("utf-8"):
            self._rewrite(partial(_to_plain_text, encoding))
        options = f"hive_partitioning = false, compression = '{'gzip' if self._is_zipped else 'none'}'"
        if json_columns and (start := re.match(r"\s*(\[\s*)?(?=\{|$)", text)):
            layout = "array" if start[1] else "auto"
            options += (
                f", format = '{layout}', case_insensitive_keys = true, maximum_object_size = {MAX_JSON_ROW_BYTES}"
            )
            if len(head) < _HEAD_BYTES:
                self.json_keys = frozenset(map(sys.intern, re.findall(r'"([^"]+)"\s*:', text.lower())))
            return Reader("json", options, tuple(json_columns(_first_object(text)).items()))
        return self._csv(text, keys, options)

    def _csv(self, text: str, keys: Sequence[str], options: str) -> Reader:
        """Sniff only the header, then read strictly: a lenient reader would drop or shift a damaged row."""
        lines = io.StringIO(text, newline=None).readlines()
        names_a_key = [any(_plain(cell) in keys for cell in re.split(r"[,;\t|]", line)) for line in lines[:100]]
        if not any(names_a_key) and "\0" in text:
            raise UnreadableFileError(self.path, "it is not Parquet, Avro or text; save a spreadsheet as CSV")
        title_lines = names_a_key.index(True) if any(names_a_key) else 0
        delimiter, names = _dialect(header := lines[title_lines])
        options += f", auto_detect = false, {_STRICT}, delim = {quote(delimiter)}, skip = {title_lines}"
        columns = tuple((name, "VARCHAR") for name in names)
        return Reader("csv", f"{options}, nullstr = ['', 'NULL', '\\N']", columns, f"{delimiter} " in header)

    def _open(self) -> IO[bytes]:
        return cast(IO[bytes], gzip.open(self.readable)) if self._is_zipped else self.readable.open("rb")

    def _rewrite(self, write: Callable[[IO[bytes], IO[bytes]], None]) -> None:
        with self._open() as file, self._stand_in("copy").open("wb") as copy:
            write(file, copy)
        self._is_zipped = False

    def _stand_in(self, name: str) -> Path:
        self.readable = Path(self._folder.name, name)
        return self.readable

    @cached_property
    def _folder(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="identity-assets-")


def fetch(files: Sequence[File], query: Callable[[Sequence[File]], str]) -> list[tuple[Any, ...]]:
    """The rows of a query over the files. If it fails, halving them finds the one at fault."""
    if not files:
        return []
    with suppress(*READ_ERRORS) if len(files) > 1 else blaming(files[0].path), cursor() as connection:
        return connection.execute(query(files)).fetchall()
    middle = len(files) // 2
    return fetch(files[:middle], query) + fetch(files[middle:], query)


_magic = cache(MagicDb)


def _format(file: IO[bytes]) -> str:
    """From the signature alone, since the data after it could look like anything."""
    with file:
        return _magic().first_magic_buffer(file.read(4)).message


@cache
def _dialect(header: str) -> tuple[str, list[str]]:
    with TemporaryDirectory() as folder, cursor() as connection:
        Path(folder, "header").write_text(header, encoding="utf-8")
        sniffed = f"sniff_csv({_pattern(Path(folder, 'header'))}, {_STRICT}, all_varchar = true, strict_mode = false)"
        ((delimiter, columns),) = connection.execute(f"SELECT Delimiter, Columns FROM {sniffed}").fetchall()
    return delimiter, [_plain(column["name"]) for column in columns]


def _first_object(text: str) -> dict[str, Any]:
    with suppress(ValueError):  # DuckDB will say what is wrong with it.
        return {key.lower(): value for key, value in json.JSONDecoder().raw_decode(text, text.index("{"))[0].items()}
    return {}


def _plain(name: str) -> str:
    return "_".join(name.lower().replace('"', "").split())


def _to_plain_text(encoding: str, source: IO[bytes], copy: IO[bytes]) -> None:
    """UTF-8, with one kind of line ending and no line of spaces. DuckDB refuses CSV that has either fault."""
    quotes = 0
    for line in io.TextIOWrapper(source, encoding, "surrogateescape", newline=""):
        quotes += line.count('"')
        plain = line if quotes % 2 else "\n" if line.isspace() else line.rstrip("\r\n") + "\n"
        copy.write(plain.encode(errors="surrogateescape"))


def _pattern(path: Path) -> str:
    return quote(glob.escape(str(path)))


@cache
def parse_type(name: str) -> DuckDBPyType:
    with cursor() as connection:
        return connection.sqltype(name)


def cursor() -> duckdb.DuckDBPyConnection:
    """A connection outside the warehouse, where an error spoils no transaction."""
    return _database().cursor().execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")


@cache
def _database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"enable_external_file_cache": False, "autoinstall_known_extensions": False})
