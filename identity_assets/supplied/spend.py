"""The optional spend table: what each campaign cost on each day."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from identity_assets.errors import IdentityError, SettingError
from identity_assets.settings import BigQueryPath
from identity_assets.supplied import notation
from identity_assets.supplied.small_table import read_table
from identity_assets.warehouse.connection import Warehouse
from identity_assets.warehouse.engine import Row
from identity_assets.warehouse.table import Column, Table, Type

MAX_COST = 1e11

# Each column, with the other names that ad platforms and spreadsheets give it.
_NAMES = {
    "date": ["date", "day"],
    "source": ["source", "utm_source"],
    "medium": ["medium", "utm_medium"],
    "campaign": ["campaign", "utm_campaign", "campaign_name"],
    "cost": ["cost", "spend", "amount_spent"],
    "currency": ["currency", "currency_code"],
}
_TOTAL = re.compile(r"(grand |sub-?)?totals?\b.*|.* total|-*", re.IGNORECASE)
# Google Ads repeats these for each day.
_DAILY_TOTAL = re.compile(r"total: (account|(.* )?campaigns|search|display|shopping|video|performance max)", re.I)


SPEND = Table(
    "spend",
    [
        Column("spend_date", Type.DATE),
        *(Column(name, Type.STRING) for name in ("source", "medium", "campaign")),
        Column("micros", Type.INT),
    ],
)


class Spend(NamedTuple):
    """A row of SPEND."""

    date: date
    source: str
    medium: str
    campaign: str | None
    micros: int


class _Line(NamedTuple):
    """A row whose text is not yet understood."""

    day: date | str
    source: str
    medium: str
    campaign: str
    cost: float | str
    currency: str


def read_spend(warehouse: Warehouse) -> list[Spend]:
    """The costs, added up for each day, source, medium and campaign."""
    settings = warehouse.settings
    if not (place := settings.spend):
        return []
    columns, rows = _table(warehouse, place) if isinstance(place, BigQueryPath) else _file(place)
    lines = [line for row in rows if not _is_total(line := _line(*row.values()))]
    try:
        stated = {columns["cost"].partition("(")[2], *(line.currency for line in lines)}
        notation.require_currency(sorted(text.strip(")").upper() for text in stated), settings.currency)
        days = _days([line.day for line in lines], settings.timezone)
        costs = _costs([line.cost for line in lines], settings.currency)
    except notation.NotationError as error:
        raise IdentityError(f"IDENTITY_SPEND: in {place}, {error}.") from None
    totals = Counter[tuple[date, str, str, str | None]]()
    for line, day, cost in zip(lines, days, costs, strict=True):
        key = day, line.source or "(not set)", line.medium or "(not set)", line.campaign or None
        totals[key] += round(cost * 10**6)
    return [Spend(*key, micros) for key, micros in totals.items()]


def _file(path: Path) -> tuple[dict[str, str], list[Row]]:
    if not path.is_file():
        raise SettingError(f"IDENTITY_SPEND: there is no file {path}.")
    table = read_table(path, *_NAMES["date"], typed=True)
    columns = _columns(path, table.column_names)
    return columns, table.select([*columns.values()]).to_pylist()


def _table(warehouse: Warehouse, place: BigQueryPath) -> tuple[dict[str, str], list[Row]]:
    from identity_assets.export.bigquery import open_table

    engine, table, names = open_table(place, warehouse)
    columns = _columns(place, names)
    return columns, engine.query(f"SELECT {', '.join(f'`{name}`' for name in columns.values())} FROM {table}")


def _columns(place: object, names: Iterable[str]) -> dict[str, str]:
    """The table's own name for each column that it has. A currency may follow in brackets."""
    bare = {re.sub(r"_?\([^()]{1,3}\)$", "", name): name for name in sorted(names, reverse=True)}
    found = {role: next((bare[name] for name in known if name in bare), None) for role, known in _NAMES.items()}
    if missing := [role for role, name in found.items() if not name and role != "currency"]:
        raise SettingError(
            f"IDENTITY_SPEND: {place} needs the columns date, source, medium, campaign and cost, "
            f"and lacks {', '.join(missing)}. It has {', '.join(names)}."
        )
    return {role: name for role, name in found.items() if name}


def _line(day: Any, source: Any, medium: Any, campaign: Any, cost: Any, currency: Any = None) -> _Line:
    def text(cell: object) -> str:
        # pandas turns a column of campaign IDs into floats if one is missing.
        return "" if cell is None else f"{cell:.0f}" if isinstance(cell, float) else str(cell).strip()

    return _Line(
        day if isinstance(day, date) else text(day),
        text(source),
        text(medium),
        text(campaign),
        (0 if math.isnan(cost) else float(cost)) if isinstance(cost, int | float | Decimal) else text(cost) or 0,
        text(currency),
    )


def _is_total(line: _Line) -> bool:
    labels = line.source, line.medium, line.campaign
    if isinstance(line.day, str) and _TOTAL.fullmatch(line.day):
        return "total" in line.day.lower() or all(map(_TOTAL.fullmatch, labels))
    return any(map(_DAILY_TOTAL.fullmatch, labels))


def _days(cells: list[date | str], zone: ZoneInfo) -> list[date]:
    written = notation.dates(cell for cell in cells if isinstance(cell, str))

    def day(cell: date | str) -> date:
        if isinstance(cell, datetime):
            # Midnight in UTC is how a plain date is stored as a timestamp.
            is_plain = not cell.tzinfo or cell.astimezone(UTC).time() == time()
            return (cell if is_plain else cell.astimezone(zone)).date()
        return written[cell] if isinstance(cell, str) else cell

    return [day(cell) for cell in cells]


def _costs(cells: list[float | str], currency: str) -> list[float]:
    written = notation.amounts(cell for cell in cells if isinstance(cell, str))
    notation.require_currency(written, currency)
    costs = [written[cell] if isinstance(cell, str) else cell for cell in cells]
    if huge := next((cost for cost in costs if abs(cost) > MAX_COST), None):
        raise notation.NotationError(str(huge), "is too large to be a day's cost")
    return costs
