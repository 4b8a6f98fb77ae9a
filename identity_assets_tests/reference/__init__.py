"""The rules in plain Python, over all events at once. It shares no code with the product, which must equal it."""

from identity_assets_tests.reference import attribution, core, customers, orders, sessions
from identity_assets_tests.reference.rules import Rules

__all__ = ["Rules", "tables"]


def tables(events, rules, crm=(), properties=None, spend=()):
    """The tables by name. Each is a list of dicts in no set order, as are `crm` and `spend`.

    `events` are those of `main`, and `properties` has the other properties' by name.
    """
    raw = [core.raw_row(e, rules, name) for name, own in {"main": events, **(properties or {})}.items() for e in own]
    rules = core.with_quarantine(raw, rules)
    stitched = core.stitched_events(raw, rules)
    sold = orders.orders(stitched, rules)
    visits = sessions.sessions(stitched, sold, rules)
    visitors = customers.identity_resolved(stitched, sold, rules, crm)
    return {
        "raw_ga4_events": raw,
        "identity_mapping": core.identity_mapping(raw, rules),
        "stitched_events": stitched,
        "sessions": visits,
        "user_journey": sessions.user_journey(stitched, visits, rules),
        "identity_resolved": visitors,
        "customer_360": customers.customer_360(stitched, sold, visits, visitors, rules),
        **attribution.tables(stitched, sold, visits, visitors, spend, rules),
    }
