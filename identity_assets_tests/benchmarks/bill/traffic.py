"""A shop's traffic in miniature: few sessions a day, but every day, and values as wide as real ones.

A session has 10 events. 35% come from an earlier device, and 2% buy. A quarter of devices have an account, and
sign in halfway through every other session. What is certain at full size and rare at this one is planted.
"""

import hashlib
import random
from dataclasses import dataclass
from datetime import UTC, datetime, time

import pyarrow as pa

EVENTS_PER_SESSION = 10
ANY_ID = r"\d{10}\.\d{10}|user-\d|order-\d|^[0-9a-f]{32,}$"


def _texts(*names):
    return pa.struct(dict.fromkeys(names, pa.string()))


_CAMPAIGN = ("source", "medium", "campaign_name")
_NUMBERS = {"int_value": pa.int64(), "float_value": pa.float64(), "double_value": pa.float64()}
_PARAM = pa.struct({"key": pa.string(), "value": pa.struct({"string_value": pa.string(), **_NUMBERS})})
_REVENUE = dict.fromkeys(["purchase_revenue", "purchase_revenue_in_usd"], pa.float64())
SCHEMA = pa.schema(
    {
        "shard": pa.date32(),
        "event_date": pa.string(),
        "event_timestamp": pa.int64(),
        "event_name": pa.string(),
        "event_params": pa.list_(_PARAM),
        **dict.fromkeys(["user_id", "user_pseudo_id", "stream_id", "platform"], pa.string()),
        "device": _texts("category"),
        "geo": _texts("country"),
        "ecommerce": pa.struct({"transaction_id": pa.string(), **_REVENUE}),
        "traffic_source": _texts("source", "medium", "name"),
        "collected_traffic_source": _texts(*(f"manual_{name}" for name in _CAMPAIGN), "gclid"),
        "session_traffic_source_last_click": pa.struct(
            {
                "manual_campaign": _texts(*_CAMPAIGN),
                "cross_channel_campaign": _texts(*_CAMPAIGN, "default_channel_group", "primary_channel_group"),
            }
        ),
        **dict.fromkeys(["batch_page_id", "batch_ordering_id", "batch_event_index"], pa.int64()),
    }
)

_DIRECT = ("(direct)", "(none)", "(direct)", "Direct")
_TOUCHES = [
    ("google", "organic", "(organic)", "Organic Search"),
    ("google", "cpc", "brand_search_exact", "Paid Search"),
    ("newsletter", "email", "weekly_offers", "Email"),
    ("facebook.com", "referral", "(referral)", "Organic Social"),
    _DIRECT,
    _DIRECT,
]
_NAMES = ["session_start", *["page_view", "scroll", "user_engagement"] * 3]
_REGULAR, _FAMILY, _GUEST = -1, -2, -3


@dataclass(frozen=True)
class Session:
    device: int
    users: tuple = ()  # They sign in one after another, in its second half.
    buyer: int | None = None  # Whose email address its purchase carries.


def export(days, sessions_a_day):
    """All the days' events. `shard` holds the day, and is no column of a real export."""
    draw, devices, batches = random.Random(0), [], []
    for day in days:
        sessions = _planted(day, days)
        while len(sessions) < sessions_a_day:
            device = draw.choice(devices) if devices and draw.random() < 0.35 else len(devices)
            if device == len(devices):
                devices.append(device)
            person = device // 6
            users = (person,) if device % 4 == 0 and draw.random() < 0.5 else ()
            sessions.append(Session(device, users, person if draw.random() < 0.02 else None))
        midnight = int(datetime.combine(day, time(), UTC).timestamp())
        starts = range(midnight, midnight + 86_000, 86_000 // sessions_a_day)
        events = [
            e for session, start in zip(sessions, starts, strict=False) for e in _events(session, day, start, draw)
        ]
        batches.append(pa.RecordBatch.from_pylist(events, SCHEMA))
    return pa.Table.from_batches(batches)


def _planted(day, days):
    """The last day changes the owner of a device seen on every day, of a shared one, and of a guest's order."""
    if day == days[-1]:
        return [Session(_REGULAR, (-1,), buyer=-1), Session(_FAMILY, (-2, -3))]
    if day == days[0]:
        return [Session(_REGULAR), Session(_FAMILY, (-3, -2)), Session(_GUEST, buyer=-1)]
    return [Session(_REGULAR)]


def _events(session, day, start, draw):
    device = session.device % 10**6
    source, medium, campaign, channel = draw.choice(_TOUCHES)
    record = {"source": source, "medium": medium, "campaign_name": campaign}
    first_touch = dict(zip(("source", "medium", "name"), _TOUCHES[device % 6], strict=False))
    shared = {
        "shard": day,
        "event_date": f"{day:%Y%m%d}",
        "user_pseudo_id": f"{1_000_000_000 + device * 7}.{1_700_000_000 + device}",
        "stream_id": "1234567890",
        "platform": "WEB",
        "device": {"category": ("desktop", "mobile", "mobile")[device % 3]},
        "geo": {"country": ("United States", "Germany", "Netherlands", "Canada", "India")[device % 5]},
        "traffic_source": first_touch,
        "session_traffic_source_last_click": {
            "manual_campaign": record,
            "cross_channel_campaign": record | {"default_channel_group": channel, "primary_channel_group": channel},
        },
    }
    for step, name in enumerate(_NAMES):
        page = f"https://www.shop.example/collections/outdoor-clothing/products/waterproof-jacket-{draw.randrange(10**7):07}"
        params = {"ga_session_id": start, "page_location": page, "session_engaged": str(int(step > 1))}
        event = shared | {"event_name": name, "event_timestamp": (start + 20 * step) * 10**6}
        event |= {"batch_page_id": start * 1000 + step // 3, "batch_ordering_id": step % 3, "batch_event_index": 0}
        if step < 2 and channel != "Direct":
            tags = {f"manual_{key}": value for key, value in record.items()}
            event["collected_traffic_source"] = tags | {"gclid": f"Cj0K{start:x}" * 7 if medium == "cpc" else None}
        if step >= 5 and session.users:
            event["user_id"] = f"user-{session.users[(step - 5) * len(session.users) // 5] % 10**7:07}"
        if step == EVENTS_PER_SESSION - 1 and session.buyer is not None:
            event["event_name"] = "purchase"
            event["ecommerce"] = {"transaction_id": f"order-{start}", **dict.fromkeys(_REVENUE, 10.0 + start % 190)}
            params |= {"currency": "USD", "email_sha256": hashlib.sha256(b"%d" % session.buyer).hexdigest()}
        event["event_params"] = [
            {"key": key, "value": {"int_value" if isinstance(value, int) else "string_value": value}}
            for key, value in params.items()
        ]
        yield event
