from pathlib import Path
from typing import Any

from identity_assets.assets.checks import key_checks
from identity_assets.assets.core.events import RAW
from identity_assets.assets.core.identity_mapping import IDENTITY_TABLES
from identity_assets.assets.core.raw_ga4_events import raw_ga4_events
from identity_assets.assets.marts.links import links
from identity_assets.assets.marts.orders import orders
from identity_assets.assets.model import Model, left_empty
from identity_assets.runtime.kinds import ByDay, Whole
from identity_assets.settings import Settings
from identity_assets.warehouse.table import Column, Table, Type

CONVERSIONS = Table(
    "conversions",
    [
        Column("conversion_id", Type.STRING, "A hash that stays the same when identity changes."),
        Column("customer_id", Type.STRING, "As in `customer_360`. NULL if the event has neither a user nor a device."),
        Column("session_id", Type.STRING, "The session in which it happened, if any."),
        Column("user_pseudo_id", Type.STRING, "The converting device."),
        *RAW.pick("property"),
        Column("event_name", Type.STRING, "A purchase event, or one of `IDENTITY_CONVERSION_EVENTS`."),
        Column("transaction_id", Type.STRING, "An order's number, if it has one."),
        Column("converted_at", Type.TIMESTAMP, "The event's time."),
        Column("conversion_date", Type.DATE, "Its day, in the property's time zone."),
        Column("revenue", Type.FLOAT, "An order's gross amount in `IDENTITY_CURRENCY`, else 0."),
        Column("refunds", Type.FLOAT, "What has been refunded of it."),
    ],
)

EVENTS = Table(
    "_conversion_events",
    [
        *CONVERSIONS.pick("conversion_id"),
        *RAW.pick("event_date", "property", "user_pseudo_id", "ga_session_id", "user_id"),
        *RAW.pick("event_name", "event_timestamp"),
    ],
    partition_by="event_date",
)

conversion_events = Model(
    EVENTS,
    "The events that are named as conversions.",
    ByDay(Path(__file__).with_name("conversion_events.sql")),
    follows=raw_ga4_events,
    varies=lambda settings: {} if settings.conversion_events else left_empty(EVENTS),
)


def _as_set(settings: Settings) -> dict[str, Any]:
    return {"also_reads": [links, conversion_events, *IDENTITY_TABLES]} if settings.conversion_events else {}


conversions = Model(
    CONVERSIONS,
    "One row for each order, and for each event named in `IDENTITY_CONVERSION_EVENTS`, once a session.",
    Whole(Path(__file__).with_suffix(".sql")),
    checks=key_checks("conversion_id"),
    follows=orders,
    also_reads=[links],
    parts=[conversion_events],
    varies=_as_set,
)
