from datetime import date
from pathlib import Path

from identity_assets.assets.checks import no_rows, not_null
from identity_assets.assets.core.events import IDENTITY, RAW, STITCHED, with_params
from identity_assets.assets.core.identity_mapping import identity_mapping
from identity_assets.assets.core.raw_ga4_events import raw_ga4_events
from identity_assets.assets.model import Model
from identity_assets.assets.step import Step
from identity_assets.warehouse.engine import Correction
from identity_assets.warehouse.sql import on_days, union

SQL = Path(__file__).with_suffix(".sql")

# All that decides an event's identity. Reading only these keeps a repair cheap.
_DECIDERS = ["event_date", "user_pseudo_id", "event_timestamp", "user_id", "ga_session_id"]
_IDENTITY = [column.name for column in IDENTITY]
_SAME_EVENT = """stored.event_date = fixed.event_date AND stored.user_pseudo_id = fixed.user_pseudo_id
    AND stored.event_timestamp = fixed.event_timestamp AND stored.user_id IS NOT DISTINCT FROM fixed.user_id
    AND stored.ga_session_id IS NOT DISTINCT FROM fixed.ga_session_id"""


def build(step: Step) -> str:
    """Overwrite whole days, and correct the older events of devices whose identity changed."""
    corrections = [_repair(step, scope) for scope in step.repairs]
    raw = step.engine.ref(RAW.name)
    rows = step.overwrite(
        step.table,
        step.days,
        lambda days: step.sql(SQL, events=f"(SELECT * FROM {raw} WHERE {on_days(days)})"),
    )
    step.pass_on(days=step.days)
    if not corrections:
        return rows
    step.pass_on(f"SELECT event_date, user_pseudo_id AS id FROM {union(corrections)}")
    columns = ", ".join([*_DECIDERS, *_IDENTITY])
    return union([f"(SELECT {columns} FROM {staged})" for staged in [rows, *corrections]])


def _repair(step: Step, scope: str) -> str:
    """Stitch the events in scope again, and write those that come out differently."""
    engine = step.engine
    located = engine.locate(step.table, scope)
    events = engine.scratch(
        f"""SELECT {", ".join(_DECIDERS)}, COUNT(*) AS copies, ANY_VALUE(resolved_user_id) AS was_user,
          ANY_VALUE(is_identified) AS was_identified, ANY_VALUE(is_shared_device) AS was_shared
        FROM {located} GROUP BY {", ".join(_DECIDERS)}"""
    )
    corrections = engine.scratch(
        f"""SELECT * FROM ({step.sql(SQL, events=events)}) WHERE resolved_user_id IS DISTINCT FROM was_user
        OR is_identified != was_identified OR is_shared_device != was_shared"""
    )
    counts = engine.query(f"SELECT event_date, SUM(copies) AS events FROM {corrections} GROUP BY event_date")
    repaired: dict[date, int] = {row["event_date"]: row["events"] for row in counts}
    if repaired:
        engine.update(step.table, located, Correction(corrections, _SAME_EVENT, _IDENTITY, list(repaired)))
    step.repaired |= repaired
    return corrections


stitched_events = Model(
    STITCHED,
    "Each raw event, with the person it belongs to. Days are overwritten whole, and older events of devices "
    "whose identity changed are repaired.",
    build,
    checks=[
        not_null(
            "resolved_user_id",
            "user_pseudo_id IS NOT NULL OR {{ ids.valid() }} IS NOT NULL",
            wherever="the event has a device or a valid `user_id`",
        ),
        not_null(
            "session_id",
            "resolved_user_id IS NOT NULL AND ga_session_id IS NOT NULL",
            wherever="the event has an identity and a `ga_session_id`",
        ),
        no_rows(
            "row_count_matches_raw",
            "Each day has as many rows as in `raw_ga4_events`.",
            """{% set days = on_days(step.days) %}
            SELECT event_date, SUM(IF(is_raw, n, 0)) AS raw, SUM(IF(is_raw, 0, n)) AS stitched FROM (
              SELECT event_date, TRUE AS is_raw, COUNT(*) AS n FROM {{ ref('raw_ga4_events') }}
              WHERE {{ days }} GROUP BY 1
              UNION ALL SELECT event_date, FALSE, COUNT(*) FROM {{ rows }} WHERE {{ days }} GROUP BY 1
            ) GROUP BY event_date HAVING raw != stitched ORDER BY event_date""",
            "{stitched:,} rows for {raw:,} raw events on {event_date}",
        ),
    ],
    follows=identity_mapping,
    also_reads=[raw_ga4_events],
    tables_for=lambda settings: [with_params(STITCHED, settings)],
)
