"""What a model's SQL, Python and checks are given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, Protocol

from identity_assets.runtime.changes import NO_IDS
from identity_assets.runtime.state import State
from identity_assets.settings import Settings
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.engine import Engine
from identity_assets.warehouse.table import Table

Template = Path | str


class Render(Protocol):
    def __call__(self, template: Template, /, **values: Any) -> str: ...


@dataclass(frozen=True)
class Request:
    """What a run asks for. Whatever is stale is caught up as well."""

    days: Sequence[date] = ()
    full_refresh: bool = False
    accept_fewer: bool = False  # A load of these days may lose events.


@dataclass(frozen=True)
class Plan:
    """What one table must compute, from the changes of all its inputs."""

    is_rebuild: bool = False
    days: Sequence[date] = ()  # To compute whole.
    ids: str | None = None  # For a table kept by key, a relation of the keys to compute. None is all of them.
    changed: Mapping[str, str] = field(default_factory=dict)  # By kind of key, the IDs that its inputs logged.

    def among(self, column: str) -> str:
        return f"{column} IN (SELECT id FROM {self.ids})" if self.ids else "TRUE"


@dataclass(frozen=True)
class Written:
    """What a kind staged."""

    rows: str  # A relation of the new rows, for checks and figures.
    days: Sequence[date] | None = None  # Those written whole, if the table is kept by day.
    repaired: Mapping[date, int] = field(default_factory=dict)  # On other days, the events computed again.
    differences: Sequence[str] = ()  # Relations of the old and new rows that the model's `Watch` is for.
    kept: Sequence[date] = ()  # Days that a load was asked for, and left wholly or partly as they were.
    details: Any = None  # From a model's own Python to its own checks.


def inline(select: str) -> str:
    return f"(\n{select}\n)"


@dataclass(frozen=True)
class Context:
    warehouse: Warehouse
    state: State  # As it will be published.
    table: Table
    request: Request
    plan: Plan
    render: Render
    once: Callable[[str], str] = inline  # A relation for a query that is read several times in one step.
    written: Written | None = None  # Set for checks. None if they examine the published table.

    @property
    def engine(self) -> Engine:
        return self.warehouse.engine

    @property
    def settings(self) -> Settings:
        return self.warehouse.settings

    def sql(self, template: Template, /, **values: Any) -> str:
        given = {"ref": self.engine.ref, "once": self.once, "keys": self.plan.ids, "changed": self._changed}
        return self.render(template, **given | values)

    def _changed(self, key: str) -> str:
        return f"(SELECT id FROM {self.plan.changed.get(key, NO_IDS)})"
