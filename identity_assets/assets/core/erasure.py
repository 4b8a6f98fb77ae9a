"""Removing forgotten people's events, and keeping them out of every later load."""

import hashlib
from datetime import date

from identity_assets.assets.core.events import DEVICE_DAYS, RAW, STITCHED
from identity_assets.assets.step import Step
from identity_assets.warehouse.sql import on_days, union
from identity_assets.warehouse.table import Column, Table, Type

FORGOTTEN = Table(
    "_forgotten",
    [
        Column("id_hash", Type.STRING, "SHA-256 of a user or device ID."),
        Column("is_named", Type.BOOL, "The ID was given to `forget`; otherwise it is one of that ID's devices."),
        Column("forgotten_at", Type.INT, "Microseconds since 1970, UTC. A device's later events stay."),
    ],
)

_IMPORTS = "{% import 'macros/erasure.sql' as erasure with context %}{% import 'macros/ids.sql' as ids with context %}"

# A late shard can show a forgotten user on a device that was not known at the time.
_NEW_DEVICES = """
SELECT events.user_pseudo_id, {{ ids.hashed('events.user_pseudo_id') }} AS id_hash, FALSE AS is_named,
  MAX(entry.forgotten_at) AS forgotten_at
FROM (SELECT DISTINCT user_pseudo_id, user_id FROM {{ events }} WHERE user_id IS NOT NULL) AS events
JOIN {{ forgotten }} AS entry ON entry.id_hash = {{ ids.hashed(ids.trimmed('events.user_id')) }}
LEFT JOIN {{ forgotten }} AS known
  ON known.id_hash = {{ ids.hashed('events.user_pseudo_id') }} AND known.forgotten_at >= entry.forgotten_at
WHERE entry.is_named AND events.user_pseudo_id IS NOT NULL AND known.id_hash IS NULL
GROUP BY events.user_pseudo_id
"""


def is_forgotten(step: Step, forgotten: str) -> str:
    return step.sql(_IMPORTS + "{{ erasure.is_forgotten(forgotten) }}", forgotten=forgotten)


def screen(step: Step, arrivals: dict[date, str]) -> dict[date, str]:
    """The relations of events that are about to be loaded, less those of forgotten people."""
    engine = step.engine
    forgotten = engine.name(FORGOTTEN.name)
    # A newly blocked ID makes its events anonymous, and those on a forgotten person's device must go too.
    blocked = hashlib.sha256(repr(step.settings.blocked_user_ids).encode()).hexdigest()
    has_new_rules, step.state.screened_under = step.state.screened_under != blocked, blocked
    if not engine.count(FORGOTTEN.name):
        return arrivals
    found = [
        engine.scratch(step.sql(_IMPORTS + _NEW_DEVICES, events=events, forgotten=forgotten))
        for events in arrivals.values()
    ]
    devices = union(found or [FORGOTTEN.nothing])
    if has_new_rules or engine.query(f"SELECT 1 FROM {devices} LIMIT 1"):
        candidates = "TRUE" if has_new_rules else f"user_pseudo_id IN (SELECT user_pseudo_id FROM {devices})"
        forgotten = erase(step, devices, sorted(set(step.loaded_days) - set(step.days)), candidates)
    keep = f"NOT {is_forgotten(step, forgotten)}"
    return {day: f"(SELECT * FROM {events} WHERE {keep})" for day, events in arrivals.items()}


def with_entries(step: Step, entries: str) -> str:
    """All who are forgotten, once the relation's entries are added."""
    parts = [f"(SELECT {FORGOTTEN.column_list} FROM {r})" for r in (step.engine.name(FORGOTTEN.name), entries)]
    return step.engine.scratch(f"SELECT DISTINCT * FROM {union(parts)}")


def erase(step: Step, entries: str, days: list[date], candidates: str) -> str:
    """Record the entries, and delete their events among the candidates, a filter. Returns all entries."""
    engine, raw = step.engine, step.engine.name(RAW.name)
    forgotten = with_entries(step, entries)
    engine.replace(FORGOTTEN, "TRUE", forgotten)
    is_gone = f"{candidates} AND {is_forgotten(step, forgotten)}"
    gone = engine.scratch(
        f"SELECT DISTINCT event_date, user_pseudo_id AS id FROM {raw} WHERE {on_days(days)} AND {is_gone}"
    )
    touched = [row["event_date"] for row in engine.query(f"SELECT DISTINCT event_date FROM {gone}")]
    step.merge(
        DEVICE_DAYS,
        [f"{on_days(batch)} AND user_pseudo_id IN (SELECT id FROM {gone})" for batch in step.batches(touched)],
        lambda scope: f"SELECT DISTINCT event_date, user_pseudo_id FROM {raw} WHERE {scope} AND NOT ({is_gone})",
    )
    # A repair only corrects stitched rows, so they are deleted here, in the same transaction.
    for table in (RAW, STITCHED):
        if table.name in step.state.builds:
            for batch in step.batches(touched):
                engine.write(f"DELETE FROM {engine.name(table.name)} WHERE {on_days(batch)} AND {is_gone}")
            step.log_ids(table.name, f"SELECT * FROM {gone}")
    return forgotten
