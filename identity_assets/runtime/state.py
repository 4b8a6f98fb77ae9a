"""The warehouse's record of itself, from which each step works out what remains to do.

Each time a table is written it takes the next revision, and says what changed. It is current when it was
written after its inputs, with today's fingerprint.
"""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, PlainSerializer

from identity_assets.days import decode_days, encode_days
from identity_assets.warehouse.engine import CONFLICT, Engine
from identity_assets.warehouse.sql import literal

FORMAT_VERSION = 2
HEADER = "_warehouse"

Days = Annotated[
    list[date],
    BeforeValidator(lambda days: decode_days(days) if isinstance(days, str) else days),
    PlainSerializer(encode_days),
]


class Build(BaseModel):
    """A table's latest write."""

    revision: int
    logged_after: int  # What changed up to this revision is not in the log, so an older follower must rebuild.
    fingerprint: str
    is_view: bool = False


class Change(BaseModel):
    """What one revision changed. The days, and each kind of key, are ways of saying the same thing."""

    table: str
    revision: int
    days: Days | None = None
    keys: dict[str, list[int]] = {}  # For each kind of key, the batches of the change log that hold the IDs.


class State(BaseModel):
    revision: int = 0
    days: Days = []  # All that are loaded.
    builds: dict[str, Build] = {}
    begun: list[str] = []  # Tables whose first build has yet to commit. Any rows in them are from one that failed.
    changes: list[Change] = []  # Those that some table has yet to follow.
    settings: dict[str, str] = {}  # A hash of each, since settings can name people.
    notes: dict[str, str] = {}  # Whatever a model needs to remember.
    migrations_left: int = 0

    @property
    def is_new(self) -> bool:
        return not self.revision

    def drop_changes(self, changes: Iterable[Change]) -> None:
        """Take them out of the log. A follower that has not seen them must then rebuild."""
        for change in list(changes):
            build = self.builds[change.table]
            build.logged_after = max(build.logged_after, change.revision)
            self.changes.remove(change)

    def has(self, table: str) -> bool:
        """Whether the table can be read. One from an older format, or half replaced, has no fingerprint."""
        return table in self.builds and bool(self.builds[table].fingerprint)


def initialize(engine: Engine) -> None:
    # One statement, so that two first runs cannot add a row each.
    engine.define(
        f"CREATE TABLE IF NOT EXISTS {engine.name(HEADER)} AS "
        f"SELECT {FORMAT_VERSION} AS format_version, 0 AS revision, '{{}}' AS state"
    )


def read(engine: Engine) -> State:
    return State.model_validate_json(engine.read(HEADER)[0]["state"]) if engine.columns(HEADER) else State()


def commit(engine: Engine, state: State, after: int, first: Sequence[str] = ()) -> None:
    """Commit the open transaction as `state`, provided that the stored revision is still `after`."""
    claim = (
        f"UPDATE {engine.name(HEADER)} SET format_version = {FORMAT_VERSION}, "
        f"revision = IF(revision = {after}, {state.revision}, ERROR({literal(CONFLICT)})), "
        f"state = {literal(state.model_dump_json())} WHERE TRUE"
    )
    engine.commit([claim, *first])


def advance(engine: Engine, state: State) -> None:
    """Commit the open transaction as the next revision."""
    state.revision += 1
    commit(engine, state, state.revision - 1)
