"""What happens during a visit and after it, as rows of a GA4 export."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from random import Random
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import pyarrow as pa

from identity_assets.days import days_between
from identity_assets.demo.schema import SCHEMA, param
from identity_assets.demo.traffic import DIRECT, GATEWAYS, Traffic
from identity_assets.demo.visits import LONGEST_JOURNEY, Visit, arriving_on, pick
from identity_assets.settings.demo import DEMO_LINK_PARAM

TRUTH_PARAM = "true_user_id"
PRODUCTS = {"trail-shoes": 129.0, "rain-jacket": 189.0, "daypack": 74.5, "wool-socks": 18.0, "headlamp": 42.9}
OFFLINE_MAPS = 4.99  # Sold through the app stores.
RETURN_DAYS = 10
STREAMS = {"WEB": "1000000001", "IOS": "1000000002", "ANDROID": "1000000003"}

Row = dict[str, Any]


class Order(NamedTuple):
    number: str
    product: str
    revenue: float
    returned_on: date | None


class Step(NamedTuple):
    event_name: str
    page: str
    traffic: Traffic = DIRECT
    is_after_timeout: bool = False  # GA4 begins a new session here.


def by_day(first: date, last: date, zone: ZoneInfo) -> Iterator[tuple[date, pa.Table]]:
    """Each day's events. They do not depend on which other days are asked for."""
    eve = first - timedelta(1)  # Its late visits cross midnight.
    visits: defaultdict[date, list[Visit]] = defaultdict(list)
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    for day in days_between(first - timedelta(RETURN_DAYS) - LONGEST_JOURNEY, last):
        for visit in arriving_on(day):
            visits[visit.day].append(visit)
        for visit in visits.pop(day):
            for row in [*(_rows(visit, zone) if day >= eve else []), *_refunds(visit, zone)]:
                rows[row["event_date"]].append(row)
        if day >= first:
            yield day, pa.Table.from_pylist(rows.pop(f"{day:%Y%m%d}"), SCHEMA).sort_by("event_timestamp")


def _order(visit: Visit, random: Random) -> Order:
    product, quantity = random.choice(list(PRODUCTS)), random.choice([1, 1, 1, 2])
    returned_on = visit.day + timedelta(random.randint(2, RETURN_DAYS)) if random.random() < 0.07 else None
    return Order(f"T{visit.seed:010}", product, PRODUCTS[product] * quantity, returned_on)


def _steps(visit: Visit, random: Random, product: str) -> Iterator[Step]:
    is_app = visit.device.is_app
    view = "screen_view" if is_app else "page_view"
    landing = random.choice(["", "new", f"products/{product}"])
    # An install's source is only in `traffic_source`.
    traffic = DIRECT if is_app and visit.is_first else visit.traffic
    if visit.is_first:
        yield Step("first_open" if is_app else "first_visit", landing, traffic)
    yield from [Step("session_start", landing, traffic), Step(view, landing, traffic)]
    is_remembered = visit.signs_in and random.random() < 0.5
    if is_remembered:
        yield Step("login", landing)
    for _ in range(int(random.expovariate(1 / 2.1))):
        page = f"products/{random.choice(list(PRODUCTS))}"
        yield from [Step(view, page), Step("view_item", page)]
    if visit.buys or random.random() < 0.1:
        yield Step("add_to_cart", f"products/{product}")
    if visit.signs_in and not is_remembered:
        yield from [Step(view, "account"), Step("login", "account")]
    if visit.buys:
        yield Step("begin_checkout", "checkout")
        gateway = DIRECT if is_app else pick(random, GATEWAYS)
        if gateway != DIRECT and random.random() < 0.3:
            yield Step("session_start", "thanks", gateway, is_after_timeout=True)
        yield from [Step(view, "thanks", gateway), Step("purchase", "thanks", gateway)]
        if not is_app and random.random() < 0.08:  # They reload the page.
            yield from [Step(view, "thanks"), Step("purchase", "thanks")]
    if is_app and random.random() < 0.05:
        yield Step("in_app_purchase", "maps")
    if random.random() < 0.6:
        yield Step("user_engagement", landing)


def _rows(visit: Visit, zone: ZoneInfo) -> Iterator[Row]:
    random, device = Random(visit.seed), visit.device
    order = _order(visit, random)
    session = _second(visit.day, visit.second, zone)
    moment, user_id = session * 10**6 + random.randrange(10**6), device.placeholder
    last_click = visit.last_click

    for index, (name, page, traffic, is_after_timeout) in enumerate(_steps(visit, random, order.product)):
        is_engaged = index >= 2 + visit.is_first
        if is_engaged:
            moment += int((random.uniform(2, 70) + 1800 * is_after_timeout) * 10**6)
        if is_after_timeout:
            session, last_click = moment // 10**6, traffic
        if name == "login":
            user_id = visit.person
        params = [param(TRUTH_PARAM, visit.person), param("session_engaged", "1" if is_engaged else "0")]
        if device.id:
            params.append(param("ga_session_id", session))
        if not device.is_app:
            params.append(param("page_location", _url(page, traffic, visit.seed)))
        row = _moment(moment, zone) | {
            "event_name": name,
            "event_params": params,
            "user_id": user_id,
            "user_pseudo_id": device.id,
            "device": (device.category,),
            "geo": (visit.country,),
            "stream_id": STREAMS[device.platform],
            "platform": device.platform,
            "collected_traffic_source": _collected(traffic, visit.seed),
            "session_traffic_source_last_click": (last_click[:4],) if device.id and last_click != DIRECT else None,
            "batch_event_index": index,
        }
        if name.startswith("first_"):
            row["traffic_source"] = visit.traffic[:3]
        elif name == "purchase":
            email_hash = hashlib.sha256(visit.person.encode()).hexdigest()
            params += [param("currency", "USD"), param(DEMO_LINK_PARAM, email_hash)]
            row["ecommerce"] = (order.number, order.revenue, order.revenue, None, None)
        elif name == "in_app_purchase":
            params += [param("currency", "USD"), param("value", round(OFFLINE_MAPS * 10**6))]
            row["event_value_in_usd"] = OFFLINE_MAPS
        yield row


def _refunds(visit: Visit, zone: ZoneInfo) -> Iterator[Row]:
    """The back office sends them under a device ID of its own, so only the order number says whose they are."""
    if visit.buys and (order := _order(visit, Random(visit.seed))).returned_on:
        yield _moment(_second(order.returned_on, visit.second, zone) * 10**6, zone) | {
            "event_name": "refund",
            "event_params": [param(TRUTH_PARAM, "back-office"), param("currency", "USD")],
            "user_pseudo_id": "back-office",
            "stream_id": STREAMS["WEB"],
            "platform": "WEB",
            "ecommerce": (order.number, None, None, order.revenue, order.revenue),
        }


def _url(page: str, traffic: Traffic, seed: int) -> str:
    query = []
    if traffic.is_tagged:
        query.append(f"utm_source={traffic.source}&utm_medium={traffic.medium}&utm_campaign={traffic.campaign}")
    if traffic.click_id:
        query.append(f"{traffic.click_id}={seed:08x}")
    return f"https://shop.example/{page}{'?' if query else ''}{'&'.join(query)}"


def _collected(traffic: Traffic, seed: int) -> tuple[str | None, ...] | None:
    if traffic == DIRECT:
        return None
    tags = ("google", "organic", "(organic)") if traffic.is_auto_tagged else traffic[:3]
    return *tags, f"{seed:08x}" if traffic.click_id == "gclid" else None


def _second(day: date, second: int, zone: ZoneInfo) -> int:
    return int(datetime.combine(day, time(), zone).timestamp()) + second


def _moment(timestamp: int, zone: ZoneInfo) -> Row:
    day = datetime.fromtimestamp(timestamp // 10**6, zone).date()
    return {"event_date": day.isoformat().replace("-", ""), "event_timestamp": timestamp}
