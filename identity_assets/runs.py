"""A run from the command line. Dagster takes a second to start, so it is left out where it would add nothing."""

import os
from datetime import date

from identity_assets.assets import MODELS
from identity_assets.assets.migrations import open_state
from identity_assets.assets.model import catalog_of
from identity_assets.errors import SettingError
from identity_assets.pending import days_to_load
from identity_assets.privacy.clearing import clear_after_run
from identity_assets.runtime.catalog import Catalog
from identity_assets.runtime.context import Request
from identity_assets.runtime.outcome import Outcome
from identity_assets.runtime.sequence import Steps
from identity_assets.warehouse.connection import Warehouse


def run(
    warehouse: Warehouse,
    *,
    first: date | None = None,
    last: date | None = None,
    full_refresh: bool = False,
    accept_fewer: bool = False,
    select: str = "*",
) -> Outcome:
    catalog = catalog_of(MODELS, warehouse.settings)
    request = Request(days_to_load(warehouse, first, last), full_refresh, accept_fewer)
    if not _is_recorded() and (assets := _plain_selection(select, catalog)):
        outcome = Steps(catalog, warehouse, open_state).run(assets, request)
    else:
        from identity_assets.orchestration import in_process

        outcome = in_process.run(warehouse, select, request)
    clear_after_run(warehouse, catalog)
    return outcome


def check(warehouse: Warehouse) -> Outcome:
    """The checks of every table that has been built, and those that can say why one has not."""
    catalog, state = catalog_of(MODELS, warehouse.settings), open_state(warehouse)
    built = [name for name in catalog.assets if state.has(name)]
    if not built:
        raise SettingError(f"{warehouse.settings.warehouse} has no tables yet. Run `identity-assets run`.")
    assets = [a for a in catalog.assets if a in built or not all(c.needs_table for c in catalog.nodes[a].checks)]
    if not _is_recorded():
        return Steps(catalog, warehouse, open_state).check(assets)
    from identity_assets.orchestration import in_process

    return in_process.check(warehouse, assets)


def _is_recorded() -> bool:
    return bool(os.environ.get("DAGSTER_HOME"))


def _plain_selection(select: str, catalog: Catalog) -> list[str]:
    """The assets of `*` or `*NAME`. Any other selection is for Dagster's parser."""
    if select == "*":
        return catalog.assets
    if select.startswith("*") and select[1:] in catalog.assets:
        wanted = {node.asset for node in catalog.lineage([select[1:]])}
        return [name for name in catalog.assets if name in wanted]
    return []
