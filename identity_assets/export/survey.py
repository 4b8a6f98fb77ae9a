"""A first pass over files: whether they are an export, and which days they hold."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date, timedelta
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from identity_assets.export import values
from identity_assets.export.export_file import ExportFile, date_in_name, version
from identity_assets.export.layout import Layout, json_columns
from identity_assets.export.readers import FILE_COLUMN, EmptyFileError, File, fetch
from identity_assets.export.schema import REQUIRED, Wanted
from identity_assets.export.unreadable import UnreadableFileError
from identity_assets.settings import Settings
from identity_assets.warehouse.duckdb import identifier

_FIRST_POSSIBLE_DAY = date(2005, 1, 1)
_LAST_POSSIBLE_TIMESTAMP = 10**16  # In the year 2286.
_COMMON_PARAMS = "('ga_session_id', 'page_location', 'firebase_event_origin')"

# As in events-000000000001, part-00001 and events_20260101-1, but no part of a date.
_PART_NUMBER = re.compile(r"0{6}\d{6}(?!\d)|(?<!\d)00\d+|(?:(?<=\d{8}[-_])|(?<=part[-_]))\d{1,3}(?!\d)")

_layout = cache(Layout)
_surveyed: dict[Path, tuple[tuple[str, Wanted], ExportFile]] = {}


def survey(paths: Sequence[Path], settings: Settings) -> dict[Path, ExportFile]:
    """Each version of a file is surveyed once. Empty parts are left out."""
    wanted = Wanted.under(settings)
    stamps = {path: (version(path), wanted) for path in paths}
    found = {path: _surveyed[path][1] for path in paths if _surveyed.get(path, [None])[0] == stamps[path]}
    alike = defaultdict(list)
    with ThreadPoolExecutor(4) as pool:
        for file in pool.map(partial(_open, wanted=wanted), [path for path in paths if path not in found]):
            if file:
                alike[file.reader, bool(file.json_keys)].append(file)
    for (reader, are_keys_known), files in alike.items():
        if are_keys_known:
            reader = reader.only(set(REQUIRED).union(*(file.json_keys for file in files)))
        for exported in _examine(_layout(reader, wanted), files):
            found[path := exported.file.path] = exported
            _surveyed[path] = stamps[path], exported
    return found


def _file(path: Path, wanted: Wanted) -> File:
    return File(path, ["event_date", "user_pseudo_id"], partial(json_columns, wanted))


def _open(path: Path, wanted: Wanted) -> File | None:
    try:
        file = _file(path, wanted)
    except EmptyFileError:
        # An extract may end with an empty part. Any other empty file may be a failed download.
        if any(_has_rows(part, wanted) for part in _other_parts(path)):
            return None
        raise
    file.check_ending()
    return file


def _other_parts(path: Path) -> list[Path]:
    series = _PART_NUMBER.split(path.name)
    return [p for p in path.parent.iterdir() if p != path and p.is_file() and _PART_NUMBER.split(p.name) == series]


def _has_rows(path: Path, wanted: Wanted) -> bool:
    with suppress(EmptyFileError):
        file = _file(path, wanted)
        return bool(fetch([file], lambda files: f"SELECT 1 FROM {file.reader.sql(files)} LIMIT 1"))
    return False


def _examine(layout: Layout, files: Sequence[File]) -> Iterator[ExportFile]:
    missing = [name for name in REQUIRED if name not in layout.columns]
    if missing:
        raise _lacks(files[0], *missing)
    tallies = defaultdict(list)
    for name, *tally in fetch(files, partial(_tally, layout.brief)):
        tallies[name].append(_Tally(*tally))
    for file in files:
        yield _judge(layout, file, tallies[str(file.readable)])


def _tally(layout: Layout, files: Sequence[File]) -> str:
    # Spreadsheets save rows of empty cells.
    cells = ", ".join(map(identifier, layout.columns))
    is_row = f"trim(concat({cells})) != ''" if layout.reader.format == "csv" else "true"
    # JSON has no header, so only its values show which columns it has.
    name, device = ("event_name", "user_pseudo_id") if layout.reader.format == "json" else ("1", "1")
    keys = [f"{key} IN {_COMMON_PARAMS}" for key in layout.unnested_keys.values()]
    return f"""
    SELECT {FILE_COLUMN}, CAST(event_date AS VARCHAR), {values.day("event_date", layout.columns["event_date"])},
        stream, count(*), count(moment), min(moment), max(moment), count(name), count(device), bool_or(is_param)
    FROM (
        SELECT {FILE_COLUMN}, event_date, {layout.value("stream_id")} AS stream,
            {layout.value("event_timestamp")} AS moment, {name} AS name, {device} AS device,
            {" OR ".join(keys) or "false"} AS is_param
        FROM {layout.rows(files)} WHERE {is_row}
    )
    GROUP BY {FILE_COLUMN}, event_date, stream"""


class _Tally(NamedTuple):
    """The rows of a file that write `event_date` in one way, and share a stream."""

    text: str
    day: date
    stream: str | None
    rows: int
    timed: int
    earliest: int
    latest: int
    names: int
    devices: int
    is_row_per_param: bool | None

    def problem(self) -> str | None:
        if self.text is None:
            return "it is not a GA4 event export, or is damaged: some rows have no event_date"
        if not (isinstance(self.day, date) and _FIRST_POSSIBLE_DAY <= self.day <= date.today() + timedelta(366)):
            return f"event_date {self.text[:60]!r} is not a possible date; write dates as YYYYMMDD or YYYY-MM-DD"
        if self.timed < self.rows:
            return f"event_timestamp is missing from {self.rows - self.timed} of its rows"
        for timestamp in (self.earliest, self.latest):
            for unit, per_second in [("seconds", 1), ("milliseconds", 10**3), ("nanoseconds", 10**9)]:
                if abs(timestamp / per_second / 86_400 - (self.day - date(1970, 1, 1)).days) < 7:
                    return f"event_timestamp {timestamp} is in {unit}; save it in microseconds, as GA4 exports it"
            if not 0 <= timestamp < _LAST_POSSIBLE_TIMESTAMP:
                return f"event_timestamp {timestamp} is not a possible time"
        return None


def _judge(layout: Layout, file: File, tallies: Sequence[_Tally]) -> ExportFile:
    if any(tally.is_row_per_param for tally in tallies):
        why = "it has one row for each parameter, so events would count many times; export it without UNNEST"
        raise UnreadableFileError(file.path, why)
    if layout.reader.format == "csv" and not layout.has_key("event_params", "ga_session_id"):
        raise _lacks(file, "ga_session_id")
    if tallies and not any(tally.text for tally in tallies):
        raise _lacks(file, "event_date")
    for tally in tallies:
        if problem := tally.problem():
            raise UnreadableFileError(file.path, problem)
    if tallies and not any(tally.names for tally in tallies):
        raise _lacks(file, "event_name")
    if tallies and not any(tally.devices for tally in tallies) and _has_sessions(layout, file):
        raise _lacks(file, "user_pseudo_id")

    contents: dict[date, tuple[int, frozenset[str]]] = {}
    for tally in tallies:
        rows, streams = contents.get(tally.day, (0, frozenset()))
        contents[tally.day] = rows + tally.rows, streams if tally.stream is None else streams | {tally.stream}
    # A header proves that the writer meant it.
    if not tallies and (day := date_in_name(file.path)):
        contents[day] = 0, frozenset()
    return ExportFile(file, layout, {tally.text: tally.day for tally in tallies}, dict(sorted(contents.items())))


def _has_sessions(layout: Layout, file: File) -> bool:
    """Events without consent have no device, but then they have no session either."""
    is_session = "p.key = 'ga_session_id' AND coalesce(p.value.string_value, p.value.int_value::VARCHAR) != ''"
    params = f"SELECT unnest({layout.value('event_params')}) AS p FROM {layout.rows([file])}"
    return bool(fetch([file], lambda _: f"FROM ({params}) WHERE {is_session} LIMIT 1"))


def _lacks(file: File, *columns: str) -> UnreadableFileError:
    # Given no columns, DuckDB finds all of a JSON file's.
    reader = file.reader.only([]) if file.reader.format == "json" else file.reader
    cells = f"UNPIVOT (SELECT COLUMNS(*)::VARCHAR FROM {reader.sql([file])} LIMIT 1) ON COLUMNS(*)"
    with suppress(UnreadableFileError):
        for name, _ in fetch([file], lambda _: rf"FROM ({cells}) WHERE lower(value) ~ '(?s).*event_timestamp\W*:.*'"):
            why = f"its events are wrapped in the column {name}; save each field of an event as a column"
            return UnreadableFileError(file.path, why)
    return UnreadableFileError(file.path, f"it is not a GA4 event export: it lacks {', '.join(columns)}")
