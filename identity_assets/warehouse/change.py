"""One step's work on the warehouse: staged first, then published in one transaction or not at all."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from identity_assets.errors import IdentityError
from identity_assets.warehouse import state
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.sql import literal, on_days, union
from identity_assets.warehouse.state import CHANGES
from identity_assets.warehouse.table import Table


@dataclass(frozen=True)
class Merged:
    rows: str  # The new rows.
    changed: str  # An `id` for each key whose watched columns differ from before.


NO_IDS = "(SELECT CAST(NULL AS STRING) AS id LIMIT 0)"


class Change:
    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.engine = warehouse.engine
        self.state = state.read(self.engine)
        self.revision = self.state.revision + 1
        self._billed_before = warehouse.bytes_billed or 0

    @property
    def bytes_billed(self) -> int | None:
        total = self.warehouse.bytes_billed
        return None if total is None else total - self._billed_before

    def prepare(self, table: Table, *, is_ours: bool) -> bool:
        """Give the table its declared columns. Returns whether it was there before."""
        name = self.engine.name(table.name)
        present = {column.lower() for column in self.engine.columns(table.name)}
        if not present:
            self.engine.create(table)
            return False
        # A first run that failed leaves our table empty and unrecorded.
        is_ours = is_ours or (present.issuperset(table.names[:3]) and not self.engine.count(table.name))
        if not is_ours and not self.is_overtaken():
            raise IdentityError(
                f"The warehouse has a table {table.name} that identity-assets did not write. "
                "Rename it, or point IDENTITY_WAREHOUSE elsewhere."
            )
        for column in table.columns:
            if column.name.lower() not in present:
                self.engine.alter(f"ALTER TABLE {name} ADD COLUMN IF NOT EXISTS `{column.name}` {column.type}")
        return True

    def batches(self, days: Iterable[date], size: int = 0) -> Iterator[list[date]]:
        """The days in order, as many at a time as one statement should write."""
        ordered, size = sorted(days), size or self.engine.days_per_statement
        return (ordered[start : start + size] for start in range(0, len(ordered), size))

    def overwrite(
        self,
        table: Table,
        days: Iterable[date],
        select: Callable[[list[date]], str],
        *,
        quietly: bool = False,
    ) -> str:
        """Replace whole days with what `select` gives for each batch. Returns the new rows."""
        batches = list(self.batches(days))
        staged: list[str] = []
        for batch in batches:
            if len(batches) > 1 and not quietly:
                self.warehouse.say(f"{table.name}: {batch[0]} to {batch[-1]} ({len(staged) + 1}/{len(batches)})")
            staged.append(self.engine.overwrite(table, on_days(batch), table.typed(select(batch))))
        return union(staged or [table.nothing])

    def merge(
        self, table: Table, scopes: Sequence[str], select: Callable[[str], str], watch: Sequence[str] = ()
    ) -> Merged:
        """Replace the rows in each scope, a filter, with what `select` gives for it.

        `watch` names a key, then any other columns whose change is of interest.
        """
        staged = [self.engine.scratch(table.typed(select(scope))) for scope in scopes]
        rows, changed = union(staged or [table.nothing]), NO_IDS
        if watch and scopes:
            columns = ", ".join(f"`{column}`" for column in watch)
            old = union([f"(SELECT {columns} FROM {self.engine.ref(table.name)} WHERE {s})" for s in scopes])
            changed = self.engine.scratch(
                f"SELECT DISTINCT `{watch[0]}` AS id FROM (SELECT *, -1 AS _side FROM {old} UNION ALL "
                f"SELECT {columns}, 1 FROM {rows}) GROUP BY {columns} HAVING SUM(_side) != 0"
            )
        for scope, relation in zip(scopes, staged, strict=True):
            self.engine.replace(table, scope, relation)
        return Merged(rows, changed)

    def log_days(self, table: str, days: Iterable[date]) -> None:
        """Tell the table's followers that these whole days changed."""
        if self.state.followers(table):
            self.engine.insert(CHANGES, [(table, self.revision, day, None) for day in days])

    def log_ids(self, table: str, select: str) -> None:
        """Tell the table's followers what changed, as rows of `event_date` and `id`."""
        if self.state.followers(table):
            self.engine.write(
                f"INSERT INTO {self.engine.name(CHANGES.name)} ({CHANGES.column_list}) "
                f"SELECT DISTINCT {literal(table)}, {self.revision}, event_date, id FROM ({select})"
            )

    def record(self, table: str, fingerprint: str, follows: str | None, *, is_rebuild: bool) -> None:
        """Note that the table has caught up, and drop the changes that every follower has now seen."""
        rebuilt_at = self.revision if is_rebuild else self.state.builds[table].rebuilt_at
        self.state.builds[table] = state.Build(
            revision=self.revision, rebuilt_at=rebuilt_at, fingerprint=fingerprint, follows=follows
        )
        if follows:
            seen = min(build.revision for build in self.state.followers(follows))
            self.engine.write(
                f"DELETE FROM {self.engine.name(CHANGES.name)} "
                f"WHERE table_name = {literal(follows)} AND revision <= {seen}"
            )

    def is_overtaken(self) -> bool:
        return state.read(self.engine).revision != self.state.revision

    def publish(self) -> None:
        state.commit(self.engine, self.state.model_copy(update={"revision": self.revision}))
        self.warehouse.last_published = self.revision

    def drop_unused_columns(self, table: Table, days: Sequence[date]) -> None:
        """One that still has values stays: they are from shards that are gone, and cannot be read again."""
        name = self.engine.name(table.name)
        where = on_days(days, table.partition_by) if table.partition_by else "TRUE"
        for column in set(map(str.lower, self.engine.columns(table.name))) - set(map(str.lower, table.names)):
            if not self.engine.query(f"SELECT 1 FROM {name} WHERE {where} AND `{column}` IS NOT NULL LIMIT 1"):
                self.engine.define(f"ALTER TABLE {name} DROP COLUMN IF EXISTS `{column}`")
