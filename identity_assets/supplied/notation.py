"""Dates and amounts as people write them. A whole column settles what one cell leaves open, such as 01/02/2026."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from typing import TypeVar

T = TypeVar("T")

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAY_OR_TIME = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* |(t|,? )\d\d?:\d\d.*$")
_SPREADSHEET_EPOCH = date(1899, 12, 30)

# The currencies that each sign can stand for.
_SIGNS = {
    "$": "USD CAD AUD NZD MXN SGD HKD TWD ARS CLP COP",
    "US$": "USD",
    "CA$": "CAD",
    "A$": "AUD",
    "R$": "BRL",
    "€": "EUR",
    "£": "GBP",
    "¥": "JPY CNY",
    "₹": "INR",
    "₩": "KRW",
    "₺": "TRY",
    "zł": "PLN",
    "Kč": "CZK",
    "kr": "SEK NOK DKK ISK",
}
_UNIT = re.compile("|".join([r"(?<![A-Z])[A-Z]{3}(?![A-Z])", *map(re.escape, _SIGNS)]))


class NotationError(ValueError):
    """A cell cannot be read, or can be read in two ways."""

    def __init__(self, text: str, why: str) -> None:
        super().__init__(f"{text[:60]!r} {why}")


def dates(texts: Iterable[str]) -> dict[str, date]:
    readings = [partial(_date, day_first=True), partial(_date, day_first=False)]
    return _settle(texts, readings, "a date", "write dates as 2026-01-31")


def amounts(texts: Iterable[str]) -> dict[str, float]:
    readings = [partial(_amount, point=".", comma=","), partial(_amount, point=",", comma=".")]
    return _settle(texts, readings, "an amount", "write amounts as 1234.50")


def require_currency(texts: Iterable[str], currency: str) -> None:
    """Refuse any text with the code or sign of another currency."""
    for text in texts:
        if any(currency not in _SIGNS.get(unit, unit) for unit in _UNIT.findall(text)):
            raise NotationError(text, f"is not in {currency}, as revenue is; convert it, or set IDENTITY_CURRENCY")


def _settle(texts: Iterable[str], readings: Sequence[Callable[[str], T | None]], kind: str, fix: str) -> dict[str, T]:
    """Each text's value, by the one reading that fits them all."""
    options = {text: [read(text) for read in readings] for text in dict.fromkeys(texts)}
    fitting: Sequence[int] = range(len(readings))
    for text, values in options.items():
        if all(value is None for value in values):
            raise NotationError(text, f"is not {kind}; {fix}")
        if not (fitting := [n for n in fitting if values[n] is not None]):
            raise NotationError(text, f"is not written like the rows above it; {fix}")
    settled = {}
    for text, values in options.items():
        first, *others = (value for n, value in enumerate(values) if n in fitting and value is not None)
        if others and others != [first]:
            raise NotationError(text, f"could be {first} or {others[0]}; {fix}")
        settled[text] = first
    return settled


def _date(text: str, *, day_first: bool) -> date | None:
    text = _WEEKDAY_OR_TIME.sub("", " ".join(text.lower().split()))
    if re.fullmatch(r"[45]\d{4}(\.0*)?", text):
        return _SPREADSHEET_EPOCH + timedelta(int(text[:5]))
    if found := re.fullmatch(r"(\d{4})(\d\d)(\d\d)(?:\.0*)?", text) or re.fullmatch(
        r"(\d{4})[-/. ]+(\w+)[-/. ]+(\d\d?)\.?", text
    ):
        year, month, day = found.groups()
    elif found := re.fullmatch(r"(\w+)([-/., ]+)(\w+)[-/., ]+(\d\d|\d{4})", re.sub(r"(?<=\d)(st|nd|rd|th)", "", text)):
        day, separator, month, year = found.groups()
        if day.isdigit() and month.isdigit():
            if separator == "-" and len(year) == 2:  # The year could be at either end.
                return None
            if not day_first and "." not in separator:  # Nobody who uses dots puts the month first.
                day, month = month, day
        elif month.isdigit():
            day, month = month, day
    else:
        return None
    named = (n for n, name in enumerate(_MONTHS, 1) if len(month) > 2 and name.startswith(month))
    with suppress(ValueError):
        return date(int(year) + 2000 * (len(year) == 2), next(named, 0) or int(month), int(day))
    return None


def _amount(text: str, *, point: str, comma: str) -> float | None:
    text = "".join(_UNIT.sub("", text).split()).replace("\N{MINUS SIGN}", "-")
    if text in ("-", "--"):  # How accounting formats and ad platforms write zero.
        return 0
    text = re.sub(r"^\((.*)\)$|^(.*)-$", r"-\1\2", text)
    thousands = f"[{comma}'\N{RIGHT SINGLE QUOTATION MARK}]"
    grouped = rf"[1-9]\d{{0,2}}({thousands}\d{{2,3}})*{thousands}\d{{3}}"
    if not re.fullmatch(rf"[-+]?(?=[{point}]?\d)(\d*|{grouped})([{point}]\d*)?([eE][-+]?\d+)?", text):
        return None
    number = float(re.sub(thousands, "", text).replace(point, "."))
    return number if math.isfinite(number) else None
