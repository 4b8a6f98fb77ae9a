"""Partitions, the schedule, the sensor and the freshness policy."""

import hashlib
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from typing import Any

import dagster as dg

from identity_assets.assets.migrations import open_state
from identity_assets.days import encode_days
from identity_assets.errors import LockedError, SettingError
from identity_assets.export import inventory as exports
from identity_assets.orchestration.io_manager import WarehouseIOManager
from identity_assets.orchestration.names import Names
from identity_assets.orchestration.tags import DAYS_TAG, range_tags
from identity_assets.pending import take_inventory
from identity_assets.runtime.catalog import Catalog
from identity_assets.runtime.state import State
from identity_assets.settings import Settings

Job = Any  # Dagster does not export the type that `define_asset_job` returns.

_UNDER_WAY = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
_LONGEST_RUN = timedelta(hours=12)  # One that was killed stays "started".


def daily_partitions(first_day: date, settings: Settings) -> dg.DailyPartitionsDefinition:
    # The offset makes today a partition, for the intraday shard.
    return dg.DailyPartitionsDefinition(start_date=str(first_day), timezone=settings.timezone.key, end_offset=1)


def window_schedule(settings: Settings, names: Names, job: Job, first_day: date) -> dg.ScheduleDefinition:
    def request(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        today = context.scheduled_execution_time.astimezone(settings.timezone).date()
        if today < first_day:
            return dg.SkipReason(f"{today} is before the first partition, {first_day}.")
        return dg.RunRequest(
            run_config={"resources": {names.resource: {"config": {"load_changed_shards": True}}}},
            tags=range_tags([day for day in settings.window(today) if day >= first_day]),
        )

    try:
        return dg.schedule(
            settings.schedule,
            name=names.of("daily_window"),
            description="Reloads the days that GA4 may still change, and any older shard that is new or changed.",
            job=job,
            execution_timezone=settings.timezone.key,
        )(request)
    except dg.DagsterInvalidDefinitionError as error:
        raise SettingError(f"IDENTITY_SCHEDULE: {error}") from None


def shard_sensor(settings: Settings, names: Names, job: Job, first_day: date, catalog: Catalog) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.of("changed_shards"), job=job, minimum_interval_seconds=900, required_resource_keys={names.resource}
    )
    def changed_shards(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Runs the job when a shard is new or changed, or a table is stale."""
        under_way = dg.RunsFilter(
            job_name=names.job, statuses=_UNDER_WAY, created_after=datetime.now(UTC) - _LONGEST_RUN
        )
        if context.instance.get_runs(under_way, limit=1):
            return dg.SkipReason("A run is under way.")
        manager: WarehouseIOManager = getattr(context.resources, names.resource)
        try:
            with manager.warehouse(context.log.info, lock_wait_seconds=0) as warehouse:
                inventory, state = take_inventory(warehouse), open_state(warehouse)
                days = _days_to_load(inventory, settings)
        except LockedError:
            return dg.SkipReason("The warehouse is in use.")
        stale = _stale(catalog, state)
        if not (days or stale):
            return dg.SkipReason("No shard is new or changed, and no table is stale.")
        # A run that failed is tried again when something that could help has changed, or else the next day.
        cause = [settings.today(), settings.hashes(), stale, *(inventory.sources(day) for day in sorted(days))]
        last = min(max(*days or state.days, first_day), settings.today())
        return dg.RunRequest(
            run_key=hashlib.sha256(repr(cause).encode()).hexdigest(),
            tags={**range_tags([last]), DAYS_TAG: encode_days(days)},
        )

    return changed_shards


def _days_to_load(inventory: exports.Inventory, settings: Settings) -> set[date]:
    """Inside the window only daily shards count, since the others change all day."""
    daily = {shard.event_date for shard in inventory.changed_shards() if shard.rank == 0}
    return {day for day in inventory.changed if day in daily or day < settings.window()[0]}


def _stale(catalog: Catalog, state: State) -> list[tuple[str, int]]:
    """Each stale table with its revision, which a blocked run leaves as it was."""
    tables = catalog.stale(catalog.assets, state) if state.days else []
    return [(table, state.builds[table].revision if table in state.builds else 0) for table in tables]


def freshness_policy(settings: Settings) -> dg.FreshnessPolicy:
    """Warns soon after a scheduled run is missed, and fails a day later."""
    fields = settings.schedule.split()
    run_days = dg.TimeWindowPartitionsDefinition(
        start="2024-01-01",
        end="2025-04-01",
        fmt="%Y-%m-%d",
        cron_schedule=" ".join(["0", "0", *fields[2:]]) if fields[2:] else settings.schedule,
    ).get_partition_keys()
    gaps = (date.fromisoformat(later) - date.fromisoformat(day) for day, later in pairwise(run_days))
    longest = max(gaps, default=timedelta(366))
    return dg.FreshnessPolicy.time_window(longest + timedelta(1), warn_window=longest + timedelta(hours=3))
