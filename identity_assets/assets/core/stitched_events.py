from pathlib import Path
from typing import Any

from identity_assets.assets.checks import no_rows
from identity_assets.assets.core.events import RAW, STITCHED, with_params
from identity_assets.assets.core.identity_mapping import IDENTITY_TABLES
from identity_assets.assets.core.keys import DEVICE
from identity_assets.assets.core.raw_ga4_events import raw_ga4_events
from identity_assets.assets.model import Model
from identity_assets.runtime.checks import Check
from identity_assets.runtime.kinds import ByDay, Repair, View
from identity_assets.settings import Settings
from identity_assets.warehouse.table import Column, Table, Type

HERE = Path(__file__).parent
SQL = HERE / "stitched_events.sql"
REPAIR = Repair(DEVICE, HERE / "stale_events.sql")

_TALLIES = "{% set tallies %}{% include 'core/stitched_tallies.sql' %}{% endset %}{{ once(tallies) }}"

device_days = Model(
    Table(
        "_device_days",
        [
            *RAW.pick("event_date", "user_pseudo_id", "ga_session_id"),
            Column("device_hash", Type.INT, "A third of the bytes to scan. A collision only repairs more."),
            Column("event_count", Type.INT),
        ],
        partition_by="event_date",
    ),
    "The days and sessions in which each device has events.",
    ByDay(HERE / "device_days.sql"),
    follows=raw_ga4_events,
)


def _not_null(column: str, wherever: str) -> Check:
    return no_rows(
        f"{column}_not_null",
        f"`{column}` is not NULL wherever {wherever}.",
        f"SELECT SUM(lack_{column}) AS n FROM {_TALLIES} HAVING SUM(lack_{column}) > 0",
        f"{{n:,}} rows without {column}",
    )


def _as_set(settings: Settings) -> dict[str, Any]:
    kind = View if settings.stitched_as == "view" else ByDay
    return {"table": with_params(STITCHED, settings), "kind": kind(SQL, REPAIR)}


stitched_events = Model(
    STITCHED,
    "Each raw event, with the person it belongs to. A table whose older events are repaired when identity "
    "changes, or a view.",
    ByDay(SQL, REPAIR),
    checks=[
        _not_null("resolved_user_id", "the event has a device or a valid `user_id`"),
        _not_null("session_id", "the event has an identity and a `ga_session_id`"),
        no_rows(
            "row_count_matches_raw",
            "Each day has as many rows as in `raw_ga4_events`.",
            """SELECT event_date, COALESCE(raw.events, 0) AS raw_events, COALESCE(ours.events, 0) AS stitched
            FROM (
              SELECT event_date, COUNT(*) AS events FROM {{ ref('raw_ga4_events') }}
              WHERE {{ on_days(days) }} GROUP BY event_date
            ) AS raw
            FULL JOIN """
            + _TALLIES
            + " AS ours USING (event_date) WHERE raw.events IS DISTINCT FROM ours.events ORDER BY event_date",
            "{stitched:,} rows for {raw_events:,} raw events on {event_date}",
        ),
    ],
    follows=raw_ga4_events,
    also_reads=IDENTITY_TABLES,
    parts=[device_days],
    figures=f"SELECT event_date, events, events_identified, events_backstitched FROM {_TALLIES}",
    varies=_as_set,
)
