"""Telling the parts of a day from one day saved twice."""

from collections.abc import Mapping, Sequence
from datetime import date

from identity_assets.errors import IdentityError
from identity_assets.export.export_file import ExportFile
from identity_assets.warehouse.duckdb import DuckDB

# True parts can share a few look-alike events. Twins are equal, or share most events of the hours
# that both cover, as when a day is downloaded again after late events arrived.
_TWINS = """
WITH events AS MATERIALIZED (
    SELECT
        file, event_date, event_timestamp, count(*) AS copies,
        hash(event_timestamp, event_name, nullif(user_pseudo_id, '')) AS event
    FROM ({events})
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
LIMIT 1
"""


def refuse(engine: DuckDB, days_by_file: Mapping[ExportFile, Sequence[date]]) -> None:
    """Raise if two of the files hold the same events."""
    files = list(days_by_file)
    events = " UNION ALL ".join(
        f"SELECT {number} AS file, * FROM ({file.select(days_by_file[file])})" for number, file in enumerate(files)
    )
    for one, other, day in engine.run(_TWINS.format(events=events)).fetchall():
        raise IdentityError(
            f"{files[one].path} and {files[other].path} hold the same events of {day}, which would count "
            "twice.\nNothing was changed. Remove one of them, then run again."
        )
