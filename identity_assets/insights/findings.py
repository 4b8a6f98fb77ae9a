"""Was stitching worth it? The figures, and the answer in words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from identity_assets.assets.core.stitched_events import stitched_events
from identity_assets.insights.credit import AT_ONCE, WAITS, Attribution, find_credit
from identity_assets.insights.reader import Reader
from identity_assets.warehouse.connection import Warehouse
from identity_assets.wording import USER_ID_ADVICE, count, share

WINDOW_DAYS = 3
WORTHWHILE_GAIN = 0.02  # The share of all sessions that stitching must identify.
MOST = 0.8


@dataclass(frozen=True)
class Findings:
    by_day: dict[date, Counter[str]]  # The columns of coverage.sql.
    total: Counter[str]  # Their sums, and the columns of people.sql.
    waits: dict[str, int]
    attribution: Attribution | None  # None until its tables are built.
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
            yield (
                "No event has a user_id, so there is nobody to stitch to. Send one when people sign in. "
                + USER_ID_ADVICE
            )
            return
        if not total["users"]:
            yield f"Every user_id is a placeholder. `identity-assets audit` lists them. {USER_ID_ADVICE}"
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
    return Findings(by_day, sum(by_day.values(), Counter(people)), waits, find_credit(reader), reader.caveats())
