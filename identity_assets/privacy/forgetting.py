"""Forgetting people: erase their raw events, derive the other tables again, and clear whatever is left."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from identity_assets.assets.migrations import open_state
from identity_assets.privacy.clearing import Cleared, clear, stale_assets
from identity_assets.privacy.erasure import Erasure, rules_of
from identity_assets.privacy.naming import look_up, subjects_of
from identity_assets.privacy.stored import raw_step
from identity_assets.privacy.tables import FORGOTTEN, TRACED_UNDER, TRACES, Kind, forgotten, hashed, watch_list
from identity_assets.privacy.verdict import Verdict, crm_for_request
from identity_assets.runtime.context import Plan, Request, Written
from identity_assets.runtime.schema import add_missing
from identity_assets.runtime.sequence import Steps
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.sql import on_days

_LOSSES = """
SELECT device, removed, COALESCE(held, removed) - removed AS kept
FROM (SELECT user_pseudo_id AS device, COUNT(*) AS removed FROM {{ going }} GROUP BY 1) AS losses
LEFT JOIN (SELECT user_pseudo_id, COUNT(*) AS held FROM {{ events }} GROUP BY 1) AS events
  ON events.user_pseudo_id = losses.device
ORDER BY kept DESC, removed DESC, device
"""


@dataclass(frozen=True)
class DeviceLoss:
    device: str | None
    removed: int
    kept: int


class Forgetting:
    """What forgetting the IDs would remove. No event goes until `erase`."""

    def __init__(self, warehouse: Warehouse, typed: Sequence[str], listed: Sequence[str], chosen: Kind | None) -> None:
        self._warehouse, self._step = warehouse, raw_step(warehouse)
        context, engine = self._step.context(self._step.node, Plan()), warehouse.engine
        add_missing(engine, context.table)
        crm = crm_for_request(context)
        named = look_up(context, typed, listed, crm)
        self._subjects = subjects_of(named, chosen)
        verdict = Verdict(context, [*forgotten(engine), *self._subjects], crm)
        watched, common = watch_list(engine)
        is_current = context.state.notes.get(TRACED_UNDER) == rules_of(context)
        verdict.reach(engine.name(TRACES.name), watched, common if is_current else set(), is_complete=False)
        self._erasure = Erasure(verdict)

        self.days = list(self._erasure.counts)
        self.ids = [each.id for each in named]
        linked = verdict.links.with_links if self.days else set()
        self.unmatched = [each.id for each in named if not each.has_events(chosen) and hashed(each.id) not in linked]
        self.users_as_devices = [each.id for each in named if chosen == Kind.DEVICE and each.signs_in]
        self.losses: list[DeviceLoss] = []
        if self.days:
            events = verdict.stored(on_days(context.state.days)).relation
            rows = engine.query(context.sql(_LOSSES, going=self._erasure.going, events=events))
            self.losses = [DeviceLoss(**row) for row in rows]

    def erase(self) -> None:
        self._warehouse.engine.insert(FORGOTTEN, [astuple(subject) for subject in self._subjects])
        self._erasure.apply(is_load=False)
        self._step.record(self._step.node, Written("", self.days))
        self._step.publish()

    def derive(self) -> str | None:
        """Bring up to date every table that can be. Returns what stopped the first that could not."""
        warehouse, catalog = self._warehouse, self._step.catalog
        error = Steps(catalog, warehouse, open_state).run(stale_assets(catalog, open_state(warehouse)), Request()).error
        return str(error) if error else None

    def clear(self) -> Cleared:
        return clear(self._warehouse, self._step.catalog)
