"""What declares a table: its schema, its SQL and kind, its inputs and its checks."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from identity_assets.assets.templates import render
from identity_assets.errors import SettingError
from identity_assets.runtime.catalog import Catalog, Node
from identity_assets.runtime.checks import Check
from identity_assets.runtime.context import Template, inline
from identity_assets.runtime.kinds import Kind, Whole
from identity_assets.runtime.watch import Lookup, Watch
from identity_assets.settings import Settings
from identity_assets.supplied.channel_rules import rules_version
from identity_assets.warehouse.sql import without_comments
from identity_assets.warehouse.table import Table


@dataclass(frozen=True, eq=False)
class Model:
    table: Table
    description: str
    kind: Kind
    checks: Sequence[Check] = ()
    follows: "Model | None" = None  # Its main input.
    also_reads: "Sequence[Model]" = ()  # The others. A change in any input counts.
    parts: "Sequence[Model]" = ()  # Internal tables that are published with this one.
    watch: Watch | None = None
    lookups: Sequence[Lookup] = ()
    figures: Template | None = None  # For a table of events: counts of `{{ rows }}` by `event_date`.
    version: str = "1"  # Raise it to rebuild when the fingerprint cannot see a change.
    varies: Callable[[Settings], Mapping[str, Any]] | None = None  # The fields above that depend on settings.
    only_if: Callable[[Settings], bool] = lambda _: True  # Otherwise it is nobody's part, and nobody also reads it.

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def inputs(self) -> "list[Model]":
        return [model for model in (self.follows, *self.also_reads) if model]

    def under(self, settings: Settings) -> "Model":
        model = replace(self, **self.varies(settings), varies=None) if self.varies else self
        return replace(
            model,
            also_reads=[other for other in model.also_reads if other.only_if(settings)],
            parts=[part for part in model.parts if part.only_if(settings)],
        )


def left_empty(table: Table) -> dict[str, Any]:
    """For `varies`, where the settings have no use for a table that others join."""
    return {"kind": Whole(f"SELECT * FROM {table.nothing}"), "follows": None, "also_reads": ()}


def catalog_of(models: Iterable[Model], settings: Settings) -> Catalog:
    """The models with all that they read, each after its inputs."""
    assets: dict[str, str] = {}
    ordered: dict[str, Model] = {}
    seen: set[str] = set()

    def visit(declared: Model) -> None:
        if declared.name in seen:
            return
        seen.add(declared.name)
        model = declared.under(settings)
        assets.update((part.name, model.name) for part in model.parts)
        for other in [*model.inputs, *model.parts]:
            visit(other)
        ordered[model.name] = model

    for model in models:
        visit(model)
    nodes = [_node(model, assets.get(name, name), settings) for name, model in ordered.items()]
    return Catalog(nodes, partial(render, settings=settings))


def _node(model: Model, asset: str, settings: Settings) -> Node:
    inputs = [other.name for other in model.inputs]

    def ref(name: str) -> str:
        if name not in inputs:
            raise SettingError(f"{model.name} reads {name}, which is not among its inputs. Add it to `also_reads`.")
        return name

    def fingerprint() -> str:
        """Of all that decides the rows. Settings count through what they put into the SQL."""
        # A sensor's process outlives edits to the file of channel rules.
        return under(rules_version(settings.channel_rules))

    @cache
    def under(rules: str | None) -> str:
        sql = model.kind.definition(partial(render, settings=settings, ref=ref, once=inline, keys=None), settings)
        parts = [model.version, type(model.kind).__name__, model.table.column_definitions, without_comments(sql)]
        return hashlib.sha256(repr([*parts, sorted(inputs)]).encode()).hexdigest()[:16]

    return Node(
        model.table, model.kind, inputs, asset, fingerprint, model.checks, model.figures, model.watch, model.lookups
    )
