"""The traffic sources that a setting could put right."""

import csv
import io
import re
from dataclasses import dataclass

from identity_assets.assets.marts.user_journey import user_journey
from identity_assets.insights.reader import Reader


@dataclass(frozen=True)
class Referrer:
    source: str
    sessions: int
    first_sessions: int
    purchases: int
    revenue: float


@dataclass(frozen=True)
class Unassigned:
    source: str
    medium: str
    sessions: int
    revenue: float
    rule: str  # A line for the file of channel rules.


def doubtful_sources(reader: Reader, top: int, email_like: str) -> tuple[list[Referrer], list[Unassigned]]:
    rows = reader.query("sources", top=top, email_like=email_like) if reader.is_current(user_journey) else []
    referrers = [
        Referrer(r["source"], r["session_count"], r["first_sessions"], r["purchases"], r["revenue"])
        for r in rows
        if r["channel"] == "Referral"
    ]
    unassigned = [
        Unassigned(r["source"], r["medium"], r["session_count"], r["revenue"], _rule(r["source"], r["medium"]))
        for r in rows
        if r["channel"] == "Unassigned"
    ]
    return referrers, unassigned


def _rule(source: str, medium: str) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow([_pattern(source), _pattern(medium), "", "CHANNEL"])
    return line.getvalue()


def _pattern(value: str) -> str:
    """Matches this value alone. It survives trimming, a terminal, and a spreadsheet's eye for formulas."""
    escaped = re.sub(r"[\\.^$*+?()[\]{}|]|^[=@-]", r"\\\g<0>", value)
    return re.sub(r"^ | $|[^ -~]", lambda c: c[0] if c[0].isalnum() else rf"\x{{{ord(c[0]):x}}}", escaped)
