"""Run tags that tell the assets what to do. Unlike run config, they fit any selection of assets."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from identity_assets.settings import days_between

# Days to load beside the run's range. Dagster pays for every day of a range, so none should span a gap.
DAYS_TAG = "identity_assets/days"
FULL_REFRESH_TAG = "identity_assets/full_refresh"


def range_tags(days: Sequence[date]) -> dict[str, str]:
    """One run for consecutive days. Schedules ignore RunRequest's own `partition_key_range`."""
    return {
        "dagster/asset_partition_range_start": str(days[0]),
        "dagster/asset_partition_range_end": str(days[-1]),
    }


def encode_days(days: Iterable[date]) -> str:
    """As in 2026-01-01...2026-01-31,2026-03-05...2026-03-05."""
    chosen, step = set(days), timedelta(1)
    firsts = sorted(day for day in chosen if day - step not in chosen)
    lasts = sorted(day for day in chosen if day + step not in chosen)
    return ",".join(f"{first}...{last}" for first, last in zip(firsts, lasts, strict=True))


def decode_days(text: str) -> list[date]:
    stretches = [map(date.fromisoformat, stretch.split("...")) for stretch in text.split(",") if stretch]
    return [day for stretch in stretches for day in days_between(*stretch)]
