"""The published tables, and how far they can be trusted."""

from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from identity_assets.assets import MODELS
from identity_assets.assets.model import Model
from identity_assets.assets.templates import render
from identity_assets.errors import SettingError
from identity_assets.export.shards import loaded_days
from identity_assets.warehouse import state
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.engine import Row

SQL = Path(__file__).with_name("sql")


class Reader:
    def __init__(self, warehouse: Warehouse, needs: Model) -> None:
        self.settings = warehouse.settings
        self._engine = warehouse.engine
        self._state = state.read(self._engine)
        if not self.has(needs):
            raise SettingError(f"{needs.name} has not been built yet. Run `identity-assets run`.")

    def has(self, model: Model) -> bool:
        return model.name in self._state.builds

    def is_current(self, model: Model) -> bool:
        return not model.first_behind(self._state, self.settings)

    @cached_property
    def days(self) -> list[date]:
        return loaded_days(self._engine)

    def query(self, name: str, **values: Any) -> list[Row]:
        """The rows of a file in `sql/`. Its `days` are all that are loaded, unless some are given."""
        values = {"days": self.days, **values}
        return self._engine.query(render(SQL / f"{name}.sql", self._engine, self.settings, **values))

    def caveats(self) -> list[str]:
        """Why the tables might not be what a run would give now."""
        found = []
        if unbuilt := [model.name for model in MODELS if not self.has(model)]:
            found.append(f"Not built yet: {', '.join(unbuilt)}. Run `identity-assets run`.")
        candidates = (model.first_behind(self._state, self.settings) for model in MODELS if self.has(model))
        if behind := next(filter(None, candidates), None):
            is_stale = self._state.builds[behind.name].fingerprint == behind.fingerprint(self.settings)
            cause = "is behind its inputs" if is_stale else "was built with other settings"
            found.append(f"{behind.name} {cause}. `identity-assets run` brings it up to date.")
        return found
