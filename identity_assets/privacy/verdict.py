"""Gathering the evidence about some subjects, and applying the rule to events."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from identity_assets.privacy.events import MOMENT, Events
from identity_assets.privacy.links import Links, Sighting
from identity_assets.privacy.tables import ALWAYS, TRACES, WATCHED, Subject
from identity_assets.runtime.context import Context, inline
from identity_assets.supplied.crm import read_crm
from identity_assets.warehouse.sql import on_days, union
from identity_assets.warehouse.table import Column, Table, Type

SQL = Path(__file__).with_name("sql")

_KNOWN = Table("known", [Column("kind", Type.STRING), Column("id_hash", Type.STRING), Column("until", Type.INT)])

Crm = tuple[str, list[str]]


def crm_of(context: Context) -> Crm | None:
    place = context.settings.crm
    return read_crm(context.warehouse, place) if place else None


def crm_for_request(context: Context) -> Crm | None:
    """People are often deleted from the CRM before they are from the warehouse."""
    crm = crm_of(context)
    if not (crm and context.state.has("_links") and context.state.has("_visitors")):
        return crm
    relation, links = crm
    return context.engine.scratch(context.sql(SQL / "former_crm.sql", crm=relation, links=links)), links


class Verdict:
    """Who owns which events. It reads, and writes only scratch tables. `context` is that of the raw events."""

    def __init__(
        self,
        context: Context,
        subjects: Sequence[Subject],
        crm: Crm | None,
        arrivals: Sequence[str] = (),
        replaced: str = "FALSE",
    ) -> None:
        """The `arrivals` are about to take the place of the stored events that match `replaced`."""
        self.context, self.engine, self.subjects = context, context.engine, subjects
        self.replaced = replaced
        self._arrivals, self._crm = arrivals, crm
        self._columns = set(context.table.names)
        self.users = self.hashes({subject.id_hash for subject in subjects if subject.is_user})

    def events(self, relation: str) -> Events:
        return Events(relation, self._columns, self.context)

    def stored(self, where: str) -> Events:
        return self.events(f"(SELECT * FROM {self.engine.ref(self.context.table.name)} WHERE {where})")

    @cached_property
    def incoming(self) -> str:
        """The traces of the arrivals and the CRM."""
        parts = [self._traces(self.events(arrival)) for arrival in self._arrivals]
        if self._crm:
            relation, names = self._crm
            parts.append(self._sql("crm_traces", crm=relation, links={name: f"`{name}`" for name in names}))
        nothing = f"(SELECT *, '' AS event_key FROM {TRACES.nothing})"
        return self.engine.scratch(f"SELECT * FROM {union(parts)}") if parts else nothing

    def reach(self, remembered: str, watched: set[str], common: set[str], *, is_complete: bool) -> None:
        """Widen the evidence until it has every trace that the rule asks for.

        If `is_complete`, `remembered` has all stored events with a `watched` ID, and history is read only for others.
        """
        settings = self.context.settings
        watched = watched | {subject.id_hash for subject in self.subjects}
        while True:
            seen = [self.incoming] if is_complete else [self.incoming, self._history]
            kept = f"(SELECT * FROM {remembered} WHERE {'TRUE' if is_complete else 'is_removed'})"
            found = self.holding(union(seen), watched, TRACES.column_list)
            self._evidence = self.engine.scratch(f"SELECT * FROM {union([kept, found])}")
            rows = self.engine.query(self.context.sql(SQL / "sightings.sql", evidence=self._evidence))
            sightings = [Sighting(**row) for row in rows]
            self.links = Links(sightings, self.subjects, settings, common)
            if self.links.watched <= watched:
                break
            watched |= self.links.watched
            is_complete = False
        # Tracing a value that everyone sends would copy the whole site.
        self.common = common | self.links.common
        if self.links.common:
            self.links = Links(sightings, self.subjects, settings, self.common)
        self._known = self.engine.upload_rows(_KNOWN, [(*key, until) for key, until in self.links.known.items()])
        self.judged = self.engine.scratch(f"SELECT * FROM {self._judge(self._evidence)}")

    def holding(self, traces: str, ids: Iterable[str], columns: str = "trace.*") -> str:
        """The traces with one of these users, devices or link values."""
        return self._sql("watched", traces=traces, watched=self.hashes(ids), columns=columns)

    def going(self, events: Events) -> str:
        """A scratch table of the events that go, each as its `event_date`, device and `mark`."""
        traces = self.engine.scratch(f"SELECT * FROM {self._traces(events)}")
        return self.engine.scratch(
            f"SELECT event_date, user_pseudo_id, {events.mark} AS mark FROM {events.relation} AS _events "
            f"JOIN {self._doomed(traces)} AS _doomed ON _key = {events.key} WHERE {MOMENT} <= _until"
        )

    def staying(self) -> list[str]:
        """The arrivals, less the events that go."""
        doomed = self.engine.scratch(f"SELECT * FROM {self._doomed(self.incoming)}")
        return [
            f"(SELECT _events.* FROM {rows} AS _events LEFT JOIN {doomed} AS _doomed ON _key = {self.events(rows).key} "
            f"WHERE _until IS NULL OR {MOMENT} > _until)"
            for rows in self._arrivals
        ]

    def remembered(self, *, is_load: bool) -> str:
        still_watched = self.holding(self.judged, self.links.watched)
        return self._sql("remembered", judged=self.judged, still_watched=still_watched, is_load=is_load)

    def watch_list(self) -> str:
        rows = [(id_hash, id_hash in self.common) for id_hash in self.links.watched | self.common]
        return self.engine.upload_rows(WATCHED, rows)

    @cached_property
    def _history(self) -> str:
        events = self.stored(f"{on_days(self.context.state.days)} AND NOT ({self.replaced})")
        return self.engine.scratch(f"SELECT * REPLACE ('' AS event_key) FROM {self._traces(events)}")

    def _traces(self, events: Events) -> str:
        return self._sql("traces", events=events, moment=MOMENT)

    def _doomed(self, traces: str) -> str:
        # No parameter's name starts with an underscore.
        return f"(SELECT DISTINCT event_key AS _key, until AS _until FROM {self._judge(traces)} WHERE until > 0)"

    def _judge(self, traces: str) -> str:
        return self._sql("rule", traces=traces, evidence=self._evidence, known=self._known, always=ALWAYS)

    def _sql(self, name: str, **values: Any) -> str:
        return inline(self.context.sql(SQL / f"{name}.sql", users=self.users, **values))

    def hashes(self, ids: Iterable[str]) -> str:
        return self.engine.upload_rows(Table("ids", WATCHED.pick("id_hash")), [(id_hash,) for id_hash in ids])
