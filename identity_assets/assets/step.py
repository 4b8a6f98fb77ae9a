"""One model's turn in a run: what it must compute again, and its checks."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from identity_assets.assets.model import Model
from identity_assets.assets.templates import render
from identity_assets.errors import IdentityError, OvertakenError
from identity_assets.export.shards import loaded_days
from identity_assets.warehouse.change import Change, Merged
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.sql import literal, on_days
from identity_assets.warehouse.state import CHANGES
from identity_assets.warehouse.table import Table


class Step(Change):
    def __init__(
        self,
        model: Model,
        warehouse: Warehouse,
        requested: Sequence[date] = (),
        *,
        full_refresh: bool = False,
    ) -> None:
        super().__init__(warehouse)
        self.model = model
        self.engine.label = model.name
        self.settings = warehouse.settings
        self.tables = model.tables(self.settings)
        self.table = self.tables[0]
        self.requested = requested
        self.is_rebuild = full_refresh
        self.rows = self.engine.name(model.name)  # What checks examine. `stage` points it at the new rows.
        self.repaired: dict[date, int] = {}  # Events corrected, on days that were not otherwise written.
        self._last = self.state.builds.get(model.name)

    def stage(self) -> None:
        """Compute the table's change, without publishing it."""
        self._require_current_inputs()
        fingerprint = self.model.fingerprint(self.settings)
        existed = [self.prepare(table, is_ours=self._last is not None) for table in self.tables]
        self.is_rebuild = (
            self.is_rebuild
            or not (self._last and all(existed))
            or self._last.fingerprint != fingerprint
            or any(self.state.builds[m.name].rebuilt_at > self._last.revision for m in self.model.inputs)
        )
        if self.is_rebuild and len(self.loaded_days) > self.engine.days_per_statement:
            self.warehouse.say(f"{self.model.name}: deriving all {len(self.loaded_days)} days")
        self.rows = self.model.build(self)
        follows = self.model.follows.name if self.model.follows else None
        self.record(self.model.name, fingerprint, follows, is_rebuild=self.is_rebuild)

    def publish(self) -> None:
        super().publish()
        for table in self.tables:
            self.drop_unused_columns(table, self.loaded_days)

    def examine_published(self) -> None:
        """Point the checks at all of the published table."""
        if not self._last:
            raise IdentityError(f"{self.model.name} has not been built yet. Run `identity-assets run`.")
        self.days = self.loaded_days
        if self.table.partition_by:
            self.rows = f"(SELECT * FROM {self.rows} WHERE {on_days(self.days)})"

    def _require_current_inputs(self) -> None:
        for model in self.model.inputs:
            if behind := model.first_behind(self.state, self.settings):
                if self.warehouse.last_published not in (None, self.state.revision):
                    raise OvertakenError
                raise IdentityError(
                    f"{self.model.name} was left as it was, because {behind.name} has work left. "
                    f"Materialize that first, or run `identity-assets run --select '*{self.model.name}'`."
                )

    def sql(self, template: Path | str, **values: Any) -> str:
        return render(template, self.engine, self.settings, **values)

    @cached_property
    def loaded_days(self) -> list[date]:
        return loaded_days(self.engine)

    @cached_property
    def exported_days(self) -> list[date]:
        """The days known to have had a shard. A load knows of more than are loaded."""
        return self.loaded_days

    @cached_property
    def days(self) -> list[date]:
        """The days to compute whole: those asked for, and those that changed upstream."""
        if self.is_rebuild:
            return self.loaded_days
        changed = {day for day, is_whole in self._changed_days if is_whole}
        return sorted(changed | set(self.requested).intersection(self.loaded_days))

    @cached_property
    def repairs(self) -> list[str]:
        """Filters for the events of changed devices, on the other days on which they have any."""
        days = set() if self.is_rebuild else {day for day, _ in self._changed_days} - set(self.days)
        devices = self.among("user_pseudo_id", self.changes)
        return [f"{on_days(batch)} AND {devices}" for batch in self.batches(days, self.engine.days_per_repair)]

    @property
    def event_scopes(self) -> list[str]:
        """Filters that together cover `days` and `repairs`."""
        return [*map(on_days, self.batches(self.days)), *self.repairs]

    @property
    def changes(self) -> str:
        """What the followed table has changed since this one was last built."""
        assert self.model.follows
        seen = self._last.revision if self._last else 0
        return (
            f"(SELECT event_date, id FROM {self.engine.name(CHANGES.name)} WHERE "
            f"table_name = {literal(self.model.follows.name)} AND revision > {seen})"
        )

    @cached_property
    def _changed_days(self) -> list[tuple[date, bool]]:
        rows = self.engine.query(
            f"SELECT DISTINCT event_date, id IS NULL AS is_whole FROM {self.changes} WHERE event_date IS NOT NULL"
        )
        return [(row["event_date"], row["is_whole"]) for row in rows]

    def merge_sql(
        self, table: Table, template: Path, scopes: Sequence[str], watch: Sequence[str] = (), **values: Any
    ) -> Merged:
        """`merge` from a `.sql` file that filters by `{{ scope }}`. A rebuild has nothing to watch for."""
        watched = () if self.is_rebuild else watch
        return self.merge(table, scopes, lambda scope: self.sql(template, scope=scope, **values), watched)

    def among(self, column: str, ids: str) -> str:
        """A filter for the relation's IDs; in a rebuild, for all rows."""
        return "TRUE" if self.is_rebuild else f"{column} IN (SELECT id FROM {ids})"

    def pass_on(self, select: str | None = None, days: Sequence[date] = ()) -> None:
        """Tell followers of changed IDs and whole days. After a rebuild they start afresh anyway."""
        if not self.is_rebuild:
            self.log_days(self.model.name, days)
            if select:
                self.log_ids(self.model.name, select)

    def pass_on_people(self, ids: str) -> None:
        self.pass_on(f"SELECT CAST(NULL AS DATE) AS event_date, id FROM {ids} WHERE id IS NOT NULL")
