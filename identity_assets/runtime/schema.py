"""Giving the stored tables their declared shape."""

from collections.abc import Iterable

from identity_assets.errors import ForeignTableError, IdentityError
from identity_assets.runtime.catalog import Catalog, Node
from identity_assets.runtime.changes import CHANGES
from identity_assets.runtime.kinds import Load, View
from identity_assets.runtime.state import State
from identity_assets.warehouse.engine import Engine
from identity_assets.warehouse.sql import on_days
from identity_assets.warehouse.table import Table


def tables_of(node: Node) -> list[Table]:
    return [node.table, *(node.kind.keeps if isinstance(node.kind, Load) else ())]


def refuse_foreign_tables(engine: Engine, nodes: Iterable[Node], state: State) -> None:
    unclaimed = [table for node in nodes if node.name not in state.builds for table in tables_of(node)]
    for table in [*unclaimed, CHANGES] if state.is_new else unclaimed:
        present = _columns(engine, table)
        # A first run that failed leaves our table unrecorded.
        may_have_rows = table.name in state.begun
        if present and not (present.issuperset(table.names[:3]) and (may_have_rows or not engine.count(table.name))):
            raise ForeignTableError(table.name)


def must_be_replaced(engine: Engine, node: Node) -> bool:
    """Whether a rebuild takes more than adding columns and writing rows."""
    if isinstance(node.kind, View):
        return True
    is_unfit = bool(engine.columns(node.name)) and not engine.can_hold(node.table)
    if is_unfit and isinstance(node.kind, Load):
        raise IdentityError(
            f"A column of {node.name} has another type than the settings now give its name, as when a parameter "
            "and a column of the export share it. Rename the stored column, then run again."
        )
    return is_unfit


def is_complete(engine: Engine, node: Node) -> bool:
    return all(_columns(engine, table).issuperset(map(str.lower, table.names)) for table in tables_of(node))


def add_missing(engine: Engine, table: Table) -> None:
    """Create the table, or the columns that it lacks."""
    present = _columns(engine, table)
    if not present:
        engine.create(table)
        return
    for column in (column for column in table.columns if column.name.lower() not in present):
        engine.alter(f"ALTER TABLE {engine.name(table.name)} ADD COLUMN IF NOT EXISTS `{column.name}` {column.type}")


def drop_unused_columns(engine: Engine, catalog: Catalog, node: Node, state: State) -> None:
    """One that still has values stays: they are from shards that are gone, and cannot be read again."""
    for reader in catalog.followers(node.name):
        build = state.builds.get(reader.name)
        if build and build.is_view and not reader.is_built_as_declared(state):
            return  # The stored view may still name the column.
    table, name = node.table, engine.name(node.name)
    where = on_days(state.days, table.partition_by) if table.partition_by else "TRUE"
    for column in _columns(engine, table) - set(map(str.lower, table.names)):
        # BigQuery stores a list that is NULL as an empty one.
        has_values = f"SELECT 1 FROM {name} WHERE {where} AND TO_JSON_STRING(`{column}`) NOT IN ('null', '[]') LIMIT 1"
        if not (isinstance(node.kind, Load) and engine.query(has_values)):
            engine.define(f"ALTER TABLE {name} DROP COLUMN IF EXISTS `{column}`")


def _columns(engine: Engine, table: Table) -> set[str]:
    return {column.lower() for column in engine.columns(table.name)}
