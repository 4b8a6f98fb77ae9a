"""What there is to load."""

from datetime import date

from identity_assets.assets.migrations import open_state
from identity_assets.errors import SettingError
from identity_assets.export import inventory as exports
from identity_assets.export import require_sources
from identity_assets.warehouse.connection import Warehouse


def take_inventory(warehouse: Warehouse) -> exports.Inventory:
    require_sources(warehouse.settings)  # First, so that a mistyped source leaves no warehouse behind.
    return exports.take_inventory(warehouse, may_be_gone=not open_state(warehouse).has(exports.EVENTS))


def days_to_load(warehouse: Warehouse, first: date | None, last: date | None) -> list[date]:
    """The named days; or else the window, and every day that is new or changed."""
    settings, inventory = warehouse.settings, take_inventory(warehouse)
    known = {*inventory.present, *inventory.loaded}
    if not known:
        raise SettingError(f"Every shard is from before IDENTITY_START_DATE, {settings.start_date}.")
    if not (first or last):
        # A run needs one day, even if only a changed setting or an interrupted run has left work.
        return sorted(known.intersection(settings.window()) | inventory.changed or {max(known)})
    if days := sorted(day for day in known if (first or date.min) <= day <= (last or date.max)):
        return days
    raise SettingError(f"No shard lies within --from and --to. They go from {min(known)} to {max(known)}.")
