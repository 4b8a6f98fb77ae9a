"""Sets of days."""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta


def days_between(first: date, last: date) -> list[date]:
    return [first + timedelta(offset) for offset in range((last - first).days + 1)]


def batches(days: Iterable[date], size: int) -> Iterator[list[date]]:
    ordered = sorted(days)
    return (ordered[start : start + size] for start in range(0, len(ordered), size))


def _stretches(days: Iterable[date]) -> Iterator[tuple[date, date]]:
    chosen, step = set(days), timedelta(1)
    firsts = sorted(day for day in chosen if day - step not in chosen)
    lasts = sorted(day for day in chosen if day + step not in chosen)
    return zip(firsts, lasts, strict=True)


def describe_days(days: Iterable[date]) -> str:
    return ", ".join(str(first) if first == last else f"{first} to {last}" for first, last in _stretches(days))


def encode_days(days: Iterable[date]) -> str:
    """As in 2026-01-01...2026-01-31,2026-03-05...2026-03-05."""
    return ",".join(f"{first}...{last}" for first, last in _stretches(days))


def decode_days(text: str) -> list[date]:
    stretches = [map(date.fromisoformat, stretch.split("...")) for stretch in text.split(",") if stretch]
    return [day for stretch in stretches for day in days_between(*stretch)]
