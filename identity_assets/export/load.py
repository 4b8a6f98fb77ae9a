"""Writing chosen days of the export to the table of events, and recording their shards."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date

from identity_assets.days import batches
from identity_assets.export.choice import Reload
from identity_assets.export.day import best
from identity_assets.export.inventory import Inventory
from identity_assets.export.shards import SHARDS, Shard
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.sql import on_days, one_of
from identity_assets.warehouse.table import Table


@dataclass(frozen=True)
class Loaded:
    days: list[date]
    rows: list[str]  # Relations of the new rows.


@dataclass(frozen=True)
class Loader:
    warehouse: Warehouse
    table: Table
    inventory: Inventory
    # From a relation of export rows and their property, a SELECT of the table's columns.
    flatten: Callable[[str, str], str]
    # From relations of arriving rows and a filter for the stored rows that they replace, those that may be kept.
    screen: Callable[[list[str], str], Sequence[str]]

    def write(self, reloads: Sequence[Reload]) -> Loaded:
        engine, table, groups = self.warehouse.engine, self.table, self._batches(reloads)
        written, rows = list[Reload](), list[str]()
        with ExitStack() as stack:
            for name, shards in _sources(reloads).items():
                stack.enter_context(self.inventory.exports[name].reading(shards))
            replaced = self._scope([reload for reload in reloads if not reload.at_least])
            arrivals = self.screen([self._read(batch) for batch in groups], replaced)
            for number, (batch, events) in enumerate(zip(groups, arrivals, strict=True), 1):
                if len(groups) > 1:
                    span = f"{batch[0].day.event_date} to {batch[-1].day.event_date}"
                    self.warehouse.say(f"{table.name}: {span} ({number}/{len(groups)})")
                if passed := self._with_enough(batch, events):
                    scope = self._scope(passed)
                    select = f"SELECT * FROM {events}" + (f" WHERE {scope}" if len(passed) < len(batch) else "")
                    rows.append(engine.overwrite(table, scope, table.typed(select)))
                    written += passed
        self._record(written)
        for reload in written:
            self.inventory.note_loaded(reload.day, reload.shards)
        return Loaded(sorted({reload.day.event_date for reload in written}), rows)

    def outdate_absent_shards(self) -> None:
        """A rebuild could not read them for today's columns, so they count as changed if they come back."""
        records = []
        for day in self.inventory.days.values():
            absent = {*day.loaded} - {*day.present}
            if (shards := [old.outdated() if old in absent else old for old in day.recorded]) != [*day.recorded]:
                records.append(Reload(day, shards))
        self._record(records)

    def _record(self, reloads: Sequence[Reload]) -> None:
        if reloads:
            self.warehouse.engine.delete(SHARDS, self._scope(reloads))
            self.warehouse.engine.insert(SHARDS, [shard.as_row() for reload in reloads for shard in reload.shards])

    def _batches(self, reloads: Sequence[Reload]) -> list[list[Reload]]:
        """Dates that are replaced whole go apart from the others, since BigQuery deletes those for nothing."""
        by_date = defaultdict(list)
        for reload in reloads:
            by_date[reload.day.event_date].append(reload)
        shared, size = self._shared_dates(reloads), self.warehouse.engine.days_per_statement
        groups = [*batches(by_date.keys() - shared, size), *batches(shared, size)]
        return [[reload for day in dates for reload in by_date[day]] for dates in groups]

    def _shared_dates(self, reloads: Sequence[Reload]) -> set[date]:
        """Those on which another property's rows must stay."""
        keys = {reload.day.key for reload in reloads}
        kept = {day.event_date for day in self.inventory.days.values() if day.recorded and day.key not in keys}
        return kept & {day for _, day in keys}

    def _scope(self, reloads: Sequence[Reload]) -> str:
        """A filter for the days' rows."""
        bounds = on_days(reload.day.event_date for reload in reloads)
        if not self._shared_dates(reloads):
            return bounds
        dates, names = defaultdict(list), defaultdict(list)
        for name, day in sorted(reload.day.key for reload in reloads):
            dates[name].append(day)
        for name, days in dates.items():
            names[on_days(days)].append(name)
        either = " OR ".join(f"({when} AND {one_of('property', who)})" for when, who in names.items())
        return f"{bounds} AND ({either})"

    def _read(self, batch: Sequence[Reload]) -> str:
        engine, sources, relations = self.warehouse.engine, _sources(batch), []
        for name, shards in sources.items():
            export = self.inventory.exports[name]
            relations.append(engine.receive(export.engine, self.flatten(export.relation(shards), name)))
        return engine.gather(relations, max(map(len, sources.values()))) if relations else self.table.nothing

    def _with_enough(self, batch: Sequence[Reload], events: str) -> list[Reload]:
        if not any(reload.at_least for reload in batch):
            return list(batch)
        rows = self.warehouse.engine.query(f"SELECT property, event_date, COUNT(*) AS n FROM {events} GROUP BY 1, 2")
        counts = {(row["property"], row["event_date"]): row["n"] for row in rows}
        passed = []
        for reload in batch:
            if (count := counts.get(reload.day.key, 0)) >= reload.at_least:
                passed.append(reload)
            else:
                self.inventory.note_short(reload.day, count)
        return passed


def _sources(reloads: Iterable[Reload]) -> dict[str, list[Shard]]:
    found = defaultdict(list)
    for shard in (shard for reload in reloads for shard in best(reload.shards)):
        found[shard.property].append(shard)
    return found
