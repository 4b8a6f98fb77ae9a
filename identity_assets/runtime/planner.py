"""Working out what a table must compute from what its inputs logged."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from identity_assets.runtime.catalog import Catalog, Node
from identity_assets.runtime.changes import ChangeLog
from identity_assets.runtime.context import Context, Plan
from identity_assets.runtime.kinds import ByDay, ByKey, Computed, Load, Whole
from identity_assets.runtime.state import Change
from identity_assets.runtime.watch import Lookup


@dataclass(frozen=True)
class Planner:
    catalog: Catalog
    log: ChangeLog
    node: Node
    context: Context

    def plan(self, *, is_intact: bool) -> tuple[Plan | None, dict[str, list[int]]]:
        """The plan, or None with nothing to do; and the logged keys that it passes on to its followers."""
        node, state, request = self.node, self.context.state, self.context.request
        rebuild = Plan(is_rebuild=True, days=state.days), dict[str, list[int]]()
        last = state.builds.get(node.name)
        if (
            request.full_refresh
            or not (last and is_intact)
            or not node.is_built_as_declared(state)
            or any(state.builds[name].logged_after > last.revision for name in node.inputs)
        ):
            return rebuild
        changes = [change for name in node.inputs for change in self.log.since(name, last.revision)]
        match node.kind:
            case Load() | Computed():
                return Plan(), {}
            case Whole() if node.asset == node.name:  # Its checks expect all its rows.
                return Plan(), {}
            case ByDay(repair=repair):
                keyed = [change for change in changes if change.days is None]
                if not all(repair and change.keys for change in keyed):
                    return rebuild
                days = {*request.days, *(day for change in changes for day in change.days or ())} & {*state.days}
                changed = {key: self.log.ids(key, batches) for key, batches in _batches(changes).items()}
                return Plan(days=sorted(days), changed=changed) if changes or days else None, {}
            case ByKey(key=key) if changes:
                batches = self._keys(key, changes)
                return rebuild if batches is None else (Plan(ids=self.log.ids(key, batches)), {key: batches})
        return Plan() if changes else None, {}

    def _keys(self, key: str, changes: Sequence[Change]) -> list[int] | None:
        """The batches that hold every changed key of this kind. None if a change cannot be put that way."""
        routes = _routes(key, [lookup for node in self.catalog.ancestors(self.node) for lookup in node.lookups])
        wanted = defaultdict[str, list[int]](list)
        for change in changes:
            nearest = next((source for source in routes if source in change.keys), None)
            if nearest is None:
                return None
            wanted[nearest] += change.keys[nearest]
        if [*wanted] == [key] and self.log.is_stored(key, wanted[key]):
            return sorted(set(wanted[key]))
        selects = []
        for source, batches in sorted(wanted.items()):
            ids = self.log.ids(source, batches)
            for lookup in routes[source]:
                ids = f"(\n{self.context.sql(lookup.select, ids=ids)}\n)"
            selects.append(f"SELECT id FROM {ids}")
        found = self.context.once(f"SELECT DISTINCT id FROM ({' UNION ALL '.join(selects)})")
        return [self.log.add(key, found, self.context.state.revision + 1)]


def _routes(key: str, lookups: Sequence[Lookup]) -> dict[str, list[Lookup]]:
    """For each kind of key that leads to this one, the lookups on the way. The nearest come first."""
    routes: dict[str, list[Lookup]] = {key: []}
    while more := {
        lookup.source: [lookup, *routes[lookup.target]]
        for lookup in lookups
        if lookup.target in routes and lookup.source not in routes
    }:
        routes |= more
    return routes


def _batches(changes: Iterable[Change]) -> dict[str, list[int]]:
    found = defaultdict[str, list[int]](list)
    for change in changes:
        for key, batches in change.keys.items():
            found[key] += batches
    return found
