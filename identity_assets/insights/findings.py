"""Was stitching worth it? The figures, and the answer in words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from identity_assets.assets.core.stitched_events import stitched_events
from identity_assets.assets.marts.sessions import sessions
from identity_assets.insights.reader import Reader
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.engine import Row
from identity_assets.wording import count, share

WINDOW_DAYS = 3
WORTHWHILE_GAIN = 0.02  # The share of all sessions that stitching must identify.
MOST = 0.8
AT_ONCE = "Under 30 min"
# Each band of time before the first sign-in, with the hour at which it starts.
WAITS = {AT_ONCE: 0, "Under a day": 0.5, "1-3 days": 24, "4-7 days": 96, "8-14 days": 192, "15+ days": 360}


@dataclass(frozen=True)
class Credit:
    """The first-touch revenue of a channel or campaign."""

    name: str
    sessions: int
    per_device: float
    per_person: float

    @property
    def has_revenue(self) -> bool:
        return bool(self.per_device or self.per_person)


@dataclass(frozen=True)
class Findings:
    by_day: dict[date, Counter[str]]  # The columns of coverage.sql.
    total: Counter[str]  # Their sums, and the columns of people.sql.
    waits: dict[str, int]
    channels: list[Credit] | None  # None until `sessions` is built.
    campaigns: list[Credit]
    caveats: list[str]

    def share(self, part: str, whole: str) -> float:
        return share(self.total[part], self.total[whole])

    @property
    def unit(self) -> str:
        """What the gain is measured in. Events would flatter: most sessions begin before their sign-in."""
        return "sessions" if self.total["sessions"] else "events"

    @property
    def gain(self) -> float:
        return self.share(f"{self.unit}_after", self.unit) - self.share(f"{self.unit}_before", self.unit)

    @property
    def is_worthwhile(self) -> bool:
        return self.gain >= WORTHWHILE_GAIN

    @property
    def verdict(self) -> str:
        if not self.is_worthwhile:
            return "Stitching adds little here."
        before, after = (self.share(f"{self.unit}_{when}", self.unit) for when in ("before", "after"))
        return f"Stitching raises identified {self.unit} from {before:.0%} to {after:.0%}."

    @property
    def reasons(self) -> list[str]:
        return list(self._gains() if self.is_worthwhile else self._obstacles())

    def _gains(self) -> Iterator[str]:
        total = self.total
        yield f"It gave a user to {count(total['backstitched'], 'anonymous event')}."
        if total["cross_device_users"]:
            yield f"{self.share('cross_device_users', 'users'):.0%} of users came on more than one device."
        missed = self.share("backstitched_missed", "backstitched")
        yield f"A {WINDOW_DAYS}-day window alone would have missed {missed:.0%} of the backstitched events."

    def _obstacles(self) -> Iterator[str]:
        total = self.total
        if not total["events_with_any_id"]:
            yield "No event has a user_id, so there is nobody to stitch to. Send one when people sign in."
            return
        if not total["users"]:
            yield "Every user_id is a placeholder. `identity-assets audit` lists them."
            return
        yield f"It identifies only {self.gain:.1%} more of all {self.unit}."
        if (at_once := share(self.waits[AT_ONCE], total["users"])) >= MOST:
            yield f"People sign in at once: {at_once:.0%} of users did so within 30 minutes of their first event."
        if (brief := self.share("short_lived_devices", "devices")) >= MOST:
            yield f"Cookies are short-lived: {brief:.0%} of devices were seen for less than a day."
        if (known := self.share("identified_devices", "devices")) <= 1 - MOST:
            yield f"Few people sign in: only {known:.1%} of devices ever had a user."


def find(warehouse: Warehouse) -> Findings:
    reader = Reader(warehouse, needs=stitched_events)
    by_day = {row.pop("event_date"): Counter(row) for row in reader.query("coverage", window_days=WINDOW_DAYS)}
    (people,) = reader.query("people", wait_hours=list(WAITS.values()))
    waits = {label: people.pop(f"waited_{number}") for number, label in enumerate(WAITS)}
    touches = reader.query("first_touch") if reader.has(sessions) else []
    # GA4 writes "(organic)", "(direct)" and the like where there was no campaign.
    tagged = [row for row in touches if row["campaign"] and not re.fullmatch(r"\(.*\)", row["campaign"])]
    return Findings(
        by_day,
        sum(by_day.values(), Counter(people)),
        waits,
        _credits(touches, "channel") if reader.has(sessions) else None,
        _credits(tagged, "campaign"),
        reader.caveats(),
    )


def _credits(touches: list[Row], column: str) -> list[Credit]:
    groups = defaultdict(list)
    for row in touches:
        groups[row[column]].append(row)
    credits = [
        Credit(name, *(sum(row[figure] for row in rows) for figure in ("session_count", "per_device", "per_person")))
        for name, rows in groups.items()
    ]
    return sorted(credits, key=lambda credit: (-credit.per_person, -credit.sessions, credit.name))
