"""Partitions, the job, the schedule and the sensor."""

import hashlib
from datetime import date

import dagster as dg

from identity_assets.assets.tags import DAYS_TAG, encode_days, range_tags
from identity_assets.errors import LockedError, SettingError
from identity_assets.export import open_export
from identity_assets.export.shards import Inventory, loaded_shards
from identity_assets.settings import Settings
from identity_assets.warehouse.connection import Warehouse

job = dg.define_asset_job("refresh_identity", description="Loads days and brings every table up to date.")


def daily_partitions(first_day: date, settings: Settings) -> dg.DailyPartitionsDefinition:
    # The offset makes today a partition, for the intraday shard.
    return dg.DailyPartitionsDefinition(start_date=str(first_day), timezone=settings.timezone.key, end_offset=1)


def take_inventory(warehouse: Warehouse) -> Inventory:
    return Inventory(open_export(warehouse), loaded_shards(warehouse.engine), warehouse.settings.start_date)


def window_schedule(settings: Settings, first_day: date) -> dg.ScheduleDefinition:
    def request(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        window = settings.window(context.scheduled_execution_time.astimezone(settings.timezone).date())
        return dg.RunRequest(tags=range_tags([day for day in window if day >= first_day]))

    try:
        return dg.schedule(
            settings.schedule,
            name="daily_window",
            description="Rematerializes today and the days before it that GA4 may still change, in one run.",
            job=job,
            execution_timezone=settings.timezone.key,
        )(request)
    except dg.DagsterInvalidDefinitionError as error:
        raise SettingError(f"IDENTITY_SCHEDULE: {error}") from None


def shard_sensor(settings: Settings, first_day: date) -> dg.SensorDefinition:
    @dg.sensor(job=job, minimum_interval_seconds=900)
    def changed_shards(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Loads shards that appear or change outside the schedule's window."""
        try:
            with Warehouse(settings.model_copy(update={"lock_wait_seconds": 0}), context.log.info) as warehouse:
                inventory = take_inventory(warehouse)
        except LockedError:
            return dg.SkipReason("The warehouse is in use.")
        days = {day for day in inventory.changed if day < settings.window()[0]}
        if not days:
            return dg.SkipReason("No shard outside the window is new or changed.")
        # With the date in the key, a failed run is tried again daily rather than at every tick.
        shards = repr([settings.today(), *(inventory.sources(day) for day in sorted(days))])
        return dg.RunRequest(
            run_key=hashlib.sha256(shards.encode()).hexdigest(),
            tags={**range_tags([max(*days, first_day)]), DAYS_TAG: encode_days(days)},
        )

    return changed_shards
