"""What the shop paid for its ads."""

import csv
from collections import Counter
from datetime import date
from pathlib import Path

from identity_assets.days import days_between
from identity_assets.demo.visits import LONGEST_JOURNEY, arriving_on

CENTS_PER_CLICK = {
    "performance_max": 540,
    "trail_shoes": 420,
    "rain_jackets": 610,
    "brand": 150,
    "app_installs": 700,
    "new_collection": 380,
    "lookalikes": 1650,
}
# It costs the same each day, and nobody clicks it.
BANNER, BANNER_CENTS = ("news.example", "display", "autumn_banner"), 1200


def write(path: Path, first: date, last: date) -> None:
    cents = Counter[tuple[object, ...]]({(day, *BANNER): BANNER_CENTS for day in days_between(first, last)})
    for arrival in days_between(first - LONGEST_JOURNEY, last):
        for visit in arriving_on(arrival):
            source, medium, campaign = visit.traffic[:3]
            if first <= visit.day <= last and campaign in CENTS_PER_CLICK:
                cents[visit.day, source, medium, campaign] += CENTS_PER_CLICK[campaign]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["date", "source", "medium", "campaign", "cost"])
        writer.writerows([*key, f"{cost / 100:.2f}"] for key, cost in sorted(cents.items()))
