"""What declares an asset: its table, the code that builds it, and its checks. Dagster comes in `factory.py`."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from identity_assets.settings import Settings
from identity_assets.warehouse.state import State
from identity_assets.warehouse.table import Table

if TYPE_CHECKING:
    from identity_assets.assets.checks import Check
    from identity_assets.assets.step import Step


@dataclass(frozen=True, eq=False)
class Model:
    table: Table
    description: str
    build: "Callable[[Step], str]"  # Stages the step's writes and returns the table's new rows.
    checks: "Sequence[Check]" = ()
    follows: "Model | None" = None  # The input whose changes say which rows to compute again.
    also_reads: "Sequence[Model]" = ()
    settings: Sequence[str] = ()  # Those that affect the rows: a change derives all of them again.
    version: str = "1"  # Raise it when the logic changes, to the same effect.
    tables_for: Callable[[Settings], Sequence[Table]] | None = None  # If there is more to it than `table`.

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def inputs(self) -> "list[Model]":
        return [self.follows, *self.also_reads] if self.follows else []

    def tables(self, settings: Settings) -> Sequence[Table]:
        """The asset's table under these settings, then the internal ones that it maintains."""
        return self.tables_for(settings) if self.tables_for else [self.table]

    def fingerprint(self, settings: Settings) -> str:
        # Hashed, because settings can name people.
        values = [self.version, *(getattr(settings, name) for name in self.settings)]
        return hashlib.sha256(repr(values).encode()).hexdigest()[:16]

    def first_behind(self, state: State, settings: Settings) -> "Model | None":
        """The first table that has work left, of this one and those upstream."""
        for model in self.inputs:
            if behind := model.first_behind(state, settings):
                return behind
        build = state.builds.get(self.name)
        if not build or build.fingerprint != self.fingerprint(settings):
            return self
        return self if any(state.builds[m.name].revision > build.revision for m in self.inputs) else None
