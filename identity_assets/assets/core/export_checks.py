"""Warnings about the exports: days that are missing, late, not loaded or held back."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta

from identity_assets.assets.checks import finding
from identity_assets.days import days_between
from identity_assets.errors import IdentityError
from identity_assets.export.choice import accept_command
from identity_assets.export.day import of_property
from identity_assets.export.inventory import Inventory, take_inventory
from identity_assets.export.shards import loaded_shards
from identity_assets.runtime.checks import Check, Finding
from identity_assets.runtime.context import Context
from identity_assets.warehouse.engine import Row
from identity_assets.wording import count


def _exported_days(context: Context) -> dict[str, set[date]]:
    """For each property in the settings, the days known to have had a shard. A load knows of more than are loaded."""
    if context.written:
        keys = [key for key, day in context.written.details.days.items() if day.recorded or day.present]
    else:
        keys = [(shard.property, shard.event_date) for shard in loaded_shards(context.engine)]
    found = defaultdict(set)
    for name, day in keys:
        found[name].add(day)
    return {name: found[name] for name in context.settings.sources}


def _missing_days(context: Context, _: list[Row]) -> Finding:
    settings, today, offenders = context.settings, context.settings.today(), []
    # Yesterday's shard is not due until later today, and `export_is_fresh` watches the newest days.
    due = {day for day in context.request.days if day <= today - timedelta(2)}
    for name, known in _exported_days(context).items():
        if len(settings.sources) > 1:
            # Each may have begun or ended on a day of its own.
            expected = {*(days_between(min(known), max(known)) if known else ())}
        else:
            expected = due | {*(days_between(settings.start_date or min(known), max(known)) if known else ())}
        offenders += [f"no shard for {day}{of_property(name)}" for day in sorted(expected - known) if day < today]
    return finding(offenders, "If GA4 exported these days, add them to the source and the next run loads them.")


def _stale_export(context: Context, _: list[Row]) -> Finding:
    offenders = [
        f"no shard{of_property(name)}" + (f" after {max(known)}" if known else "")
        for name, known in _exported_days(context).items()
        if max(known, default=date.min) < context.settings.window()[0]
    ]
    return finding(offenders, "If this property is live, check that its export still runs.")


def _not_loaded(inventory: Inventory) -> Finding:
    offenders = [f"{s.name}{of_property(s.property)} for {s.event_date}" for s in inventory.changed_shards()]
    return finding(offenders, "They are new or changed. Materialize those days, or run `identity-assets run`.")


def _held_back(inventory: Inventory) -> Finding:
    shortfalls = inventory.shortfalls()
    offenders = [
        f"{s.day} held back at {count(s.has, 'event')}, as a reload would leave {s.would_have:,}" for s in shortfalls
    ]
    day = shortfalls[0].day.event_date if shortfalls else None
    each = ", and likewise for each other day" if len(shortfalls) > 1 else ""
    return finding(offenders, f"If the source is right, run `{accept_command(day, day)}`{each}.")


def _of_inventory(judge: Callable[[Inventory], Finding]) -> Callable[[Context, list[Row]], Finding]:
    def with_inventory(context: Context, _: list[Row]) -> Finding:
        try:
            return judge(context.written.details if context.written else take_inventory(context.warehouse, reuse=True))
        except IdentityError as error:
            # The tables can be checked where the export is out of reach.
            return Finding(False, f"Could not compare with the export. {error}")

    return with_inventory


CHECKS = [
    Check("no_missing_days", "Every past day has a shard.", _missing_days, blocking=False),
    Check("export_is_fresh", "The newest shard is inside the window.", _stale_export, blocking=False),
    Check("shards_are_loaded", "No new or changed shard is waiting.", _of_inventory(_not_loaded), blocking=False),
    Check("no_days_held_back", "No day was kept from losing events.", _of_inventory(_held_back), blocking=False),
]
