from pathlib import Path

from identity_assets.assets.checks import key_checks
from identity_assets.assets.marts.by_person import by_person
from identity_assets.assets.marts.identity_resolved import RESOLVED, identity_resolved
from identity_assets.assets.marts.orders import orders
from identity_assets.assets.marts.reconciliation import reconciles
from identity_assets.assets.marts.user_journey import user_journey
from identity_assets.assets.marts.visitors import visitors
from identity_assets.assets.model import Model
from identity_assets.warehouse.table import Column, Table, Type

customer_360 = Model(
    Table(
        "customer_360",
        [
            *RESOLVED.pick("customer_id", "is_known"),
            Column("device_count", Type.INT, "The devices on which they have events."),
            Column("first_seen_at", Type.TIMESTAMP, "Their first event."),
            Column("last_seen_at", Type.TIMESTAMP, "Their last event."),
            Column("first_sign_in_at", Type.TIMESTAMP, "NULL if they never signed in."),
            Column("event_count", Type.INT, "All their events."),
            Column("session_count", Type.INT, "All their sessions."),
            Column("sessions_before_sign_in", Type.INT, "Those that ended before `first_sign_in_at`."),
            Column(
                "purchases", Type.INT, "Their orders. An order number counts once, whichever of their visitors sent it."
            ),
            Column("revenue", Type.FLOAT, "Of those orders, before refunds, including any without a session."),
            Column("first_touch_channel", Type.STRING, "The channel of their first session."),
            Column(
                "converting_channel",
                Type.STRING,
                "The last non-direct one within `IDENTITY_ATTRIBUTION_DAYS` of their first purchase.",
            ),
            Column("refunds", Type.FLOAT, "Of their orders, whoever sent the refund."),
            Column("net_revenue", Type.FLOAT, "`revenue` less `refunds`."),
        ],
        cluster_by=["customer_id"],
    ),
    "One row for each customer: devices, sessions, revenue, and the channels that found and converted them.",
    by_person(Path(__file__).with_suffix(".sql"), key="customer_id"),
    checks=[*key_checks("customer_id"), reconciles(person="customer_id")],
    follows=identity_resolved,
    also_reads=[user_journey, visitors, orders],
)
