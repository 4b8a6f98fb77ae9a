"""The warehouse's record of itself, from which each step works out what remains to do.

Every publish takes the next revision. A table is up to date when it was built after its inputs, with
today's settings. `_changes` says which days, devices or people each revision of a table touched.
"""

from pydantic import BaseModel

from identity_assets.errors import IdentityError
from identity_assets.warehouse.engine import Engine
from identity_assets.warehouse.sql import literal
from identity_assets.warehouse.table import Column, Table, Type

FORMAT_VERSION = 1
HEADER = "_warehouse"

CHANGES = Table(
    "_changes",
    [
        Column("table_name", Type.STRING),
        Column("revision", Type.INT),
        Column("event_date", Type.DATE, "NULL in a table that is kept by person."),
        Column("id", Type.STRING, "A device, visitor or customer. NULL for a whole day."),
    ],
)


class Build(BaseModel):
    """A table's latest publish."""

    revision: int
    rebuilt_at: int  # The revision at which all of it was last derived again.
    fingerprint: str
    follows: str | None


class State(BaseModel):
    revision: int = 0
    is_demo: bool | None = None
    screened_under: str = ""  # A hash of the blocked IDs with which forgotten people's events were last removed.
    builds: dict[str, Build] = {}

    def followers(self, table: str) -> list[Build]:
        return [build for build in self.builds.values() if build.follows == table]


def initialize(engine: Engine) -> None:
    engine.create(CHANGES)
    # One statement, so that two first runs cannot add a row each.
    engine.define(
        f"CREATE TABLE IF NOT EXISTS {engine.name(HEADER)} AS "
        f"SELECT {FORMAT_VERSION} AS format_version, 0 AS revision, '{{}}' AS state"
    )


def read(engine: Engine) -> State:
    (header,) = engine.read(HEADER)
    if header["format_version"] > FORMAT_VERSION:
        raise IdentityError(
            f"This warehouse has format version {header['format_version']}, from a newer identity-assets. "
            f"This one reads up to version {FORMAT_VERSION}: upgrade it."
        )
    return State.model_validate_json(header["state"])


def commit(engine: Engine, state: State) -> None:
    """Commit the open transaction as `state`, provided that it directly follows the stored one."""
    header = engine.name(HEADER)
    engine.write(
        f"UPDATE {header} SET revision = {state.revision}, state = {literal(state.model_dump_json())} WHERE TRUE"
    )
    engine.commit(provided=f"(SELECT revision FROM {header}) = {state.revision - 1}")
