"""One asset's part in a run: stage its tables, check them, and publish them in one transaction."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cache

from identity_assets.errors import IdentityError, WriteConflictError
from identity_assets.runtime import schema, state
from identity_assets.runtime.catalog import Catalog, Node
from identity_assets.runtime.changes import CHANGES, ChangeLog
from identity_assets.runtime.checks import Check, Finding
from identity_assets.runtime.context import Context, Plan, Request, Written
from identity_assets.runtime.examination import Examination, examine, published_figures
from identity_assets.runtime.kinds import ByDay, View
from identity_assets.runtime.planner import Planner
from identity_assets.runtime.state import Build, Change, State
from identity_assets.settings import variable
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.sql import union


class BlockedError(IdentityError):
    def __init__(self, table: str, findings: Mapping[Check, Finding]) -> None:
        failed = [f"{c.name}: {found.message}" for c, found in findings.items() if c.blocking and not found.passed]
        super().__init__("\n".join([f"{table} was left as it was.", *failed]))
        self.findings = findings


class StaleInputsError(IdentityError):
    def __init__(self, table: str, stale: list[str]) -> None:
        self.stale = stale
        self.cause = f"{table} was left as it was, because it needs stale tables: {', '.join(stale)}."
        super().__init__(f"{self.cause} Run `identity-assets run --select '*{table}'`.")


class Step:
    def __init__(self, catalog: Catalog, asset: str, warehouse: Warehouse, stored: State) -> None:
        self.catalog = catalog
        self.node = catalog.nodes[asset]
        self.warehouse = warehouse
        self.engine = warehouse.engine
        self.engine.label = asset
        self.state = stored  # Kept as it will be published.
        self.request = Request()
        self.run = {asset}  # The assets that the same run writes.
        self.written = Written(self.node.table.nothing)
        self._began_after = stored.revision
        self._billed_before = warehouse.bytes_billed or 0
        self._log = ChangeLog(self.engine, stored)
        self._once = cache(self.engine.scratch)
        self._rebuilt: list[Node] = []

    def context(self, node: Node, plan: Plan) -> Context:
        return Context(self.warehouse, self.state, node.table, self.request, plan, self.catalog.render)

    @property
    def bytes_billed(self) -> int | None:
        total = self.warehouse.bytes_billed
        return None if total is None else total - self._billed_before

    def prepare(self, request: Request, checks: Collection[str] = (), run: Iterable[str] = ()) -> Examination:
        """Stage the change, and put it to the named checks and to all that can block it."""
        self.request = request
        self.run.update(run)
        parts = self.catalog.parts(self.node.name)
        self._require_current_inputs()
        self._refuse_foreign_tables()
        if self.state.is_new:
            self.engine.create(CHANGES)
            state.initialize(self.engine)
        self._say_which_settings_changed()
        incomplete = [node for node in parts if not schema.is_complete(self.engine, node)]
        replaced = self._retire(parts, incomplete)
        self._begin([node for node in parts if node.name not in self.state.builds and node not in replaced])
        staged = {
            node.name: self._stage(node, is_replaced=node in replaced, is_complete=node not in incomplete)
            for node in parts
        }[self.node.name]
        assert staged.written
        self.written = staged.written
        found = examine(self.node, staged, [c for c in self.node.checks if c.blocking or c.name in checks])
        if any(check.blocking and not finding.passed for check, finding in found.findings.items()):
            self._require_no_other_writer()  # The checks may have seen another run's writes.
            raise BlockedError(self.node.name, found.findings)
        return found

    def examine_published(self, checks: Collection[str]) -> Examination:
        chosen = [check for check in self.node.checks if check.name in checks]
        if not all(self.state.has(name) for name in [self.node.name, *self.node.inputs]):
            chosen = [check for check in chosen if self.state.days and not check.needs_table]
            if not chosen:
                raise IdentityError(f"{self.node.name} has not been built yet. Run `identity-assets run`.")
        return examine(self.node, self.context(self.node, Plan(days=self.state.days)), chosen)

    def record(self, node: Node, written: Written, keys: dict[str, list[int]] | None = None) -> None:
        """Give a staged write the next revision, and log it for the table's followers."""
        self.state.revision = revision = self.state.revision + 1
        self.state.builds[node.name].revision = revision
        days = None if written.days is None else sorted({*written.days, *written.repaired})
        change = Change(table=node.name, revision=revision, days=days, keys=keys or {})
        if node.watch and written.differences:
            for key in node.watch.keys:
                change.keys[key] = [self._log.add(key, node.watch.ids(key, union(written.differences)), revision)]
        self.state.changes.append(change)

    def publish(self) -> None:
        if self.state.revision == self._began_after:
            self.engine.rollback()
            return
        if self._rebuilt:
            self._require_no_other_writer()  # BigQuery replaces a table before the transaction, not in it.
        log = self._log.close(lambda change: self.catalog.is_awaited(change, self.state))
        state.commit(self.engine, self.state, self._began_after, log)
        self.warehouse.last_published = self.state.revision
        for node in self._rebuilt:
            names = node.inputs if isinstance(node.kind, View) else [node.name]
            for name in names:
                schema.drop_unused_columns(self.engine, self.catalog, self.catalog.nodes[name], self.state)

    def figures_of(self, days: Collection[date]) -> dict[date, Counter[str]]:
        """For published days. A view on BigQuery gives none, as they would cost a scan of those days' events."""
        if not days or (isinstance(self.node.kind, View) and self.engine.bills_by_partition):
            return {}
        return published_figures(self.node, self.context(self.node, Plan(days=sorted(days))))

    def _stage(self, node: Node, *, is_replaced: bool, is_complete: bool) -> Context:
        if is_replaced and not isinstance(node.kind, View):
            self.engine.recreate(node.table)
        for table in [] if is_replaced or is_complete else schema.tables_of(node):
            schema.add_missing(self.engine, table)
        context = replace(self.context(node, Plan()), once=self._once)
        planner = Planner(self.catalog, self._log, node, context)
        plan, keys = planner.plan(is_intact=is_complete and not is_replaced)
        if plan is None:
            # Nothing is in scope, but the checks still have their say.
            context = replace(context, plan=Plan(ids=self._log.ids("", [])))
            written = Written(node.table.nothing, [] if isinstance(node.kind, ByDay) else None)
        else:
            context = replace(context, plan=plan)
            written = self._write(node, context, keys)
        return replace(context, written=written)

    def _write(self, node: Node, context: Context, keys: dict[str, list[int]]) -> Written:
        is_rebuild = context.plan.is_rebuild
        if is_rebuild and node is self.node and len(self.state.days) > self.engine.days_per_statement:
            self.warehouse.say(f"{node.name}: deriving all {len(self.state.days)} days")
        is_followed = any(follower.name in self.state.builds for follower in self.catalog.followers(node.name))
        watch = node.watch if is_followed and not is_rebuild else None
        fingerprint = node.fingerprint()  # Before the write: a file that it covers may be edited meanwhile.
        written = node.kind.write(context, watch)
        if watch:  # With no day to write, followers must hear that nobody changed, or they would rebuild.
            keys = {key: [] for key in watch.keys} | keys
        if is_rebuild:
            self._rebuilt.append(node)
            self.state.begun = [name for name in self.state.begun if name != node.name]
            self.state.builds[node.name] = Build(
                revision=0,
                logged_after=self.state.revision + 1,
                fingerprint=fingerprint,
                is_view=isinstance(node.kind, View),
            )
        self.record(node, written, keys)
        return written

    def _retire(self, parts: Sequence[Node], incomplete: Sequence[Node]) -> list[Node]:
        """The tables to be replaced. Those that change before the transaction are marked stale first."""
        current = [node for node in parts if node.is_built_as_declared(self.state)]
        due = (node for node in parts if self.request.full_refresh or node in incomplete or node not in current)
        replaced = [node for node in due if schema.must_be_replaced(self.engine, node)]
        # If this step failed, a dropped table that it had created again would pass for a full one.
        damaged = [node for node in incomplete if node in current]
        if retired := damaged + ([] if self.engine.has_transactional_ddl else replaced):
            for node in retired:
                build = self.state.builds.setdefault(node.name, Build(revision=0, logged_after=0, fingerprint=""))
                build.fingerprint = ""
            self._commit_early()
        return replaced

    def _begin(self, new: Sequence[Node]) -> None:
        """Have BigQuery fill new tables for nothing. It does so before the transaction, so a failure can leave rows."""
        if self.engine.has_transactional_ddl:
            return
        for node in new:
            schema.add_missing(self.engine, node.table)
        unclaimed = [node.name for node in new if node.name not in self.state.begun]
        left_over = [node.table for node in new if node.name in self.state.begun and self.engine.count(node.name)]
        # Only when it must: two first runs that each advanced the revision would cancel each other for ever.
        if unclaimed or left_over:
            self.state.begun += unclaimed
            for table in left_over:
                self.engine.delete(table, "TRUE")
            self._commit_early()
        for node in new:
            self.engine.fill(node.table)

    def _commit_early(self) -> None:
        state.advance(self.engine, self.state)
        self._began_after = self.state.revision

    def _require_current_inputs(self) -> None:
        if stale := self.catalog.stale(self.catalog.upstream_assets(self.node.name), self.state):
            if self.warehouse.last_published not in (None, self.state.revision):
                raise WriteConflictError
            raise StaleInputsError(self.node.name, stale)

    def _refuse_foreign_tables(self) -> None:
        try:
            nodes = (node for node in self.catalog.nodes.values() if node.asset in self.run)
            schema.refuse_foreign_tables(self.engine, nodes, self.state)
        except IdentityError:
            self._require_no_other_writer()  # It may be another run that has just filled the table.
            raise

    def _say_which_settings_changed(self) -> None:
        settings = self.warehouse.settings
        changed = [variable(name) for name in settings.changed_since(self.state.settings)]
        if changed and (redefined := self.catalog.redefined(self.state)):
            self.warehouse.say(
                f"Changed since the last run: {', '.join(changed)}. "
                f"History is derived again for {', '.join(redefined)} and what is downstream."
            )
        self.state.settings = settings.hashes()

    def _require_no_other_writer(self) -> None:
        if state.read(self.engine).revision != self._began_after:
            raise WriteConflictError
