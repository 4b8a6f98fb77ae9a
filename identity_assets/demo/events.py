"""What happens during a visit, as rows of a GA4 export."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from random import Random
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa

from identity_assets.demo.visits import LONGEST_JOURNEY, Visit, arriving_on
from identity_assets.settings import DEMO_LINK_PARAM, days_between

TRUTH_PARAM = "true_user_id"
PRODUCTS = {"trail-shoes": 129.0, "rain-jacket": 189.0, "daypack": 74.5, "wool-socks": 18.0, "headlamp": 42.9}

_TEXT = pa.string()
_VALUE = pa.struct(
    {"string_value": _TEXT, "int_value": pa.int64(), "float_value": pa.float64(), "double_value": pa.float64()}
)
SCHEMA = pa.schema(
    {
        "event_date": _TEXT,
        "event_timestamp": pa.int64(),
        "event_name": _TEXT,
        "event_params": pa.list_(pa.struct({"key": _TEXT, "value": _VALUE})),
        "user_id": _TEXT,
        "user_pseudo_id": _TEXT,
        "device": pa.struct({"category": _TEXT}),
        "geo": pa.struct({"country": _TEXT}),
        "stream_id": _TEXT,
        "platform": _TEXT,
        "ecommerce": pa.struct(
            {"transaction_id": _TEXT, "purchase_revenue": pa.float64(), "purchase_revenue_in_usd": pa.float64()}
        ),
        "collected_traffic_source": pa.struct(
            dict.fromkeys(["manual_source", "manual_medium", "manual_campaign_name", "gclid"], _TEXT)
        ),
        "batch_event_index": pa.int64(),
    }
)

Row = dict[str, Any]


def by_day(first: date, last: date, zone: ZoneInfo) -> Iterator[tuple[date, pa.Table]]:
    """Each day's events. They do not depend on which other days are asked for."""
    eve = first - timedelta(1)  # Its late visits cross midnight.
    visits: defaultdict[date, list[Visit]] = defaultdict(list)
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    for day in days_between(eve - LONGEST_JOURNEY, last):
        for visit in arriving_on(day):
            visits[visit.day].append(visit)
        if day >= eve:
            for visit in visits.pop(day):
                for row in _rows(visit, zone):
                    rows[row["event_date"]].append(row)
        if day >= first:
            yield day, pa.Table.from_pylist(rows.pop(f"{day:%Y%m%d}"), SCHEMA).sort_by("event_timestamp")


def _steps(visit: Visit, random: Random, product: str) -> Iterator[tuple[str, str]]:
    """The visit's event names, each with its page."""
    landing = random.choice(["", "new", f"products/{product}"])
    yield from [("session_start", landing), ("page_view", landing)]
    is_remembered = visit.signs_in and random.random() < 0.5
    if is_remembered:
        yield "login", landing
    for _ in range(int(random.expovariate(1 / 2.1))):
        page = f"products/{random.choice(list(PRODUCTS))}"
        yield from [("page_view", page), ("view_item", page)]
    if visit.buys or random.random() < 0.1:
        yield "add_to_cart", f"products/{product}"
    if visit.signs_in and not is_remembered:
        yield from [("page_view", "account"), ("login", "account")]
    if visit.buys:
        yield from [("begin_checkout", "checkout"), ("page_view", "thanks"), ("purchase", "thanks")]
        if random.random() < 0.08:  # They reload the page.
            yield from [("page_view", "thanks"), ("purchase", "thanks")]
    if random.random() < 0.6:
        yield "user_engagement", landing


def _rows(visit: Visit, zone: ZoneInfo) -> Iterator[Row]:
    random = Random(visit.seed)
    product, quantity = random.choice(list(PRODUCTS)), random.choice([1, 1, 1, 2])
    revenue = PRODUCTS[product] * quantity
    start = int(datetime.combine(visit.day, time(), zone).timestamp()) + visit.second
    source, medium, campaign, is_ad_click = visit.traffic
    traffic = (source, medium, campaign, f"Cj0K{visit.seed:08x}" if is_ad_click else None)
    constant_params = [_param(TRUTH_PARAM, visit.person), *([_param("ga_session_id", start)] * bool(visit.device.id))]
    moment, user_id = start * 10**6 + random.randrange(10**6), visit.device.placeholder

    for index, (name, page) in enumerate(_steps(visit, random, product)):
        is_landing = index < 2
        if not is_landing:
            moment += int(random.uniform(2, 70) * 10**6)
        if name == "login":
            user_id = visit.person
        params = [
            *constant_params,
            _param("page_location", f"https://shop.example/{page}"),
            _param("session_engaged", "0" if is_landing else "1"),
        ]
        if name == "purchase":
            params.append(_param(DEMO_LINK_PARAM, hashlib.sha256(visit.person.encode()).hexdigest()))
        yield {
            "event_date": datetime.fromtimestamp(moment // 10**6, zone).date().isoformat().replace("-", ""),
            "event_timestamp": moment,
            "event_name": name,
            "event_params": params,
            "user_id": user_id,
            "user_pseudo_id": visit.device.id,
            "device": (visit.device.category,),
            "geo": (visit.country,),
            "stream_id": "1000000001",
            "platform": "WEB",
            "ecommerce": (f"T{visit.seed:010}", revenue, revenue) if name == "purchase" else None,
            "collected_traffic_source": traffic if is_landing else None,
            "batch_event_index": index,
        }


def _param(key: str, value: str | int) -> tuple[str, tuple[str | None, int | None, None, None]]:
    return key, ((value, None, None, None) if isinstance(value, str) else (None, value, None, None))
