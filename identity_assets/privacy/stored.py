"""Opening the stored raw events to answer a request. The export is not needed."""

from dataclasses import replace

from identity_assets.assets import MODELS
from identity_assets.assets.core.events import RAW
from identity_assets.assets.migrations import open_state
from identity_assets.assets.model import catalog_of
from identity_assets.errors import SettingError
from identity_assets.privacy.erasure import DECIDING_SETTINGS
from identity_assets.runtime.step import Step
from identity_assets.settings import variable
from identity_assets.warehouse.connection import Warehouse


def raw_step(warehouse: Warehouse) -> Step:
    """Under settings other than the warehouse's, the rule could pick the wrong events, so those are refused."""
    settings, state = warehouse.settings, open_state(warehouse)
    if RAW.name not in state.builds:
        raise SettingError(f"{settings.warehouse} has no events yet. Run `identity-assets run`.")
    catalog = catalog_of(MODELS, settings)
    changed = set(settings.changed_since(state.settings))
    without_crm = settings.model_copy(update={"crm": None}).hashes()["crm"]
    if settings.crm and state.settings.get("crm") != without_crm:
        changed.discard("crm")  # Every run reads it afresh, so another file is no different from a newer one.
    if not state.settings or changed & {*DECIDING_SETTINGS, "crm"} or (changed and catalog.redefined(state)):
        names = ", ".join(map(variable, sorted(changed)))
        raise SettingError(
            f"The tables were built with other settings{names and f' ({names})'}. "
            "Use those, or run `identity-assets run` first."
        )
    # After an upgrade the raw events wait to be read again. Until then they count as they are.
    fingerprint = state.builds[RAW.name].fingerprint
    catalog.nodes[RAW.name] = replace(catalog.nodes[RAW.name], fingerprint=lambda: fingerprint)
    return Step(catalog, RAW.name, warehouse, state)
