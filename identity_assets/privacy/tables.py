"""What the warehouse keeps in order to forget. Every ID in it is a SHA-256."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum

from identity_assets.warehouse.engine import Engine
from identity_assets.warehouse.table import Column, Table, Type

ALWAYS = 2**62  # A moment after every event.

# Notes in the warehouse's state.
TRACED_UNDER = "traced_under"  # A hash of the settings under which the traces are complete.
UNCLEARED = "uncleared"  # The revision after which events were erased, while other tables or the file may hold them.
SCRUBBED = "scrubbed"  # The same revision, if all that can be done is done until stale tables are derived again.


class Kind(StrEnum):
    USER = "user"
    DEVICE = "device"
    UNSEEN = "unseen"  # Matched nothing. It counts as a user, and as a device unless someone signs in with it.
    THEIR_DEVICE = "their_device"  # Format 1 kept a user's devices in place of the evidence for them.


@dataclass(frozen=True)
class Subject:
    """Someone who asked to be forgotten: a row of `_forgotten`."""

    id_hash: str
    kind: str
    forgotten_at: int

    @property
    def is_user(self) -> bool:
        return self.kind in (Kind.USER, Kind.UNSEEN)


def hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


FORGOTTEN = Table(
    "_forgotten",
    [
        Column("id_hash", Type.STRING, "An ID that was given to `forget`."),
        Column("kind", Type.STRING, "What it is the ID of."),
        Column("forgotten_at", Type.INT, "The moment of the request, in microseconds since 1970."),
    ],
)

# Erased events are the proof of which devices, sessions and link values are a person's, so their traces stay.
# Those of stored events that share a watched ID are here too, so that a load need not read history.
TRACES = Table(
    "_forgotten_traces",
    [
        Column("property", Type.STRING, "NULL for a row of the CRM."),
        Column("event_date", Type.DATE, "NULL, like the times, for a forgotten user's sign-ins."),
        Column("device_hash", Type.STRING),
        Column("session_hash", Type.STRING, "Of the property, the device and `ga_session_id`."),
        Column("user_hash", Type.STRING),
        Column("link_hashes", Type.STRING, "Of each `name=value`, with a comma after each."),
        Column("first_at", Type.INT),
        Column("last_at", Type.INT),
        Column("is_removed", Type.BOOL),
    ],
)

WATCHED = Table(
    "_forgotten_watch",
    [
        Column("id_hash", Type.STRING, "A user, device or link value that bears on an erasure."),
        Column("is_common", Type.BOOL, "A value of too many visitors to link any. It is not traced."),
    ],
)

KEPT = [FORGOTTEN, TRACES, WATCHED]


def forgotten(engine: Engine) -> list[Subject]:
    return [Subject(**row) for row in engine.read(FORGOTTEN.name)]


def watch_list(engine: Engine) -> tuple[set[str], set[str]]:
    """The IDs that are traced, and the values that are too common to be."""
    rows = engine.query(f"SELECT * FROM {engine.ref(WATCHED.name)}")
    common = {row["id_hash"] for row in rows if row["is_common"]}
    return {row["id_hash"] for row in rows} - common, common
