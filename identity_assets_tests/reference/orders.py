"""Which purchases count, for how much, and what was refunded."""

from decimal import Decimal

from identity_assets_tests.reference.core import PURCHASES, REFUNDS, stated
from identity_assets_tests.reference.facts import nulls_last, order


def orders(stitched, rules):
    """The purchase events that count, then the refunds of no known order. Each has its `amount` and `refunds`."""
    sent = [event | _money(event, rules) for event in stitched if event["event_name"] in PURCHASES | REFUNDS]
    for event in sent:
        event |= {"is_purchase": event["event_name"] in PURCHASES, "number": rules.valid(event["transaction_id"])}
    crowded = [event for event in sent if len(_buyers(event, sent)) > 10]
    for event in crowded:
        event["number"] = None
    sent.sort(key=_preference)
    counted = [event for n, event in enumerate(sent) if not any(_is_copy(event, other) for other in sent[:n])]

    bought, strays = [event | {"refunds": 0} for event in counted if event["is_purchase"]], []
    for refund in (event for event in counted if not event["is_purchase"]):
        matches = [event for event in bought if _share_a_number(event, refund)]
        if matches:
            own = next(
                (event for event in matches if event["resolved_user_id"] == refund["resolved_user_id"]), matches[0]
            )
            own["refunds"] = min(own["refunds"] + refund["amount"], max(own["amount"], 0))
        else:
            strays.append(refund | {"amount": 0, "refunds": refund["amount"]})
    return bought + strays


def of_customer(rows):
    """One customer's rows of `orders`, with each order number once."""
    kept = []
    for row in sorted(rows, key=_preference):
        first = next((k for k in kept if k["is_purchase"] and row["is_purchase"] and _share_a_number(k, row)), None)
        if first:
            first["refunds"] = min(first["refunds"] + row["refunds"], max(first["amount"], 0))
        else:
            kept.append(dict(row))
    return kept


def sales(rows):
    return {"purchases": sum(row["is_purchase"] for row in rows), "revenue": float(sum(row["amount"] for row in rows))}


def _money(event, rules):
    is_purchase = event["event_name"] in PURCHASES
    column = "purchase_revenue" if is_purchase else "refund_value"
    local = event[column] or event["event_value"]
    dollars = event[f"{column}_in_usd"] or event["event_value_in_usd"]
    currency = stated((event["currency"] or "").strip())
    currency = currency and currency.upper()
    amount = local if currency in (None, rules.currency) else None
    if rules.currency == "USD":
        amount = dollars or amount
    if not amount or abs(amount) > 1e11:
        amount = 0

    def exact(value):
        return round(Decimal(str(value if is_purchase else abs(value))), 6)

    as_sent = (exact(local), currency or "") if local else (exact(dollars), "USD") if dollars else None
    return {"amount": exact(amount), "as_sent": as_sent}


def _share_a_number(one, other):
    return one["number"] and (one["property"], one["number"]) == (other["property"], other["number"])


def _buyers(event, sent):
    return {e["resolved_user_id"] for e in sent if e["is_purchase"] and _share_a_number(event, e)} - {None}


def _preference(event):
    rest = [nulls_last(event[name]) for name in ("session_id", "resolved_user_id", "user_pseudo_id", "event_name")]
    return (
        event["session_id"] is None,
        event["resolved_user_id"] is None,
        order(event),
        -event["amount"],
        rest,
        event["event_date"],
    )


def _is_copy(event, other):
    def agree(*names):
        return all(event[name] == other[name] for name in names)

    same_amount = agree("as_sent") or (event["amount"] and agree("amount"))
    if not agree("property", "number", "is_purchase"):
        return False
    if not event["number"]:
        return same_amount and agree("user_pseudo_id") and order(event) == order(other)
    if event["is_purchase"]:
        return same_amount or (event["resolved_user_id"] and agree("resolved_user_id"))
    return same_amount and agree("event_date")
