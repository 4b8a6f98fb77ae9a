"""Linking visitors into customers, and summing each customer up."""

from collections import defaultdict

from identity_assets_tests.reference import facts, orders
from identity_assets_tests.reference.rows import grouped, moment


def holders(rows, person, rules):
    """For each `name=value`, who holds it."""
    found = defaultdict(set)
    for row in rows:
        for name in rules.link_params:
            if row[person] and (value := rules.valid(row.get(name))):
                found[f"{name}={value}"].add(row[person])
    return found


def group_of(person, links):
    group = {person}
    while more := {other for people in links.values() if people & group for other in people} - group:
        group |= more
    return group


def identity_resolved(stitched, sold, rules, crm):
    histories = dict(grouped(stitched, "resolved_user_id"))
    users = {event["resolved_user_id"] for event in stitched if event["is_identified"]}
    trusted = [e for e in stitched if e["is_identified"] or e["user_pseudo_id"] not in rules.excluded_devices]
    seen = holders(trusted, "resolved_user_id", rules)
    listed = holders([row | {"user_id": rules.user(row["user_id"])} for row in crm], "user_id", rules)
    links = {key: seen[key] | listed[key] for key in {*seen, *listed} if len(seen[key]) <= 10}
    links = {key: people for key, people in links.items() if len(people) > 1}
    accounts = users.union(*(listed[key] for key in links))

    rows = []
    for person, events in histories.items():
        group = group_of(person, links)
        owners = group & accounts
        if len(owners) > 1:
            customer = person
        elif owners:
            [customer] = owners
        else:
            customer = min(group, key=lambda member: (min(e["event_timestamp"] for e in histories[member]), member))
        rows.append(
            {
                "resolved_user_id": person,
                "is_identified": person in users,
                "customer_id": customer,
                "is_known": customer in accounts,
                "link_status": "conflict" if len(owners) > 1 else "linked" if len(group) > 1 else "none",
                "evidence": sorted(key for key, people in links.items() if person in people),
                "event_count": len(events),
                **orders.sales([row for row in sold if row["resolved_user_id"] == person]),
            }
        )
    return rows


def converting_channel(bought, visits, rules):
    """The first purchase's own session, or if that was direct, the last before it that was not."""
    first = min(bought, key=lambda event: (facts.order(event), event["session_id"] or ""))
    earlier = [visit for visit in visits if visit["started_at"] <= moment(first["event_timestamp"])]
    touches = facts.recent_touches(earlier, first["event_date"], rules)
    touches = [visit for visit in touches if visit["session_id"] == first["session_id"]] or touches
    return touches[-1]["channel"] if touches else "Direct"


def customer_360(stitched, sold, sessions, visitors, rules):
    rows = []
    for customer, members in grouped(visitors, "customer_id").items():
        people = {member["resolved_user_id"] for member in members}
        events = [event for event in stitched if event["resolved_user_id"] in people]
        visits = facts.in_order(visit for visit in sessions if visit["resolved_user_id"] in people)
        signed_in_at = facts.first_sign_in(events)
        theirs = orders.of_customer(row for row in sold if row["resolved_user_id"] in people)
        bought = [row for row in theirs if row["is_purchase"]]
        rows.append(
            {
                "customer_id": customer,
                "is_known": any(member["is_known"] for member in members),
                "device_count": len(grouped(events, "user_pseudo_id")),
                "first_seen_at": moment(min(event["event_timestamp"] for event in events)),
                "last_seen_at": moment(max(event["event_timestamp"] for event in events)),
                "first_sign_in_at": signed_in_at,
                "event_count": len(events),
                "session_count": len(visits),
                "sessions_before_sign_in": sum(bool(signed_in_at and v["ended_at"] < signed_in_at) for v in visits),
                **orders.sales(bought),
                "refunds": float(sum(row["refunds"] for row in theirs)),
                "net_revenue": float(sum(row["amount"] - row["refunds"] for row in theirs)),
                "first_touch_channel": visits[0]["channel"] if visits else None,
                "converting_channel": converting_channel(bought, visits, rules) if bought else None,
            }
        )
    return rows
