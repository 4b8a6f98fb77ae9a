"""Which channels and campaigns earned what, and how customers came to convert."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date

from identity_assets.assets.attribution.attribution import attribution
from identity_assets.assets.attribution.markov_attribution import markov_attribution
from identity_assets.assets.attribution.touchpoints import RULE_MODELS
from identity_assets.insights.reader import Reader
from identity_assets.warehouse.engine import Row

PATHS_SHOWN = 12
AT_ONCE = "Under 30 min"
# Each band of time, with the hour at which it starts.
WAITS = {AT_ONCE: 0, "Under a day": 0.5, "1-3 days": 24, "4-7 days": 96, "8-14 days": 192, "15+ days": 360}
TOUCHES = {"1 touch": 1, "2 touches": 2, "3 touches": 3, "4 touches": 4, "5 or more": 5}


@dataclass(frozen=True)
class Credit:
    """What one model gives a channel or campaign."""

    name: str
    conversions: float = 0
    revenue: float = 0
    device_revenue: float = 0
    spend: float = 0


@dataclass(frozen=True)
class Attribution:
    channels: dict[str, list[Credit]]  # By model. All list the same names in the same order.
    campaigns: dict[str, list[Credit]]
    spend_days: list[date]  # Those that `campaigns` cover. Without spend there are none, and it covers all.
    markov: list[Credit]
    paths: list[Row]
    touches: dict[str, int]  # Conversions in each band.
    hours: dict[str, int]
    days: int  # How far a path looks back.
    currency: str


def find_credit(reader: Reader) -> Attribution | None:
    if not (reader.has(attribution) and reader.has(markov_attribution)):
        return None
    rows = reader.query("credit")
    # Revenue from days without costs would flatter the return, and costs from days without events would hide it.
    first, last = reader.query("spend_period")[0].values()
    spend_days = [day for day in reader.days if first and first <= day <= last]
    lengths = reader.query("path_lengths")
    markov = [Credit(row.pop("channel"), **row) for row in reader.query("markov") if row["conversions"]]
    return Attribution(
        _by_model(rows, lambda row: row["channel"] if row["conversions"] or row["device_revenue"] else None),
        _by_model(reader.query("credit", days=spend_days) if spend_days else rows, _campaign),
        spend_days,
        sorted(markov, key=lambda credit: (-credit.revenue, -credit.conversions, credit.name)),
        reader.query("paths", shown=PATHS_SHOWN),
        _bands(TOUCHES, lengths, "touch_count"),
        _bands(WAITS, lengths, "hours"),
        reader.settings.attribution_days,
        reader.settings.currency,
    )


def _campaign(row: Row) -> str | None:
    # GA4 writes "(organic)", "(direct)" and the like where there was no campaign.
    is_named = row["campaign"] and not re.fullmatch(r"\(.*\)", row["campaign"])
    return row["campaign"] if is_named else "(no campaign)" if row["spend"] else None


def _by_model(rows: list[Row], name_of: Callable[[Row], str | None]) -> dict[str, list[Credit]]:
    def total(name: str, group: list[Row]) -> Credit:
        figures = ("conversions", "revenue", "device_revenue", "spend")
        return Credit(name, *(sum(row[figure] for row in group) for figure in figures))

    groups = defaultdict(list)
    for row in rows:
        if name := name_of(row):
            groups[name].append(row)
    overall = sorted(map(total, groups, groups.values()), key=lambda c: (-c.revenue, -c.conversions, c.name))
    return {
        model: [total(it.name, [row for row in groups[it.name] if row["model"] == model]) for it in overall]
        for model in RULE_MODELS
    }


def _bands(starts: Mapping[str, float], rows: list[Row], column: str) -> dict[str, int]:
    labels, bounds = list(starts), list(starts.values())
    counts = dict.fromkeys(labels, 0)
    for row in rows:
        counts[labels[bisect_right(bounds, row[column]) - 1]] += row["conversions"]
    return counts
