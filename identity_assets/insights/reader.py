"""The published tables, and how far they can be trusted."""

from pathlib import Path
from typing import Any

from identity_assets.assets import MODELS
from identity_assets.assets.core.limits import QUARANTINE
from identity_assets.assets.migrations import open_state
from identity_assets.assets.model import Model, catalog_of
from identity_assets.errors import SettingError
from identity_assets.runtime.context import inline
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.engine import Row

SQL = Path(__file__).with_name("sql")


class Reader:
    def __init__(self, warehouse: Warehouse, needs: Model) -> None:
        self.settings = warehouse.settings
        self._engine = warehouse.engine
        self._state = open_state(warehouse)
        self._catalog = catalog_of(MODELS, self.settings)
        self.days = self._state.days
        if not self.has(needs):
            raise SettingError(f"{needs.name} has not been built yet. Run `identity-assets run`.")

    def has(self, model: Model) -> bool:
        return self._state.has(model.name)

    def is_current(self, model: Model) -> bool:
        return not self._catalog.stale([model.name], self._state)

    def query(self, name: str, **values: Any) -> list[Row]:
        """The rows of a file in `sql/`. Its `days` are all that are loaded, unless some are given."""
        values = {"days": self.days, "ref": self._engine.ref, "once": inline, "keys": None, **values}
        if not self._state.has(QUARANTINE.name):
            values["settings"] = self.settings.model_copy(update={"guard": "block"})
        return self._engine.query(self._catalog.render(SQL / f"{name}.sql", **values))

    def caveats(self) -> list[str]:
        """Why the tables might not be what a run would give now."""
        found = []
        if unbuilt := [model.name for model in MODELS if not self.has(model)]:
            found.append(f"Not built yet: {', '.join(unbuilt)}. Run `identity-assets run`.")
        if stale := self._catalog.stale([model.name for model in MODELS if self.has(model)], self._state):
            is_redefined = stale[0] in self._catalog.redefined(self._state)
            cause = "was built with other settings" if is_redefined else "is behind its inputs"
            found.append(f"{stale[0]} {cause}. `identity-assets run` brings it up to date.")
        return found
