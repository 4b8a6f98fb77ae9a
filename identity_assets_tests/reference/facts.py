"""What the marts agree on: the order of events, sign-ins, purchases and attribution."""

from decimal import Decimal

from identity_assets_tests.reference.rows import moment


def order(event):
    """By time, then by place in the batch. An event with no place comes first."""
    place = event["batch_event_index"]
    return event["event_timestamp"], -1 if place is None else place


def nulls_last(text):
    return text is None, text or ""


def first_sign_in(events):
    signed = [event for event in events if event["is_identified"] and not event["is_backstitched"]]
    return min((moment(event["event_timestamp"]) for event in signed), default=None)


def purchases(events, rules):
    """The purchase events of one person that count: each transaction once, at its earliest."""
    sent = [event for event in events if event["event_name"] == "purchase"]
    sent.sort(key=lambda e: (order(e), e["purchase_revenue"] is None, -_amount(e), nulls_last(e["session_id"])))
    counted, seen = [], set()
    for event in sent:
        transaction = rules.valid(event["transaction_id"])
        if transaction is None or transaction not in seen:
            counted.append(event)
        seen.add(transaction)
    return counted


def sales(bought):
    return {"purchases": len(bought), "revenue": float(sum(map(_amount, bought)))}


def _amount(event):
    return Decimal(str(event["purchase_revenue"] or 0))


def in_order(sessions):
    return sorted(sessions, key=lambda session: (session["started_at"], session["session_id"]))


def recent_touches(sessions, day):
    """The sessions that can be credited with something on that day."""
    return [s for s in sessions if s["channel"] != "Direct" and (day - s["session_date"]).days <= 90]
