"""Finding a person's rows in any table, by the names of its columns."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from identity_assets.privacy.events import NEEDED, Events
from identity_assets.privacy.verdict import SQL, Verdict
from identity_assets.warehouse.sql import one_of, union

PEOPLE = ("resolved_user_id", "customer_id")  # Each holds a user or an anonymous device.
USER, DEVICE, USERS_OF_DEVICE = "user_id", "user_pseudo_id", "all_user_ids"
KEYS = ("session_id", "conversion_id")  # These lead from a table that names people to one that does not.

# Each of their rows is made from one event, but lacks the link values that can make it a person's. Its day and time:
OF_ONE_EVENT = {
    **dict.fromkeys(("_purchases", "_orders", "_conversion_events"), ("event_date", "event_timestamp")),
    "conversions": ("conversion_date", "UNIX_MICROS(converted_at)"),
}


def event_key(day: str = "event_date", time: str = "event_timestamp") -> str:
    """What such a row shares with its raw event."""
    parts = (day, time, "property", "event_name", DEVICE)
    return " || ' ' || ".join(f"COALESCE(CAST({part} AS STRING), '')" for part in parts)


@dataclass(frozen=True)
class Stored:
    """A table or view as it is in the warehouse, which may not be as it is declared today."""

    name: str
    columns: Collection[str]

    @property
    def has_events(self) -> bool:
        return NEEDED.issubset(self.columns)

    @property
    def names_people(self) -> bool:
        return any(column in self.columns for column in (*PEOPLE, USER, DEVICE))

    @property
    def tells_users_from_devices(self) -> bool:
        """The marts take a user and a device with the same ID for one visitor."""
        return self.has_events or (self.names_people and not {*PEOPLE}.intersection(self.columns))


class Holdings:
    def __init__(self, verdict: Verdict) -> None:
        self.verdict, self._engine = verdict, verdict.engine
        watched = verdict.hashes(verdict.links.watched)
        select = verdict.context.sql(SQL / "theirs.sql", judged=verdict.judged, watched=watched, users=verdict.users)
        self.ids = self._engine.scratch(select)

    @cached_property
    def tables(self) -> list[Stored]:
        """All that the warehouse has a record of building, whether or not this process declares them."""
        found = (Stored(name, self._engine.columns(name)) for name in self.verdict.context.state.builds)
        return [table for table in found if table.columns]

    def by_rule(self, table: Stored, where: str) -> str:
        """A filter for the person's rows in a table of events. It looks only at those that match `where`."""
        relation = f"(SELECT * FROM {self._engine.name(table.name)} WHERE {where})"
        events = Events(relation, table.columns, self.verdict.context)
        return f"{events.mark} IN (SELECT mark FROM {self.verdict.going(events)})"

    def by_name(self, table: Stored) -> list[str]:
        """Filters for the rows that name the person, or a device that was theirs alone."""
        kinds = {**dict.fromkeys(PEOPLE, ("user", "device")), USER: ("user",), DEVICE: ("device",)}
        return [self.is_among(f"`{column}`", *of) for column, of in kinds.items() if column in table.columns]

    def by_key(self, table: Stored) -> list[str]:
        """Filters for the rows with the keys of the person's rows in other tables."""
        keys = [key for key in KEYS if key in table.columns and key in self._keys]
        return [f"CAST(`{key}` AS STRING) IN (SELECT id FROM {self._keys[key]})" for key in keys]

    def is_among(self, expression: str, *kinds: str) -> str:
        """The kinds are those of theirs.sql."""
        id_hash = f"TO_HEX(SHA256(CAST({expression} AS STRING)))"
        return f"{id_hash} IN (SELECT id_hash FROM {self.ids} WHERE {one_of('kind', kinds)})"

    @cached_property
    def _keys(self) -> dict[str, str]:
        found = {key: list(self._values_of(key)) for key in KEYS}
        return {key: self._engine.scratch(f"SELECT DISTINCT id FROM {union(of)}") for key, of in found.items() if of}

    def _values_of(self, key: str) -> Iterator[str]:
        for table in self.tables:
            if key in table.columns and table.names_people and not table.has_events:
                where = " OR ".join(self.by_name(table))
                yield f"(SELECT CAST(`{key}` AS STRING) AS id FROM {self._engine.name(table.name)} WHERE {where})"
