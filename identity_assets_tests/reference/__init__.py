"""The rules in plain Python, over all events at once. It shares no code with the product, which must equal it."""

from identity_assets_tests.reference import core, customers, sessions
from identity_assets_tests.reference.rules import Rules

__all__ = ["Rules", "tables"]


def tables(events, rules, crm=()):
    """All seven tables by name. Each is a list of dicts in no set order, as is `crm`."""
    raw = [core.raw_row(event, rules) for event in events]
    stitched = core.stitched_events(raw, rules)
    visits = sessions.sessions(stitched, rules)
    visitors = customers.identity_resolved(stitched, rules, crm)
    return {
        "raw_ga4_events": raw,
        "identity_mapping": core.identity_mapping(raw, rules),
        "stitched_events": stitched,
        "sessions": visits,
        "user_journey": sessions.user_journey(stitched, visits),
        "identity_resolved": visitors,
        "customer_360": customers.customer_360(stitched, visits, visitors, rules),
    }
