"""Raw events, the mapping and stitched events."""

import re

from identity_assets_tests.reference.rows import grouped, moment


def raw_row(event, rules):
    pairs = list(event.params.items() if isinstance(event.params, dict) else event.params)
    # Of a key sent twice, the first value counts.
    params = {key: str(value) for key, value in reversed(pairs) if value is not None}
    session = re.fullmatch(r"(\d+)|s(\d+)\$.*", str(event.session))
    row = {
        "event_date": event.date,
        "event_timestamp": event.timestamp,
        "event_name": event.name,
        "user_pseudo_id": (event.device or "").strip() or None,
        "user_id": event.user,
        "ga_session_id": session and int(session[1] or session[2]),
        "stream_id": "100",
        "platform": "WEB",
        "device_category": event.category,
        "country": event.country,
        "page_location": event.page,
        "is_engaged": params.get("session_engaged") == "1",
        "source": event.source,
        "medium": event.medium,
        "campaign": event.campaign,
        "click_id": event.gclid,
        "transaction_id": event.transaction,
        "purchase_revenue": event.revenue,
        "purchase_revenue_in_usd": event.revenue,
        "batch_page_id": None,
        "batch_ordering_id": None,
        "batch_event_index": event.batch_index,
    }
    carried = sorted({*rules.event_params, *rules.link_params} - {*row})
    return row | {name: params.get(name) for name in carried}


def own_user(row, rules):
    return rules.valid(row["user_id"], row["user_pseudo_id"])


def sign_ins(raw, rules):
    """Each device's sign-ins, with their `user`."""
    rows = [row | {"user": own_user(row, rules)} for row in raw if row["user_pseudo_id"] not in rules.excluded_devices]
    return grouped([row for row in rows if row["user"]], "user_pseudo_id")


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


def inferred_user(event, signed, rules):
    """Whose an event without a user is, given its device's sign-ins."""
    in_session = {row["user"] for row in grouped(signed, "ga_session_id")[event["ga_session_id"]]}
    if len(in_session) == 1:
        return in_session.pop()
    if signed and rules.strategy == "time_bounded":
        distances = [abs(row["event_timestamp"] - event["event_timestamp"]) for row in signed]
        signed = [row for row, distance in zip(signed, distances, strict=True) if distance == min(distances)]
    return latest(signed)["user"] if signed else None


def stitched_events(raw, rules):
    by_device = sign_ins(raw, rules)
    stitched = []
    for event in raw:
        device, session = event["user_pseudo_id"], event["ga_session_id"]
        own = own_user(event, rules)
        user = own or inferred_user(event, by_device[device], rules)
        person = user or device
        identity = {
            "resolved_user_id": person,
            "is_identified": bool(user),
            "is_backstitched": bool(user and not own),
            "is_shared_device": device in rules.excluded_devices or len({r["user"] for r in by_device[device]}) > 1,
            "session_id": None if person is None or session is None else f"{person}_{session}",
        }
        stitched.append(event | identity)
    return stitched
