"""Which channels and campaigns earned what, and how customers came to convert."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from identity_assets.assets.attribution.attribution import attribution
from identity_assets.assets.attribution.markov_attribution import markov_attribution
from identity_assets.assets.attribution.touchpoints import RULE_MODELS
from identity_assets.insights.reader import Reader
from identity_assets.warehouse.engine import Row

PATHS_SHOWN = 12
NO_CAMPAIGN = "(no campaign)"
AT_ONCE = "Under 30 min"
# Each band of time, with the hour at which it starts.
WAITS = {AT_ONCE: 0, "Under a day": 0.5, "1-3 days": 24, "4-7 days": 96, "8-14 days": 192, "15+ days": 360}
TOUCHES = {"1 touch": 1, "2 touches": 2, "3 touches": 3, "4 touches": 4, "5 or more": 5}


@dataclass(frozen=True)
class Credit:
    """What one model gives a channel or campaign."""

    channel: str
    campaign: str | None = None  # None for all of the channel.
    conversions: float = 0
    revenue: float = 0
    device_conversions: float = 0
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

    @property
    def measure(self) -> str:
        """What to compare by. A site that only gathers leads has no revenue."""
        return "revenue" if any(credit.revenue for credit in self.channels["linear"]) else "conversions"


def find_credit(reader: Reader) -> Attribution | None:
    if not (reader.has(attribution) and reader.has(markov_attribution)):
        return None
    rows = reader.query("credit")
    # Revenue from days without costs would flatter the return, and costs from days without events would hide it.
    first, last = reader.query("spend_period")[0].values()
    spend_days = [day for day in reader.days if first and first <= day <= last]
    lengths = reader.query("path_lengths")
    markov = [Credit(**row) for row in reader.query("markov") if row["conversions"]]
    return Attribution(
        _by_model([row | {"campaign": None} for row in rows if row["conversions"] or row["device_conversions"]]),
        _by_model(_campaigns(reader.query("credit", days=spend_days) if spend_days else rows)),
        spend_days,
        sorted(markov, key=_best_first),
        reader.query("paths", shown=PATHS_SHOWN),
        _bands(TOUCHES, lengths, "touch_count"),
        _bands(WAITS, lengths, "hours"),
        reader.settings.attribution_days,
        reader.settings.currency,
    )


def _campaigns(rows: list[Row]) -> list[Row]:
    """An ad without tags brings sales that name no campaign, so those count too in a channel that has spend."""
    paid = {row["channel"] for row in rows if row["spend"]}
    found = []
    for row in rows:
        # GA4 writes "(organic)", "(direct)" and the like where there was no campaign.
        if row["campaign"] and not re.fullmatch(r"\(.*\)", row["campaign"]):
            found.append(row)
        elif row["channel"] in paid:
            found.append(row | {"campaign": NO_CAMPAIGN})
    return found


def _by_model(rows: list[Row]) -> dict[str, list[Credit]]:
    """Added up by channel and campaign. A newsletter may share an ad's campaign, and tags may differ in case."""

    def total(group: list[Row], *models: str) -> Credit:
        figures = ("conversions", "revenue", "device_conversions", "device_revenue", "spend")
        sums = {figure: sum(row[figure] for row in group if row["model"] in models) for figure in figures}
        spelling = max(group, key=lambda row: (row["spend"], row["conversions"], row["campaign"] or ""))
        return Credit(spelling["channel"], spelling["campaign"], **sums)

    groups = defaultdict(list)
    for row in rows:
        groups[row["channel"], (row["campaign"] or "").lower()].append(row)
    ranked = sorted(groups.values(), key=lambda group: _best_first(total(group, *RULE_MODELS)))
    return {model: [total(group, model) for group in ranked] for model in RULE_MODELS}


def _best_first(credit: Credit) -> tuple[float, float, str, str]:
    return -credit.revenue, -credit.conversions, credit.channel, credit.campaign or ""


def _bands(starts: Mapping[str, float], rows: list[Row], column: str) -> dict[str, int]:
    labels, bounds = list(starts), list(starts.values())
    counts = dict.fromkeys(labels, 0)
    for row in rows:
        counts[labels[bisect_right(bounds, row[column]) - 1]] += row["conversions"]
    return counts
