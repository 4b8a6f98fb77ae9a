"""Run tags that say which days a run is for."""

from collections.abc import Sequence
from datetime import date

# Days to load beside the run's range. Dagster pays for every day of a range, so none should span a gap.
DAYS_TAG = "identity_assets/days"


def range_tags(days: Sequence[date]) -> dict[str, str]:
    """One run for consecutive days. Schedules ignore RunRequest's own `partition_key_range`."""
    return {
        "dagster/asset_partition_range_start": str(days[0]),
        "dagster/asset_partition_range_end": str(days[-1]),
    }
