"""Raw events, the mapping and stitched events."""

import re
from collections import Counter
from dataclasses import replace

from identity_assets_tests.reference.rows import grouped, moment

PURCHASES = {
    "purchase",
    "ecommerce_purchase",
    "in_app_purchase",
    "app_store_subscription_convert",
    "app_store_subscription_renew",
}
REFUNDS = {"refund", "app_store_refund"}


def stated(text):
    return None if text in ("", "(not set)") else text


def raw_row(event, rules, property="main"):
    pairs = list(event.params.items() if isinstance(event.params, dict) else event.params)
    # Of a key sent twice, the first value counts.
    params = {key: str(value) for key, value in reversed(pairs) if value is not None}
    session = re.fullmatch(r"(\d+)|s(\d+)\$.*", str(event.session))
    has_money = event.name in PURCHASES | REFUNDS
    first_touch = event.first_touch if event.name in ("first_visit", "first_open") else [None] * 3
    row = {
        "event_date": event.date,
        "event_timestamp": event.timestamp,
        "event_name": event.name,
        "user_pseudo_id": (event.device or "").strip() or None,
        "user_id": event.user,
        "ga_session_id": session and int(session[1] or session[2]),
        "stream_id": event.stream,
        "platform": "WEB",
        "device_category": event.category,
        "country": event.country,
        "page_location": event.page,
        "is_engaged": params.get("session_engaged") == "1",
        "source": event.source,
        "medium": event.medium,
        "campaign": event.campaign,
        "click_id": event.gclid,
        "transaction_id": stated(event.transaction) or params.get("transaction_id", event.transaction),
        "purchase_revenue": event.revenue,
        "purchase_revenue_in_usd": event.in_usd(event.revenue),
        "batch_page_id": None,
        "batch_ordering_id": None,
        "batch_event_index": event.batch_index,
        "property": property,
        "currency": event.currency if has_money else None,
        "event_value": event.value if has_money else None,
        "event_value_in_usd": event.in_usd(event.value) if has_money else None,
        "refund_value": event.refund,
        "refund_value_in_usd": event.in_usd(event.refund),
        "is_referrer_ignored": event.ignore_referrer in (1, "1", "true") or None,
        "dclid": stated(event.dclid),
        "msclkid": stated(event.msclkid),
        **dict(
            zip(["ga4_source", "ga4_medium", "ga4_campaign", "ga4_channel"], map(stated, event.last_click), strict=True)
        ),
        **dict(zip(["first_source", "first_medium", "first_campaign"], map(stated, first_touch), strict=True)),
    }
    carried = sorted({*rules.event_params, *rules.link_params} - {*row})
    return row | {name: params.get(name) for name in carried}


def own_user(row, rules):
    return rules.user(row["user_id"], row["user_pseudo_id"])


def sign_ins(raw, rules):
    """Each device's sign-ins, with their `user`."""
    rows = [row | {"user": own_user(row, rules)} for row in raw if row["user_pseudo_id"] not in rules.excluded_devices]
    return grouped([row for row in rows if row["user"]], "user_pseudo_id")


def with_quarantine(raw, rules):
    """The rules, with those who are over a limit set aside."""
    if rules.guard == "block":
        return rules
    pairs = {(device, row["user"]) for device, signed in sign_ins(raw, rules).items() for row in signed}
    users_on, devices_of = Counter(device for device, _ in pairs), Counter(user for _, user in pairs)
    return replace(
        rules,
        excluded_devices=(*rules.excluded_devices, *(d for d, n in users_on.items() if n > rules.max_users_per_device)),
        users_in_quarantine=tuple(user for user, n in devices_of.items() if n > rules.max_devices_per_user),
    )


def latest(signed):
    return max(signed, key=lambda row: (row["event_timestamp"], row["user"]))


def identity_mapping(raw, rules):
    return [
        {
            "user_pseudo_id": device,
            "resolved_user_id": latest(signed)["user"],
            "all_user_ids": (users := sorted({row["user"] for row in signed})),
            "user_id_count": len(users),
            "has_multiple_users": len(users) > 1,
            "first_seen_at": moment(min(row["event_timestamp"] for row in signed)),
            "last_seen_at": moment(max(row["event_timestamp"] for row in signed)),
            "last_seen_date": max(row["event_date"] for row in signed),
        }
        for device, signed in sign_ins(raw, rules).items()
    ]


def session_user(event, signed):
    session = grouped(signed, "ga_session_id")[event["ga_session_id"]]
    users = {row["user"] for row in session if row["property"] == event["property"]}
    return users.pop() if len(users) == 1 else None


def device_user(event, signed, rules):
    if signed and rules.strategy == "time_bounded":
        distances = [abs(row["event_timestamp"] - event["event_timestamp"]) for row in signed]
        signed = [row for row, distance in zip(signed, distances, strict=True) if distance == min(distances)]
    return latest(signed)["user"] if signed else None


def stitched_events(raw, rules):
    by_device = sign_ins(raw, rules)
    stitched = []
    for event in raw:
        device, session = event["user_pseudo_id"], event["ga_session_id"]
        signed = by_device[device]
        users = {
            "own": own_user(event, rules),
            "session": session_user(event, signed),
            "device": device_user(event, signed, rules),
        }
        rule = next((rule for rule, user in users.items() if user), None)
        person = users[rule] if rule else device
        suffix = "" if event["property"] == "main" else f"_{event['property']}"
        identity = {
            "resolved_user_id": person,
            "identity_rule": rule,
            "is_identified": rule is not None,
            "is_backstitched": rule in ("session", "device"),
            "is_shared_device": device in rules.excluded_devices or len({row["user"] for row in signed}) > 1,
            "session_id": None if person is None or session is None else f"{person}_{session}{suffix}",
        }
        stitched.append(event | identity)
    return stitched
