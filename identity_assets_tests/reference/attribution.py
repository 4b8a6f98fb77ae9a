"""Conversions, their paths, and the credit that each model gives."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from itertools import zip_longest

from pytest import approx

from identity_assets_tests.reference import facts, orders
from identity_assets_tests.reference.channels import channel
from identity_assets_tests.reference.core import PURCHASES
from identity_assets_tests.reference.markov import Path, markov
from identity_assets_tests.reference.rows import grouped, moment

TABLES = ["conversions", "touchpoints", "attribution", "markov_attribution"]
MODELS = ["first_touch", "last_touch", "linear", "position_based", "time_decay"]
NO_SESSION = {"session_id": None, "started_at": None}
NO_SESSION |= {"source": "(direct)", "medium": "(none)", "campaign": None, "channel": "Direct"}


def tables(stitched, sold, sessions, visitors, spend, rules):
    """The four tables by name, without `conversion_id`, of which the rules say only that it is stable."""
    customers = {visitor["resolved_user_id"]: visitor["customer_id"] for visitor in visitors}

    def by_customer(rows):
        return grouped([row | {"customer_id": customers.get(row["resolved_user_id"])} for row in rows], "customer_id")

    counted = [row for theirs in by_customer(sold).values() for row in orders.of_customer(theirs)]
    counted += [row for row in sold if row["resolved_user_id"] is None]
    converted = [
        {name: event[name] for name in ("session_id", "user_pseudo_id", "property", "event_name")}
        | {"customer_id": customers.get(event["resolved_user_id"]), "transaction_id": event.get("number")}
        | {"converted_at": moment(event["event_timestamp"]), "conversion_date": event["event_date"]}
        | {"revenue": float(event.get("amount", 0)), "refunds": float(event.get("refunds", 0))}
        for event in [*(row for row in counted if row["is_purchase"]), *named_events(stitched, rules)]
    ]
    journeys = by_customer(sessions)
    touched = touchpoints(converted, journeys, rules)
    last_day = max((event["event_date"] for event in stitched), default=date.max)
    return {
        "conversions": converted,
        "touchpoints": touched,
        "attribution": attribution(converted, touched, sessions, spend, rules),
        "markov_attribution": markov_attribution(converted, journeys, last_day - timedelta(rules.attribution_days - 1)),
    }


def assert_agree(found, expected, name):
    """Shares are fractions, so they agree only to the product's rounding."""

    def in_order(rows):
        rows = [{column: row[column] for column in sorted(row) if column != "conversion_id"} for row in rows]
        return sorted(rows, key=lambda row: sorted(map(_sort_key, row.items())))

    for ours, theirs in zip_longest(in_order(found), in_order(expected), fillvalue={}):
        near = {
            column: approx(value, rel=1e-9, abs=1e-4) for column, value in theirs.items() if isinstance(value, float)
        }
        assert ours == theirs | near, f"{name}: {ours} is not {theirs}"


def _sort_key(cell):
    column, value = cell
    return (True, column, round(value, 3)) if isinstance(value, float) else (False, column, str(value))


def named_events(stitched, rules):
    """The first of each name in a session. Without a session, each counts unless it is an exact copy."""
    first = {}
    for event in sorted(stitched, key=lambda e: (e["event_timestamp"], e["user_pseudo_id"] or "", e["event_date"])):
        if event["event_name"] in {*rules.conversion_events} - PURCHASES:
            sent = [event[name] or "" for name in ("property", "user_pseudo_id", "user_id", "ga_session_id")]
            first.setdefault((event["event_name"], event["session_id"] or (*sent, event["event_timestamp"])), event)
    return first.values()


def without_direct(visits):
    return [visit for visit in visits if visit["channel"] != "Direct"] or visits or [NO_SESSION]


def path(conversion, visits, rules):
    return without_direct(
        [
            visit
            for visit in visits
            if visit["started_at"] <= conversion["converted_at"]
            and (conversion["conversion_date"] - visit["session_date"]).days <= rules.attribution_days
        ]
    )


def weights(touches):
    """For each touch, its weight by model."""
    n = len(touches)
    if n == 1:
        return [dict.fromkeys(MODELS, 1.0)]
    decay = [2 ** ((touch["started_at"] - touches[-1]["started_at"]) / timedelta(7)) for touch in touches]
    by_model = [
        [1.0] + [0.0] * (n - 1),
        [0.0] * (n - 1) + [1.0],
        [1 / n] * n,
        [0.5, 0.5] if n == 2 else [0.4] + [0.2 / (n - 2)] * (n - 2) + [0.4],
        [part / sum(decay) for part in decay],
    ]
    return [dict(zip(MODELS, row, strict=True)) for row in zip(*by_model, strict=True)]


def touchpoints(conversions, journeys, rules):
    rows = []
    for conversion in conversions:
        touches = path(conversion, facts.in_order(journeys[conversion["customer_id"]]), rules)
        rows += [
            {name: conversion[name] for name in ("customer_id", "conversion_date", "revenue")}
            | {"touch_number": number, "touch_count": len(touches)}
            | {name: touch[name] for name in NO_SESSION}
            | weight
            for number, (touch, weight) in enumerate(zip(touches, weights(touches), strict=True), 1)
        ]
    return rows


def place(cost, sessions, rules):
    """The channel and campaign of a row of spend: those that its sessions have most often, if it has any."""

    def key(row):
        return [(row[name] or "").lower() for name in ("source", "medium", "campaign")]

    ruled = channel(cost["source"], cost["medium"], cost["campaign"], rules)
    seen = Counter((visit["channel"], visit["campaign"]) for visit in sessions if key(visit) == key(cost))
    return min(seen, key=lambda it: (-seen[it], it[0] == ruled, it[0], it[1] or ""), default=(ruled, cost["campaign"]))


def attribution(conversions, touched, sessions, spend, rules):
    figures = ["conversions", "revenue", "spend", "device_conversions", "device_revenue"]
    totals = defaultdict(lambda: dict.fromkeys(figures, 0.0))

    def credit(conversion, touch, weight, prefix):
        for model in MODELS:
            if weight[model]:
                row = totals[conversion["conversion_date"], model, touch["channel"], touch["campaign"]]
                row[prefix + "conversions"] += weight[model]
                row[prefix + "revenue"] += weight[model] * conversion["revenue"]

    for touch in touched:
        credit(touch, touch, touch, "")
    in_order = sorted(sessions, key=lambda visit: (visit["started_at"], visit["channel"], visit["campaign"] or ""))
    on_device = grouped(in_order, "user_pseudo_id")
    for conversion in conversions:
        touches = path(conversion, on_device[conversion["user_pseudo_id"]], rules)
        for touch, weight in zip(touches, weights(touches), strict=True):
            credit(conversion, touch, weight, "device_")
    for cost in spend:
        for model in MODELS:
            totals[cost["date"], model, *place(cost, sessions, rules)]["spend"] += cost["cost"]
    names = ["conversion_date", "model", "channel", "campaign"]
    return [dict(zip(names, key, strict=True)) | row for key, row in totals.items()]


def markov_attribution(conversions, journeys, first_day):
    recent = [conversion for conversion in conversions if conversion["conversion_date"] >= first_day]
    paths = []
    for customer in {*journeys, *(conversion["customer_id"] for conversion in recent)}:
        visits = [visit for visit in journeys[customer] if visit["session_date"] >= first_day]
        visits.sort(key=lambda visit: (visit["started_at"], visit["channel"]))
        endings = defaultdict(list)
        for number, conversion in enumerate(recent):
            if conversion["customer_id"] == customer:
                endings[conversion["session_id"] or number].append(conversion)
        for at, revenue, count in sorted(
            (min(c["converted_at"] for c in ending), round(sum(c["revenue"] for c in ending), 6), len(ending))
            for ending in endings.values()
        ):
            before = [visit for visit in visits if visit["started_at"] <= at]
            visits = visits[len(before) :]
            paths.append(Path([visit["channel"] for visit in without_direct(before)], count, revenue))
        if visits:
            paths.append(Path([visit["channel"] for visit in without_direct(visits)]))
    return markov(paths)
