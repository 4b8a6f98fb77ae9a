from collections.abc import Sequence
from dataclasses import astuple
from datetime import date, timedelta
from pathlib import Path

from identity_assets.assets.checks import Check, Finding, finding, no_rows
from identity_assets.assets.core import erasure
from identity_assets.assets.core.events import DEVICE_DAYS, RAW, carried, with_params
from identity_assets.assets.model import Model
from identity_assets.assets.step import Step
from identity_assets.errors import SettingError
from identity_assets.export import open_export, schema
from identity_assets.export.shards import SHARDS, Inventory, loaded_shards
from identity_assets.settings import DEMO_MARKER, OWN_WAREHOUSE, days_between
from identity_assets.warehouse.sql import on_days

SQL = Path(__file__).with_suffix(".sql")


def build(step: Step) -> str:
    _keep_demo_data_apart(step)
    export = open_export(step.warehouse)
    inventory = Inventory(export, loaded_shards(step.engine), step.settings.start_date)
    wanted = {*step.requested, *(inventory.loaded if step.is_rebuild else [])}
    step.days = sorted(wanted & inventory.readable)
    step.loaded_days = sorted({*inventory.loaded, *step.days})
    step.exported_days = sorted({*inventory.loaded, *inventory.present})
    _say_what_is_passed_over(step, inventory)

    def flatten(days: Sequence[date]) -> str:
        events = export.relation([shard for day in days for shard in inventory.sources(day)])
        select = step.sql(SQL, export=events, params=schema.PARAMS, carried=carried(step.settings))
        return step.engine.receive(export.engine, select)

    with export.reading([shard for day in step.days for shard in inventory.sources(day)]):
        arrivals = erasure.screen(step, {batch[0]: flatten(batch) for batch in step.batches(step.days)})
        rows = step.overwrite(step.table, step.days, lambda batch: f"SELECT * FROM {arrivals[batch[0]]}")

    devices = f"SELECT DISTINCT event_date, user_pseudo_id FROM {rows} WHERE user_pseudo_id IS NOT NULL"
    step.overwrite(DEVICE_DAYS, step.days, lambda batch: f"{devices} AND {on_days(batch)}", quietly=True)
    step.engine.write(f"DELETE FROM {step.engine.name(SHARDS.name)} WHERE {on_days(step.days)}")
    shards = [shard for day in step.days for shard in inventory.present[day]]
    step.engine.insert(SHARDS, [astuple(shard) for shard in shards])
    step.pass_on(days=step.days)
    return rows


def _keep_demo_data_apart(step: Step) -> None:
    source, warehouse = step.settings.source, step.settings.warehouse
    is_demo = isinstance(source, Path) and any((f / DEMO_MARKER).exists() for f in (source, source.parent))
    if step.state.is_demo not in (None, is_demo) or (is_demo and warehouse == OWN_WAREHOUSE):
        raise SettingError(
            f"{warehouse} is for your own events, so the demo's stay out. Set IDENTITY_SOURCE to your export."
            if is_demo
            else f"{warehouse} holds the demo's events. Set IDENTITY_WAREHOUSE to another place for your own."
        )
    step.state.is_demo = is_demo


def _say_what_is_passed_over(step: Step, inventory: Inventory) -> None:
    say = step.warehouse.say
    if early := inventory.too_early:
        say(f"Not loaded: {early[0]} to {early[-1]}, before IDENTITY_START_DATE")
    for day in sorted(inventory.present.keys() - inventory.readable):
        say(f"Kept {day} as it was loaded: a shard of it is gone from the source, so a reload would lose events")
    for day in step.days:
        sources = inventory.sources(day)
        if lesser := [shard.name for shard in inventory.present[day] if shard not in sources]:
            say(f"{day} comes from {sources[0].name}, which supersedes {', '.join(lesser)}")


def _missing_days(step: Step) -> Finding:
    known = step.exported_days
    span = days_between(step.settings.start_date or known[0], known[-1]) if known else []
    # Yesterday's shard is not due until later today, and `export_is_fresh` watches the newest days.
    due = step.settings.today() - timedelta(2)
    missing = sorted({*span, *(day for day in step.requested if day <= due)} - {*known})
    return finding(
        [f"no shard for {day}" for day in missing if day < step.settings.today()],
        "If GA4 exported these days, add them to the source and the next run loads them.",
    )


def _stale_export(step: Step) -> Finding:
    newest = max(step.exported_days, default=None)
    is_fresh = newest and newest >= step.settings.window()[0]
    return finding(
        [] if is_fresh else [f"no shard after {newest}" if newest else "no shard"],
        "If this property is live, check that its export still runs.",
    )


raw_ga4_events = Model(
    RAW,
    "One typed, flat row for each exported event. A day comes from its daily shard, else fresh, else intraday.",
    build,
    checks=[
        no_rows(
            "events_have_sessions",
            "At most 5% of a day's events with a device lack a `ga_session_id`.",
            """SELECT event_date, COUNTIF(ga_session_id IS NULL) / COUNT(*) AS share FROM {{ rows }}
            WHERE user_pseudo_id IS NOT NULL GROUP BY event_date HAVING share > 0.05 ORDER BY event_date""",
            "{share:.0%} without a session on {event_date}",
            "These events are stitched but are in no session. Check that server-side tags send `session_id`.",
            blocking=False,
        ),
        Check("no_missing_days", "Every past day has a shard.", _missing_days, blocking=False),
        Check("export_is_fresh", "The newest shard is inside the window.", _stale_export, blocking=False),
    ],
    settings=["carried_params"],
    tables_for=lambda settings: [with_params(RAW, settings), DEVICE_DAYS, SHARDS, erasure.FORGOTTEN],
)
