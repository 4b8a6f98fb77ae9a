from collections.abc import Sequence
from datetime import date
from pathlib import Path

from identity_assets.assets.checks import no_rows
from identity_assets.assets.core import export_checks, kept_user_ids
from identity_assets.assets.core.events import RAW, carried, with_params
from identity_assets.assets.model import Model
from identity_assets.demo.guard import keep_demo_data_apart
from identity_assets.export import schema
from identity_assets.export.choice import choose
from identity_assets.export.inventory import Inventory, take_inventory
from identity_assets.export.load import Loaded, Loader
from identity_assets.export.shards import SHARDS
from identity_assets.privacy import tables as privacy
from identity_assets.privacy.screen import screen
from identity_assets.runtime.context import Context, Render, Written
from identity_assets.runtime.kinds import Load
from identity_assets.settings import MAIN_PROPERTY, Settings
from identity_assets.warehouse.sql import union

SQL = Path(__file__).with_suffix(".sql")


def _load(context: Context) -> Written:
    request, erased, owed = context.request, set[date](), set[tuple[str, date]]()

    def flatten(export: str, name: str) -> str:
        return _select(context.sql, context.settings, export, name)

    def screened(arrivals: list[str], replaced: str) -> Sequence[str]:
        kept_user_ids.fill_again(context, replaced)
        found = screen(context, arrivals, replaced, _kept_days(inventory))
        erased.update(found.erased_days)
        owed.update(found.read_again)
        return found.arrivals

    keep_demo_data_apart(context)
    inventory = take_inventory(context.warehouse, reuse=True, may_be_gone=not context.state.has(RAW.name))
    reloads = choose(inventory, request.days, reread=context.plan.is_rebuild, accept_fewer=request.accept_fewer)
    loader = Loader(context.warehouse, context.table, inventory, flatten, screened)
    loaded = loader.write(reloads)
    if context.plan.is_rebuild:
        loader.outdate_absent_shards()
    _say_what_is_passed_over(context, inventory, loaded.days)
    context.state.days = sorted({*context.state.days, *loaded.days})
    if owed:
        # Events that were erased from these days have turned out to be someone else's.
        due = choose(inventory, {day for _, day in owed}, reread=False, accept_fewer=False)
        again = loader.write([reload for reload in due if reload.day.key in owed])
        loaded = Loaded(sorted({*loaded.days, *again.days}), [*loaded.rows, *again.rows])
    rows = union(loaded.rows or [context.table.nothing])
    kept = (_kept_days(inventory) | {*context.state.days} - {*loaded.days}) & {*request.days}
    return Written(rows, loaded.days, dict.fromkeys(erased, 0), details=inventory, kept=sorted(kept))


def _kept_days(inventory: Inventory) -> set[date]:
    """Those of which the warehouse may be the only copy."""
    return {day.event_date for day in inventory.days.values() if day.recorded and not day.is_safe_to_load}


def _select(render: Render, settings: Settings, export: str = "export", name: str = MAIN_PROPERTY) -> str:
    return render(SQL, export=export, property=name, params=schema.PARAMS, carried=carried(settings))


def _say_what_is_passed_over(context: Context, inventory: Inventory, written: Sequence[date]) -> None:
    say, dates = context.warehouse.say, set(written)
    if early := inventory.too_early:
        say(f"Not loaded: {early[0]} to {early[-1]}, before IDENTITY_START_DATE")
    for day in inventory.days.values():
        if day.has_expired and day.present:
            say(f"Kept {day} as it was loaded: a shard of it is gone from the source, so a reload would lose events")
        elif day.event_date in dates and not day.is_changed and len(day.sources) < len(day.usable):
            lesser = ", ".join(shard.name for shard in day.usable if shard not in day.sources)
            say(f"{day} comes from {min(day.sources, key=lambda shard: shard.rank).name}, which supersedes {lesser}")


raw_ga4_events = Model(
    RAW,
    "One typed, flat row for each exported event. A day comes from its daily shard, else fresh, else intraday.",
    Load(_load, _select, keeps=[SHARDS, *privacy.KEPT]),
    checks=[
        no_rows(
            "events_have_sessions",
            "At most 5% of a day's events with a device lack a `ga_session_id`.",
            """SELECT event_date, IF(property = 'main', '', ' of ' || property) AS whose,
              COUNTIF(ga_session_id IS NULL) / COUNT(*) AS share
            FROM {{ rows }} WHERE user_pseudo_id IS NOT NULL GROUP BY 1, 2 HAVING share > 0.05 ORDER BY 1, 2""",
            "{share:.0%} without a session on {event_date}{whose}",
            "These events are stitched but are in no session. Check that server-side tags send `session_id`.",
            blocking=False,
        ),
        *export_checks.CHECKS,
    ],
    figures="SELECT event_date, COUNT(*) AS events FROM {{ rows }} GROUP BY event_date",
    varies=lambda settings: {"table": with_params(RAW, settings)},
)
