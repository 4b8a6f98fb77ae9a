"""Telling the parts of a day from one day saved twice."""

from collections.abc import Sequence
from datetime import date

from identity_assets.errors import IdentityError
from identity_assets.export.export_file import Selection, select
from identity_assets.export.readers import FILE_COLUMN
from identity_assets.warehouse.duckdb import DuckDB

# True parts can share a few look-alike events. Duplicates are equal, or share most events of the hours
# that both cover, as when a day is downloaded again after late events arrived.
_DUPLICATES = """
WITH events AS MATERIALIZED (
    SELECT
        {file} AS file, event_date, event_timestamp, count(*) AS copies,
        hash(event_timestamp, event_name, nullif(user_pseudo_id, ''){details}) AS event
    -- In milliseconds, because some tools save no more.
    FROM (SELECT * REPLACE (event_timestamp // 1000 AS event_timestamp) FROM ({events}))
    GROUP BY ALL
),
files AS (
    SELECT file, event_date, min(event_timestamp) AS since, max(event_timestamp) AS until, sum(copies) AS total
    FROM events
    GROUP BY ALL
),
pairs AS (
    SELECT
        a.file AS one, b.file AS other, event_date, count(*) AS shared,
        count(DISTINCT a.event_timestamp) AS moments, sum(a.copies) FILTER (a.copies = b.copies) AS matched
    FROM events AS a JOIN events AS b USING (event_date, event)
    WHERE a.file != b.file
    GROUP BY ALL
)
SELECT one, other, pairs.event_date
FROM pairs
JOIN files AS a ON (a.file, a.event_date) = (one, pairs.event_date)
JOIN files AS b ON (b.file, b.event_date) = (other, pairs.event_date)
WHERE (matched = a.total AND matched = b.total) OR (moments > 1 AND 2 * shared > (
    SELECT count(*) FROM events
    WHERE file = one AND events.event_date = pairs.event_date AND event_timestamp BETWEEN b.since AND b.until
))
ORDER BY ALL
"""

# What else tells look-alike events apart. A copy may have left any of these out.
_DETAILS = [
    "batch_page_id",
    "batch_ordering_id",
    "batch_event_index",
    "[p.value.string_value FOR p IN event_params IF p.key = 'page_location'][1]",
]


def refuse(engine: DuckDB, days_by_file: Selection) -> None:
    """Raise if two of the files hold the same events."""
    files = {str(exported.file.readable): exported for exported in days_by_file}
    for one, other, day in _alike(engine, select(days_by_file, brief=True)):
        # Details are slow to read, so only suspects are asked for them.
        pair = select({files[one]: [day], files[other]: [day]})
        if _alike(engine, pair, _common_details(engine, pair)):
            raise IdentityError(
                f"{files[one].file.path} and {files[other].file.path} hold the same events of {day}, which would "
                "count twice.\nNothing was changed. Remove one of them, then run again."
            )


def _alike(engine: DuckDB, events: str, details: Sequence[str] = ()) -> list[tuple[str, str, date]]:
    sql = _DUPLICATES.format(file=FILE_COLUMN, events=events, details="".join(f", {d}" for d in details))
    return engine.run(sql).fetchall()


def _common_details(engine: DuckDB, pair: str) -> list[str]:
    counts = ", ".join(f"count({detail})" for detail in _DETAILS)
    one, other = engine.run(f"SELECT {counts} FROM ({pair}) GROUP BY {FILE_COLUMN}").fetchall()
    return [detail for detail, *found in zip(_DETAILS, one, other, strict=True) if all(found)]
