"""A table that the user keeps in a CSV, Parquet or Avro file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from identity_assets.export.readers import File, cursor
from identity_assets.export.unreadable import UnreadableFileError, blaming
from identity_assets.warehouse.duckdb import identifier

if TYPE_CHECKING:
    import pyarrow as pa


def read_table(path: Path, *keys: str, typed: bool = False) -> "pa.Table":
    """Every column, named in lower case with `_` for spaces. It must have one of the columns `keys`.

    Values are text, unless they are `typed` and the format has types.
    """
    file = File(path, keys)
    if file.reader.format == "csv":  # A line written by hand may stop early, and so may a report's total.
        file.reader = replace(file.reader, options=f"{file.reader.options}, null_padding = true, parallel = false")
    values = {"_".join(name.split()): identifier(name) + ("" if typed else "::VARCHAR") for name in file.reader.columns}
    if values.keys().isdisjoint(keys):
        raise UnreadableFileError(path, f"it needs a column {' or '.join(keys)}, and has {', '.join(values)[:200]}")
    return read_values(file, values)


def read_values(file: File, values: Mapping[str, str]) -> "pa.Table":
    """Named expressions over the file's columns, for each row in which one has a value."""
    file.check_ending()
    columns = ", ".join(f"{value} AS {identifier(name)}" for name, value in values.items())
    rows = f"SELECT {columns} FROM {file.reader.sql([file])}"
    with blaming(file.path), cursor() as connection:
        return connection.sql(f"FROM ({rows}) WHERE trim(concat(*COLUMNS(*))) != ''").to_arrow_table()
