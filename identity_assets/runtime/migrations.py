"""Opening a warehouse of any released format."""

from collections.abc import Callable, Sequence

from identity_assets.errors import ForeignTableError, IdentityError, SettingError
from identity_assets.runtime import state
from identity_assets.runtime.state import FORMAT_VERSION, HEADER, State
from identity_assets.warehouse.connection import Warehouse

# Each commits with a count of those left. One that is killed runs again, so its DDL must bear repeating.
Migration = Callable[[Warehouse, State], None]


def open_state(warehouse: Warehouse, convert: Callable[[str], State], migrations: Sequence[Migration]) -> State:
    """The state, once the warehouse is in today's format. `convert` reads an older format's state."""
    engine = warehouse.engine
    if not (columns := engine.columns(HEADER)):
        if not warehouse.may_create:
            raise warehouse.missing
        return State()  # The first step stores it, once it has found that no name is taken.
    if "format_version" not in columns:
        raise ForeignTableError(HEADER)
    (header,) = engine.read(HEADER)
    version = header["format_version"]
    if version > FORMAT_VERSION:
        raise IdentityError(
            f"This warehouse has format version {version}, from a newer identity-assets. "
            f"This one reads up to version {FORMAT_VERSION}: upgrade it."
        )
    is_old = version < FORMAT_VERSION
    current = convert(header["state"]) if is_old else State.model_validate_json(header["state"])
    if not (is_old or current.migrations_left):
        return current
    if not warehouse.may_write:
        raise SettingError("This warehouse is from an older identity-assets. `identity-assets run` upgrades it.")
    warehouse.say(f"Upgrading the warehouse to format version {FORMAT_VERSION}")
    if is_old:
        # The version comes first, so that the older release keeps away from a half-migrated warehouse.
        current.migrations_left = len(migrations)
        state.advance(engine, current)
    for migrate in migrations[-current.migrations_left :]:
        with engine.transaction():
            migrate(warehouse, current)
            current.migrations_left -= 1
            state.advance(engine, current)
    return current
