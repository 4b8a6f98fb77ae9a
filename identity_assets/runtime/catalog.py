"""The tables of one project under its settings, and which of them are stale."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from identity_assets.runtime.checks import Check
from identity_assets.runtime.context import Render, Template
from identity_assets.runtime.kinds import Kind
from identity_assets.runtime.state import Change, State
from identity_assets.runtime.watch import Lookup, Watch
from identity_assets.warehouse.table import Table


@dataclass(frozen=True)
class Node:
    """A model with its settings applied."""

    table: Table
    kind: Kind
    inputs: Sequence[str]
    asset: str  # The public table with which it is published; perhaps itself.
    fingerprint: Callable[[], str]  # Worked out on demand, because it renders the SQL.
    checks: Sequence[Check]
    figures: Template | None
    watch: Watch | None
    lookups: Sequence[Lookup]

    @property
    def name(self) -> str:
        return self.table.name

    def is_built_as_declared(self, state: State) -> bool:
        """With today's settings and SQL."""
        return self.name in state.builds and state.builds[self.name].fingerprint == self.fingerprint()


class Catalog:
    def __init__(self, nodes: Iterable[Node], render: Render) -> None:
        """Each node comes after its inputs."""
        self.nodes = {node.name: node for node in nodes}
        self.render = render

    @property
    def assets(self) -> list[str]:
        return [node.name for node in self.nodes.values() if node.asset == node.name]

    def parts(self, asset: str) -> list[Node]:
        """The tables that one step publishes together, in order."""
        return [node for node in self.nodes.values() if node.asset == asset]

    def upstream_assets(self, asset: str) -> list[str]:
        read = {self.nodes[name].asset for node in self.parts(asset) for name in node.inputs}
        return [name for name in self.assets if name in read - {asset}]

    def ancestors(self, node: Node) -> list[Node]:
        wanted = set(node.inputs)
        for other in reversed(self.nodes.values()):
            if other.name in wanted:
                wanted.update(other.inputs)
        return [other for other in self.nodes.values() if other.name in wanted]

    def lineage(self, assets: Iterable[str]) -> list[Node]:
        """The assets' tables, and all that those are made from."""
        parts = [node for asset in assets for node in self.parts(asset)]
        wanted = {other.name for node in parts for other in [*self.ancestors(node), node]}
        return [node for node in self.nodes.values() if node.name in wanted]

    def followers(self, table: str) -> list[Node]:
        return [node for node in self.nodes.values() if table in node.inputs]

    def is_awaited(self, change: Change, state: State) -> bool:
        """Whether a table has yet to follow it. One that is not in this catalog holds nothing back."""
        builds = (state.builds.get(node.name) for node in self.followers(change.table))
        logged_after = state.builds[change.table].logged_after
        return any(build and logged_after <= build.revision < change.revision for build in builds)

    def redefined(self, state: State) -> list[str]:
        """The assets that were built with other settings or other SQL."""
        built = (node for node in self.nodes.values() if node.name in state.builds)
        return list(dict.fromkeys(n.asset for n in built if not n.is_built_as_declared(state)))

    def stale(self, assets: Iterable[str], state: State) -> list[str]:
        """Those of the assets, and of all upstream of them, that a run would change."""
        found: list[str] = []
        for node in self.lineage(assets):
            build = state.builds.get(node.name)
            if (
                not build
                or any(name in found or state.builds[name].revision > build.revision for name in node.inputs)
                or not node.is_built_as_declared(state)
            ):
                found.append(node.name)
        return list(dict.fromkeys(self.nodes[name].asset for name in found))
