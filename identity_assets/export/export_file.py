"""The files of an export, and their events in the declared shape."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from identity_assets.export.layout import Layout
from identity_assets.export.readers import FILE_COLUMN, File, fetch
from identity_assets.export.unreadable import blaming
from identity_assets.warehouse.duckdb import quote


@dataclass(frozen=True, eq=False)
class ExportFile:
    file: File
    layout: Layout
    spellings: Mapping[str, date]  # Each way in which `event_date` is written, with its day.
    contents: Mapping[date, tuple[int, frozenset[str]]]  # Each day's number of events, and its streams.


Selection = Mapping[ExportFile, Collection[date]]


def select(days_by_file: Selection, *, brief: bool = False) -> str:
    """The events of these days, in DuckDB's dialect, with the file that each is from."""
    wanted = frozenset(day for days in days_by_file.values() for day in days)
    # Each group costs far more than each file, so files go apart only for a day that is wanted of some but not all.
    groups = defaultdict(list)
    for file, days in days_by_file.items():
        left_out = file.contents.keys() - days
        groups[file.layout.brief if brief else file.layout, wanted - left_out, bool(left_out)].append(file)
    selects = []
    for (layout, days, has_other_days), files in groups.items():
        # Matching the few spellings that the survey met is quicker than parsing every row's date.
        spellings = {text: day for file in files for text, day in file.spellings.items() if day in days}
        whens = "".join(f"WHEN {quote(text)} THEN DATE '{day}' " for text, day in spellings.items())
        # Only CSV has blank rows. Parquet would pay for the filter in each file.
        is_filtered = has_other_days or layout.reader.format == "csv"
        other = "NULL" if is_filtered else "error('it changed while it was being read')"
        day_sql = f"CASE CAST(event_date AS VARCHAR) {whens}ELSE {other} END" if whens else "NULL::DATE"
        rows = layout.rows(file.file for file in files)
        where = f"WHERE {day_sql} NOTNULL" if is_filtered or not whens else ""
        selects.append(f"SELECT {FILE_COLUMN}, {day_sql} AS event_date, {layout.projection} FROM {rows} {where}")
    return " UNION ALL ".join(selects)


def verify(days_by_file: Selection) -> None:
    """Read every value, and refuse the first file in which one cannot be read."""
    by_file = {exported.file: exported for exported in days_by_file}

    def every_value(files: Sequence[File]) -> str:
        return f"SELECT max(hash(COLUMNS(*))) FROM ({select({by_file[f]: days_by_file[by_file[f]] for f in files})})"

    fetch(list(by_file), every_value)


def version(path: Path) -> str:
    with blaming(path):
        status = path.stat()
    # Copying tools can keep the size and the modification time, but not the change time.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def date_in_name(path: Path) -> date | None:
    if match := re.fullmatch(r"events_(?:intraday_|fresh_)?(20\d{6})\D*(?:\d{12}\D*)?", path.name.lower()):
        with suppress(ValueError):
            return date.fromisoformat(match[1])
    return None
