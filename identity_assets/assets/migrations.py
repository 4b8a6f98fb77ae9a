"""From format 1 to format 2. The raw events are carried over, and all else is derived from them again."""

import hashlib
import json
import time
from functools import partial

from identity_assets.assets.core.events import RAW, param_column
from identity_assets.errors import IdentityError
from identity_assets.export.shards import SHARDS, loaded_days
from identity_assets.privacy.tables import FORGOTTEN, KEPT, UNCLEARED, Kind
from identity_assets.runtime import migrations
from identity_assets.runtime.changes import CHANGES
from identity_assets.runtime.schema import add_missing
from identity_assets.runtime.state import Build, State
from identity_assets.settings import Settings
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.sql import on_days

# Any other column of format 1's raw events holds a carried parameter.
_FORMAT_1_COLUMNS = RAW.names[: RAW.names.index("batch_event_index") + 1]
_NEW_MARTS = ("visits", "conversions", "touchpoints", "attribution", "markov_attribution")


def open_state(warehouse: Warehouse) -> State:
    """The warehouse's state. A writer first migrates one of an older format."""
    steps = [_rename_parameters, _drop_internal_tables, _name_the_property, _give_hashes_a_kind, _drop_is_named]
    return migrations.open_state(warehouse, partial(_convert, warehouse), steps)


def _convert(warehouse: Warehouse, text: str) -> State:
    old, settings = json.loads(text), warehouse.settings
    # Now, while the older release can still open the warehouse. Without marts, the names may never be needed.
    if "sessions" in old.get("builds", {}) and (taken := [n for n in _NEW_MARTS if warehouse.engine.columns(n)]):
        raise IdentityError(
            f"This release needs the names of your tables: {', '.join(taken)}. Rename them, then run again. "
            "The warehouse was left as it was."
        )
    notes = {"is_demo": old.get("is_demo")}
    return State(
        revision=old.get("revision", 0),
        builds={name: Build(revision=0, logged_after=0, fingerprint="") for name in old.get("builds", {})},
        settings=settings.hashes() if _was_built_with(settings, old.get("builds", {})) else {},
        notes={name: str(value) for name, value in notes.items() if value is not None},
    )


def _was_built_with(settings: Settings, builds: dict[str, dict[str, object]]) -> bool:
    """`forget` must know, as other settings could make it erase the wrong events."""
    shaped_by: dict[str, list[object]] = {
        "identity_mapping": [settings.strategy, settings.blocked_user_ids, settings.excluded_devices],
        "sessions": [settings.link_params],
        "identity_resolved": [settings.crm is not None],
    }
    return all(
        builds[name]["fingerprint"] == hashlib.sha256(repr(["1", *values]).encode()).hexdigest()[:16]
        for name, values in shaped_by.items()
        if name in builds
    )


def _rename_parameters(warehouse: Warehouse, state: State) -> None:
    """Those whose names now mean something else."""
    engine = warehouse.engine
    for name in engine.columns(RAW.name):
        if name not in _FORMAT_1_COLUMNS and param_column(name) != name:
            engine.alter(f"ALTER TABLE {engine.name(RAW.name)} RENAME COLUMN `{name}` TO `{param_column(name)}`")


def _drop_internal_tables(warehouse: Warehouse, state: State) -> None:
    engine = warehouse.engine
    for name in ("_activity", "_device_days", "_sign_ins", CHANGES.name):
        engine.alter(f"DROP TABLE IF EXISTS {engine.name(name)}")
    engine.create(CHANGES)


def _name_the_property(warehouse: Warehouse, state: State) -> None:
    engine = warehouse.engine
    if RAW.name in state.builds:
        add_missing(engine, RAW)
        add_missing(engine, SHARDS)
        state.days = loaded_days(engine)
        engine.write(f"UPDATE {engine.name(RAW.name)} SET property = 'main' WHERE {on_days(state.days)}")
        # Their counts and streams stay unknown. Until such a day is loaded again, its stored events give both.
        engine.write(f"UPDATE {engine.name(SHARDS.name)} SET property = 'main' WHERE TRUE")


def _give_hashes_a_kind(warehouse: Warehouse, state: State) -> None:
    """Format 1 took a named ID for both a user and a device, and let a wrong clock move the moment."""
    engine, now = warehouse.engine, time.time_ns() // 1000
    for table in KEPT:
        add_missing(engine, table)
    if old := engine.read(FORGOTTEN.name):
        rows = [
            (row["id_hash"], kind, min(row["forgotten_at"], now))
            for row in old
            for kind in ([Kind.USER, Kind.DEVICE] if row["is_named"] else [Kind.THEIR_DEVICE])
        ]
        engine.delete(FORGOTTEN, "TRUE")
        engine.insert(FORGOTTEN, rows)
        state.notes[UNCLEARED] = "0"  # It also left their bytes in a DuckDB file.


def _drop_is_named(warehouse: Warehouse, state: State) -> None:
    warehouse.engine.alter(f"ALTER TABLE {warehouse.engine.name(FORGOTTEN.name)} DROP COLUMN IF EXISTS is_named")
