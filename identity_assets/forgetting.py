"""Forgetting a person: find what is theirs, erase it, then let the usual run clear every derived table."""

import time
from dataclasses import dataclass

import dagster as dg

from identity_assets import runs
from identity_assets.assets import MODELS
from identity_assets.assets.core import erasure
from identity_assets.assets.core.raw_ga4_events import raw_ga4_events
from identity_assets.assets.marts.identity_resolved import identity_resolved
from identity_assets.assets.step import Step
from identity_assets.errors import SettingError
from identity_assets.insights.reader import Reader
from identity_assets.warehouse import state
from identity_assets.warehouse.change import Change
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.sql import on_days

_IS_NAMED = "{% import 'macros/ids.sql' as ids with context %}{{ ids.trimmed('user_id') }} = {{ id | literal }}"

_DEVICES = """
SELECT user_pseudo_id AS id FROM {{ ref('raw_ga4_events') }}
WHERE {{ on_days(days) }} AND user_pseudo_id IS NOT NULL AND (user_pseudo_id = {{ id | literal }} OR {{ is_named }})
{% if has_customers %}
UNION ALL
-- A device does not speak for an account, so it takes along only a customer who has none.
SELECT resolved_user_id FROM {{ ref('identity_resolved') }}
WHERE NOT is_identified AND customer_id IN (
  SELECT {{ id | literal }}
  UNION ALL
  SELECT customer_id FROM {{ ref('identity_resolved') }} WHERE resolved_user_id = {{ id | literal }} AND NOT is_known
)
{% endif %}
"""

_ENTRIES = """
{% import 'macros/ids.sql' as ids with context %}
SELECT {{ ids.hashed('id') }} AS id_hash, id = {{ id | literal }} AS is_named, {{ moment }} AS forgotten_at
FROM (SELECT id FROM {{ devices }} UNION DISTINCT SELECT {{ id | literal }})
"""


@dataclass(frozen=True)
class DeviceLoss:
    device: str | None
    removed: int
    kept: int  # Other people's signed-in events.


class Erasure:
    """What forgetting an ID would remove. Nothing is written until `apply`."""

    def __init__(self, warehouse: Warehouse, person: str) -> None:
        self._step = step = Step(raw_ga4_events, warehouse)
        engine, days = step.engine, step.loaded_days
        is_named = step.sql(_IS_NAMED, id=person)
        has_customers = identity_resolved.name in step.state.builds
        found = step.sql(_DEVICES, id=person, days=days, is_named=is_named, has_customers=has_customers)
        devices = engine.scratch(f"SELECT DISTINCT id FROM ({found})")
        self._candidates = f"(user_pseudo_id IN (SELECT id FROM {devices}) OR {is_named})"
        events = engine.scratch(
            f"SELECT event_date, event_timestamp, user_pseudo_id, user_id FROM {engine.name(raw_ga4_events.name)} "
            f"WHERE {on_days(days)} AND {self._candidates}"
        )
        spans = engine.query(f"SELECT event_date, MAX(event_timestamp) AS latest FROM {events} GROUP BY event_date")
        self.days = sorted(row["event_date"] for row in spans)
        # Devices' clocks can run ahead of ours.
        moment = max([time.time_ns() // 1000, *(row["latest"] for row in spans)])
        self._entries = engine.scratch(step.sql(_ENTRIES, id=person, devices=devices, moment=moment))
        is_gone = erasure.is_forgotten(step, self._entries)
        losses = engine.query(
            "SELECT user_pseudo_id AS device, COUNTIF(is_gone) AS removed, COUNTIF(NOT is_gone) AS kept "
            f"FROM (SELECT user_pseudo_id, {is_gone} AS is_gone FROM {events}) GROUP BY 1 ORDER BY 1"
        )
        self.losses = [DeviceLoss(**row) for row in losses]

    def apply(self) -> None:
        step = self._step
        erasure.erase(step, self._entries, self.days, self._candidates)
        step.record(raw_ga4_events.name, raw_ga4_events.fingerprint(step.settings), None, is_rebuild=False)
        step.publish()


def require_same_settings(warehouse: Warehouse) -> None:
    """Settings decide whose events are whose, so erasing under others could take the wrong ones."""
    builds = state.read(warehouse.engine).builds
    if raw_ga4_events.name not in builds:
        raise SettingError(f"{warehouse.settings.warehouse} has no events yet. Run `identity-assets run`.")
    for model in MODELS:
        if model.name in builds and builds[model.name].fingerprint != model.fingerprint(warehouse.settings):
            raise SettingError(
                f"{model.name} was built with other settings. Use those, or run `identity-assets run` first."
            )


def refuse_placeholder(warehouse: Warehouse, person: str) -> None:
    """A script that passes `null` must not erase every stranger whose tag sent it."""
    if Reader(warehouse, needs=raw_ga4_events).query("is_placeholder", id=person)[0]["is_placeholder"]:
        raise SettingError(f"{person!r} is a placeholder, which many people send. Name a user or a device.")


def links_may_be_behind(warehouse: Warehouse) -> bool:
    settings = warehouse.settings
    is_behind = identity_resolved.first_behind(state.read(warehouse.engine), settings)
    return bool(settings.link_params and (settings.crm or is_behind))


def derive(warehouse: Warehouse) -> dg.ExecuteInProcessResult | None:
    """Bring the tables that exist in line with the raw events. The export is not needed."""
    step = Step(raw_ga4_events, warehouse)
    names = [model.name for model in MODELS[1:] if model.name in step.state.builds]
    if warehouse.settings.link_params:
        names.append(identity_resolved.name)
    if not names:
        return None
    selection = dg.AssetSelection.assets(*names).upstream() - dg.AssetSelection.assets(raw_ga4_events.name)
    return runs.execute(warehouse, selection, max(step.loaded_days, default=warehouse.settings.today()))


def clear_change_log(warehouse: Warehouse) -> None:
    """The log keeps IDs for users' own marts that have yet to see them. Those rebuild instead."""
    change = Change(warehouse)
    ours = {model.name for model in MODELS}
    others = [build for name, build in change.state.builds.items() if name not in ours]
    for build in others:
        build.fingerprint = ""
    if others:
        change.engine.write(f"DELETE FROM {change.engine.name(state.CHANGES.name)} WHERE TRUE")
        change.publish()
