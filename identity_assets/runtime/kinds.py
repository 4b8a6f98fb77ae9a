"""The ways in which a table is kept current: by day, by key, whole, or as a view."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date

from identity_assets.days import batches
from identity_assets.runtime.context import Context, Plan, Render, Template, Written, inline
from identity_assets.runtime.watch import Watch
from identity_assets.settings import Settings
from identity_assets.warehouse.sql import on_days, union
from identity_assets.warehouse.table import Table


class Kind(ABC):
    @abstractmethod
    def definition(self, render: Render, settings: Settings) -> str:
        """The SQL that decides the rows, for the fingerprint."""

    @abstractmethod
    def write(self, context: Context, watch: Watch | None) -> Written: ...


@dataclass(frozen=True)
class _Query(Kind):
    """One SELECT, which filters by `{{ scope }}`."""

    sql: Template

    def definition(self, render: Render, settings: Settings) -> str:
        return render(self.sql, scope="TRUE")

    def select(self, context: Context, scope: str) -> str:
        return context.table.typed(context.sql(self.sql, scope=scope))


@dataclass(frozen=True)
class Whole(_Query):
    """All of the table is computed whenever an input has changed."""

    def write(self, context: Context, watch: Watch | None) -> Written:
        return _replace(context, "TRUE", self.select(context, "TRUE"), watch)


@dataclass(frozen=True)
class ByKey(_Query):
    """The rows of the keys that changed are replaced, so each row must depend on its own key's data only."""

    key: str
    # It reads fewer bytes than it holds, and of the tables written in its own step only those replaced whole.
    is_cheaper_whole: bool = False

    def write(self, context: Context, watch: Watch | None) -> Written:
        engine, scope = context.engine, context.plan.among(self.key)
        if self.is_cheaper_whole and engine.bills_by_partition and context.plan.ids and not watch:
            # Deleting a few rows costs all of the table, and emptying it costs nothing. The checks see what changed.
            changed = engine.scratch(self.select(context, scope))
            engine.replace(context.table, "TRUE", inline(self.select(replace(context, plan=Plan()), "TRUE")))
            return Written(changed)
        return _replace(context, scope, self.select(context, scope), watch)


@dataclass(frozen=True)
class Repair:
    """The rows of other days that a changed key makes stale."""

    key: str
    select: Template  # Gives `event_date`, `id` and a count of `events`, among the days that match `{{ scope }}`.

    def find(self, context: Context) -> tuple[dict[date, int], str]:
        """The events on each day, and a filter for them."""
        others = set(context.state.days) - set(context.plan.days)
        if not (others and context.plan.changed):
            return {}, "FALSE"
        engine = context.engine
        stale = engine.snapshot(context.sql(self.select, scope=on_days(others)))
        rows = engine.query(f"SELECT event_date, SUM(events) AS events FROM {stale} GROUP BY event_date")
        return {row["event_date"]: row["events"] for row in rows}, f"{self.key} IN (SELECT id FROM {stale})"


@dataclass(frozen=True)
class ByDay(_Query):
    """The days that changed are overwritten."""

    repair: Repair | None = None

    def write(self, context: Context, watch: Watch | None) -> Written:
        engine, table, days = context.engine, context.table, context.plan.days
        repaired, is_stale = self.repair.find(context) if self.repair else ({}, "")
        if context.plan.is_rebuild:
            engine.delete(table, "TRUE")
        differences: list[str] = []
        for scope in self._repair_scopes(context, list(repaired), is_stale, may_clear=not watch):
            if watch:
                differences += _replace(context, scope, self.select(context, scope), watch).differences
            else:
                engine.replace(table, scope, inline(self.select(context, scope)))
        rows, groups = [], list(batches(days, self.days_at_once(context)))
        for number, batch in enumerate(groups, 1):
            if len(groups) > 1 and not table.name.startswith("_"):
                context.warehouse.say(f"{table.name}: {batch[0]} to {batch[-1]} ({number}/{len(groups)})")
            written = _replace(context, on_days(batch), self.select(context, on_days(batch)), watch)
            rows.append(written.rows)
            differences += written.differences
        return Written(union(rows or [table.nothing]), days, repaired, differences)

    def days_at_once(self, context: Context) -> int:
        return context.engine.days_per_statement

    def _repair_scopes(self, context: Context, days: list[date], is_stale: str, *, may_clear: bool) -> list[str]:
        engine = context.engine
        if not engine.bills_by_partition:
            return [f"{on_days(days)} AND {is_stale}"] if days else []
        # Changing one row costs its whole partition, and emptying the table costs nothing.
        if may_clear and 2 * len(days) > len(context.state.days):
            engine.delete(context.table, "TRUE")
            days = list(set(context.state.days) - set(context.plan.days))
        return [on_days(batch) for batch in batches(days, engine.days_per_repair)]


@dataclass(frozen=True)
class View(ByDay):
    """Stores nothing, but is checked and reported by day as the table would be."""

    def write(self, context: Context, watch: Watch | None) -> Written:
        table, days = context.table, context.plan.days
        if context.plan.is_rebuild:
            select = context.sql(self.sql, scope="TRUE", ref=context.engine.name, once=inline)
            context.engine.define_view(table.name, f"SELECT {table.column_list} FROM {inline(select)}")
        repaired = self.repair.find(context)[0] if self.repair else {}
        return Written(inline(context.sql(self.sql, scope=on_days(days))), days, repaired)


@dataclass(frozen=True)
class Computed(Kind):
    """Python gives a SELECT for all of the table. It runs in every step, since it may read from outside."""

    select: Callable[[Context], str]
    defined_by: Callable[[Render, Settings], str] = lambda *_: ""

    def definition(self, render: Render, settings: Settings) -> str:
        return self.defined_by(render, settings)

    def write(self, context: Context, watch: Watch | None) -> Written:
        return _replace(context, "TRUE", context.table.typed(self.select(context)), watch)


@dataclass(frozen=True)
class Load(Kind):
    """Python writes days from outside, and sets the state's days. They may be the only copy, so are never cleared."""

    load: Callable[[Context], Written]
    defined_by: Callable[[Render, Settings], str]
    keeps: Sequence[Table] = ()  # Tables in which it keeps its own records.

    def definition(self, render: Render, settings: Settings) -> str:
        return self.defined_by(render, settings)

    def write(self, context: Context, watch: Watch | None) -> Written:
        return self.load(context)


def _replace(context: Context, scope: str, select: str, watch: Watch | None) -> Written:
    engine, table = context.engine, context.table
    # Rows that are found again only by their keys are worth keeping aside for the checks.
    if not (watch or context.plan.ids):
        return Written(engine.overwrite(table, scope, select))
    rows, differences = engine.scratch(select), []
    if watch:
        old = f"(SELECT * FROM {engine.name(table.name)} WHERE {scope})"
        differences.append(engine.snapshot(watch.differences(table, old, rows)))
    engine.replace(table, scope, rows)
    return Written(rows, differences=differences)
