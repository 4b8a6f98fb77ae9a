"""Keeping the sample export's folder up to date, as GA4 would."""

from datetime import date, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pyarrow.parquet as pq

from identity_assets.days import days_between
from identity_assets.demo import events
from identity_assets.errors import SettingError
from identity_assets.settings.demo import DEMO_MARKER

DAYS = 60


def write(folder: Path, today: date, zone: ZoneInfo) -> list[Path]:
    """Add the shards that the folder lacks, from its first day to today. Returns them."""
    _claim(folder)
    wanted = {day: _shard(folder, day) for day in days_between(first_day(folder, today), today)}
    wanted[today] = _shard(folder, today, "events_intraday")
    missing = {day: path for day, path in wanted.items() if not path.exists()}
    for day, table in events.by_day(min(missing), max(missing), zone) if missing else []:
        if day in missing:
            # Hidden until it is whole, so that an interrupted demo leaves no broken shard.
            pq.write_table(table, folder / ".partial")
            (folder / ".partial").replace(missing[day])
            if day < today:
                _shard(folder, day, "events_intraday").unlink(missing_ok=True)
    return list(missing.values())


def first_day(folder: Path, today: date) -> date:
    present = [date.fromisoformat(path.stem[-8:]) for path in folder.glob(f"events_*{'[0-9]' * 8}.parquet")]
    return min([today - timedelta(DAYS - 1), *present])


def _shard(folder: Path, day: date, kind: str = "events") -> Path:
    return folder / f"{kind}_{day:%Y%m%d}.parquet"


def _claim(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / DEMO_MARKER).exists() and any(folder.iterdir()):
        raise SettingError(f"{folder} holds files that are not the demo's. Move them, or use another folder.")
    (folder / DEMO_MARKER).touch()
