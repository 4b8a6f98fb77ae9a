"""Answering an access request: the rows that forgetting the person would remove."""

from functools import cached_property

from identity_assets.errors import SettingError
from identity_assets.privacy.erasure import Erasure
from identity_assets.privacy.holdings import DEVICE, OF_ONE_EVENT, PEOPLE, USERS_OF_DEVICE, Holdings, Stored, event_key
from identity_assets.privacy.naming import look_up, subjects_of
from identity_assets.privacy.stored import raw_step
from identity_assets.privacy.tables import TRACES, Kind, hashed
from identity_assets.privacy.verdict import Verdict, crm_for_request
from identity_assets.runtime.context import Plan
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.engine import Row
from identity_assets.warehouse.sql import on_days


class Access:
    def __init__(self, warehouse: Warehouse, person: str, chosen: Kind | None) -> None:
        step = raw_step(warehouse)
        context = step.context(step.node, Plan())
        crm = crm_for_request(context)
        (named,) = look_up(context, [person], [], crm)
        is_shared = named.device_users > 1 or person in context.settings.excluded_devices
        if is_shared and Kind.DEVICE in named.kinds(chosen):
            raise SettingError(f"{person!r} is a device that several people use. Name the user.")
        # Those who were forgotten have no part in this, so the evidence is gathered afresh.
        verdict = Verdict(context, subjects_of([named], chosen), crm)
        verdict.reach(TRACES.nothing, set(), set(), is_complete=False)
        self._engine, self._holdings = context.engine, Holdings(verdict)
        self._erasure = Erasure(verdict)
        self._days = on_days(self._erasure.counts)
        ids = self._engine.query(f"SELECT id_hash FROM {self._holdings.ids} WHERE kind IN ('user', 'device')")
        self._theirs = {row["id_hash"] for row in ids}
        self.rows: dict[str, list[Row]] = {}
        self.unsearched: list[str] = []  # Tables with no column that tells whose a row is.
        for table in self._holdings.tables:
            filters = [*self._filters(table), *self._by_event(table)]
            if filters and named.is_two_people and not table.tells_users_from_devices:
                self.unsearched.append(table.name)
            elif filters:
                rows = self._engine.query(f"SELECT * FROM {self._engine.name(table.name)} WHERE {' OR '.join(filters)}")
                self.rows[table.name] = sorted(map(self._without_others, rows), key=_in_order)
            elif table.name not in step.catalog.nodes:
                self.unsearched.append(table.name)

    def _filters(self, table: Stored) -> list[str]:
        holdings = self._holdings
        if table.has_events:
            return [f"{self._days} AND {holdings.by_rule(table, self._days)}"]
        if USERS_OF_DEVICE in table.columns and DEVICE in table.columns:
            return [*holdings.by_name(table), holdings.is_among(DEVICE, "signed_in_on")]
        return holdings.by_name(table) if table.names_people else holdings.by_key(table)

    def _by_event(self, table: Stored) -> list[str]:
        if table.name not in OF_ONE_EVENT or not self._erasure.counts:
            return []
        return [f"{event_key(*OF_ONE_EVENT[table.name])} IN (SELECT id FROM {self._event_keys})"]

    @cached_property
    def _event_keys(self) -> str:
        """Those that their events share with nobody else's."""
        events = self._holdings.verdict.stored(self._days)
        is_theirs = f"{events.mark} IN (SELECT mark FROM {self._erasure.going})"
        judged = f"SELECT {event_key()} AS id, {is_theirs} AS is_theirs FROM {events.relation}"
        return self._engine.scratch(f"SELECT id FROM ({judged}) GROUP BY id HAVING LOGICAL_AND(is_theirs)")

    def _without_others(self, row: Row) -> Row:
        """A row can be theirs and still name a housemate."""
        users = row.get(USERS_OF_DEVICE) or []
        if not all(map(self._is_theirs, users)):
            # All else in a shared device's row is made from everyone's sign-ins.
            return dict.fromkeys(row) | {DEVICE: row.get(DEVICE), USERS_OF_DEVICE: [*filter(self._is_theirs, users)]}
        others = [column for column in PEOPLE if row.get(column) is not None and not self._is_theirs(row[column])]
        owner = next((column for column in PEOPLE if column in row), "")
        if owner in others and row[owner] == row.get(DEVICE):
            others.remove(owner)
        if owner in others and "session_id" in row:
            others.append("session_id")
        return row | dict.fromkeys(others)

    def _is_theirs(self, value: object) -> bool:
        return hashed(str(value)) in self._theirs


def _in_order(row: Row) -> tuple[object, ...]:
    return row.get("event_timestamp") or 0, repr(row)
