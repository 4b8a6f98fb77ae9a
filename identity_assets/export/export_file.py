"""One file of an export: which days it holds, and its events in the declared shape."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from identity_assets.export import coercion, readers
from identity_assets.export.readers import UnreadableFileError
from identity_assets.export.schema import FIELDS, REQUIRED
from identity_assets.warehouse.duckdb import quote

_FIRST_POSSIBLE_DAY = date(2005, 1, 1)
_LAST_POSSIBLE_TIMESTAMP = 10**16  # In the year 2286.


class ExportFile:
    def __init__(self, path: Path, extra_params: Sequence[str]) -> None:
        self.path = path
        with cursor() as connection:
            self._scan = readers.scan(connection, path, "event_date", coercion.json_shapes(extra_params))
        required = [*REQUIRED, "ga_session_id"] if self._is_flat_csv else REQUIRED
        if missing := [name for name in required if name not in self._scan.columns]:
            raise self._lacks(*missing)
        self._projection = coercion.projection(self._scan, extra_params)
        self._spellings = self._survey()
        self.days = sorted(set(self._spellings.values())) or self._days_when_empty()

    @property
    def _is_flat_csv(self) -> bool:
        return self._scan.format == "csv" and "event_params" not in self._scan.columns

    def select(self, days: Sequence[date]) -> str:
        """The events of these days, in DuckDB's dialect."""
        # Matching the few spellings that the survey met is quicker than parsing every row's date.
        whens = "".join(f"WHEN {quote(text)} THEN DATE '{d}' " for text, d in self._spellings.items() if d in days)
        day = f"CASE CAST(event_date AS VARCHAR) {whens}END" if whens else "NULL::DATE"
        return f"SELECT {day} AS event_date, {self._projection} FROM {self._scan.sql} WHERE {day} IS NOT NULL"

    def verify(self) -> None:
        """Read every value, and refuse the file if one cannot be read."""
        self._fetch(f"SELECT max(hash(COLUMNS(*))) FROM ({self.select(self.days)})")

    def _survey(self) -> dict[str, date]:
        """Each way in which `event_date` is written, with its day."""
        timestamp = coercion.field_value(self._scan, FIELDS[0])
        # Spreadsheets save rows of empty cells.
        is_row = "trim(concat(*COLUMNS(*))) != ''" if self._scan.format == "csv" else "true"
        # JSON has no header, so only its values show which columns it has.
        is_json = self._scan.format == "json"
        groups = self._fetch(
            f"SELECT CAST(event_date AS VARCHAR), {coercion.event_date(self._scan)}, * EXCLUDE (event_date) FROM ("
            f"SELECT event_date, count(*) - count(moment), min(moment), max(moment), count(name), count(device) FROM ("
            f"SELECT event_date, {timestamp} AS moment, "
            f"{'event_name' if is_json else 1} AS name, {'user_pseudo_id' if is_json else 1} AS device "
            f"FROM {self._scan.sql} WHERE {is_row}) GROUP BY event_date)"
        )
        spellings = [_Spelling(*group) for group in groups]
        for spelling in spellings:
            if problem := spelling.problem():
                raise UnreadableFileError(self.path, problem)
        days = {spelling.text: spelling.day for spelling in spellings if spelling.text and spelling.day}
        if days and not any(spelling.names for spelling in spellings):
            raise self._lacks("event_name")
        if days and not any(spelling.devices for spelling in spellings) and self._has_sessions():
            raise self._lacks("user_pseudo_id")
        return days

    def _has_sessions(self) -> bool:
        """Events without consent have no device, but then they have no session either."""
        is_session = "p.key = 'ga_session_id' AND coalesce(p.value.string_value, p.value.int_value::VARCHAR) != ''"
        events = f"SELECT {self._projection} FROM {self._scan.sql}"
        return bool(self._fetch(f"FROM (SELECT unnest(event_params) AS p FROM ({events})) WHERE {is_session} LIMIT 1"))

    def _lacks(self, *columns: str) -> UnreadableFileError:
        return UnreadableFileError(self.path, f"it is not a GA4 event export: it lacks {', '.join(columns)}")

    def _days_when_empty(self) -> list[date]:
        # A header proves that the writer meant it; JSON without rows may be a failed download.
        if self._scan.format == "json":
            raise UnreadableFileError(self.path, "it holds no events")
        return [day] if (day := date_in_name(self.path)) else []

    def _fetch(self, sql: str) -> list[tuple[Any, ...]]:
        try:
            with cursor() as connection:
                return connection.execute(sql).fetchall()
        except readers.READ_ERRORS as error:
            raise UnreadableFileError(self.path, error) from None


class _Spelling(NamedTuple):
    """The rows of a file that write `event_date` in one way."""

    text: str | None
    day: date | None
    undated: int
    earliest: int
    latest: int
    names: int
    devices: int

    def problem(self) -> str | None:
        if self.text is None:
            return "it is not a GA4 event export, or is damaged: some rows have no event_date"
        if not (isinstance(self.day, date) and _FIRST_POSSIBLE_DAY <= self.day <= date.today() + timedelta(366)):
            return f"event_date {self.text[:60]!r} is not a possible date; write dates as YYYYMMDD or YYYY-MM-DD"
        if self.undated:
            return f"event_timestamp is missing from {self.undated} of its rows"
        for timestamp in (self.earliest, self.latest):
            for unit, per_second in [("seconds", 1), ("milliseconds", 10**3), ("nanoseconds", 10**9)]:
                if abs(timestamp / per_second / 86_400 - (self.day - date(1970, 1, 1)).days) < 7:
                    return f"event_timestamp {timestamp} is in {unit}; save it in microseconds, as GA4 exports it"
            if not 0 <= timestamp < _LAST_POSSIBLE_TIMESTAMP:
                return f"event_timestamp {timestamp} is not a possible time"
        return None


@lru_cache(maxsize=2**14)
def open_file(path: Path, version: str, extra_params: tuple[str, ...]) -> ExportFile:
    """Each version of a file is surveyed once."""
    return ExportFile(path, extra_params)


def version(path: Path) -> str:
    try:
        status = path.stat()
    except OSError as error:
        raise UnreadableFileError(path, error.strerror) from None
    # Copying tools can keep the size and the modification time, but not the change time.
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def date_in_name(path: Path) -> date | None:
    if match := re.fullmatch(r"events_(?:intraday_|fresh_)?(20\d{6})\D*(?:\d{12}\D*)?", path.name.lower()):
        with suppress(ValueError):
            return date.fromisoformat(match[1])
    return None


def cursor() -> duckdb.DuckDBPyConnection:
    """A connection outside the warehouse, where a failed attempt spoils no transaction."""
    return _database().cursor().execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")


@cache
def _database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"enable_external_file_cache": False, "autoinstall_known_extensions": False})
