"""The optional spend table: what each campaign cost on each day."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple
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
    "date": ["date", "day", "reporting_starts"],
    "source": ["source", "utm_source"],
    "medium": ["medium", "utm_medium"],
    "campaign": ["campaign", "utm_campaign", "campaign_name"],
    "cost": ["cost", "spend", "amount_spent"],
    "currency": ["currency", "currency_code"],
    "last_day": ["reporting_ends"],
}
_OPTIONAL = ("currency", "last_day")
_TOTAL = re.compile(r"(grand |sub-?)?totals?\b.*|.* total|-*", re.IGNORECASE)
# These can stand beside a date. Google Ads repeats the second kind for each day.
_DAILY_TOTAL = re.compile(
    r"(grand |sub-?)?totals?:?|total: (account|(.* )?campaigns|search|display|shopping|video|performance max)", re.I
)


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
    last_day: date | str


def read_spend(warehouse: Warehouse) -> list[Spend]:
    """The costs, added up for each day, source, medium and campaign."""
    settings = warehouse.settings
    if not (place := settings.spend):
        return []
    columns, rows = _table(warehouse, place) if isinstance(place, BigQueryPath) else _file(place)
    cells = [{role: row[name] for role, name in columns.items()} for row in rows]
    lines = [line for row in cells if not _is_total(line := _line(row))]
    try:
        if columns["date"] == "reporting_starts":
            _require_single_days(lines)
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
    in_lower_case = ", ".join(f"`{name}` AS `{name}`" for name in columns.values())
    return columns, engine.query(f"SELECT {in_lower_case} FROM {table}")


def _columns(place: object, names: Iterable[str]) -> dict[str, str]:
    """The table's own name for each column that it has. A currency may follow in brackets."""
    bare = {re.sub(r"_?\([^()]{1,3}\)$", "", name): name for name in sorted(names, reverse=True)}
    found = {role: next((bare[name] for name in known if name in bare), None) for role, known in _NAMES.items()}
    if missing := [role for role, name in found.items() if not name and role not in _OPTIONAL]:
        raise SettingError(
            f"IDENTITY_SPEND: {place} needs the columns date, source, medium, campaign and cost, "
            f"and lacks {', '.join(missing)}. It has {', '.join(names)}."
        )
    return {role: name for role, name in found.items() if name}


def _line(row: Row) -> _Line:
    def text(role: str) -> str:
        # pandas turns a column of campaign IDs into floats if one is missing.
        cell = row.get(role)
        return "" if cell is None else f"{cell:.0f}" if isinstance(cell, float) else str(cell).strip()

    def day(role: str) -> date | str:
        return cell if isinstance(cell := row.get(role), date) else text(role)

    cost = row["cost"]
    return _Line(
        day("date"),
        text("source"),
        text("medium"),
        text("campaign"),
        (0 if math.isnan(cost) else float(cost)) if isinstance(cost, int | float | Decimal) else text("cost") or 0,
        text("currency"),
        day("last_day"),
    )


def _require_single_days(lines: Iterable[_Line]) -> None:
    for line in lines:
        if line.last_day and line.last_day != line.day:
            raise notation.NotationError(f"{line.day} to {line.last_day}", "is more than a day. Export it by day")


def _is_total(line: _Line) -> bool:
    labels = line.source, line.medium, line.campaign
    if isinstance(line.day, str) and _TOTAL.fullmatch(line.day):
        return "total" in line.day.lower() or all(map(_TOTAL.fullmatch, labels))
    is_pivot_total = not line.campaign and any(label.lower().endswith(" total") for label in labels)
    return is_pivot_total or any(map(_DAILY_TOTAL.fullmatch, labels))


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
