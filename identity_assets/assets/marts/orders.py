from pathlib import Path

from identity_assets.assets.core.events import STITCHED
from identity_assets.assets.core.identity_mapping import IDENTITY_TABLES
from identity_assets.assets.core.keys import VISITOR
from identity_assets.assets.marts.visits import ORDER, VISITS, WHERE_AND_WHO, visits
from identity_assets.assets.model import Model
from identity_assets.runtime.kinds import ByDay, Whole
from identity_assets.runtime.watch import Watch
from identity_assets.warehouse.table import Column, Table, Type

purchases = Model(
    Table(
        "_purchases",
        [
            *WHERE_AND_WHO,
            *ORDER,
            *STITCHED.pick("event_name"),
            *VISITS.pick("user_id", "transaction_id", "sent_value", "sent_currency", "amount", "event_count"),
            Column("is_refund", Type.BOOL),
        ],
        partition_by="event_date",
    ),
    "The purchase and refund events.",
    ByDay(Path(__file__).with_name("purchases.sql")),
    follows=visits,
)

orders = Model(
    Table(
        "_orders",
        [
            Column("order_id", Type.STRING, "Unique among orders, and made of nothing that a sign-in changes."),
            Column("is_purchase", Type.BOOL, "False for a copy of an order, and for a refund of no known order."),
            *STITCHED.pick("resolved_user_id", "session_id", "user_pseudo_id", "property", "event_date", "event_name"),
            *ORDER,
            Column("transaction_id", Type.STRING, "The order number. NULL where what was sent is none."),
            Column("amount", Type.INT, "The order's revenue, in millionths."),
            Column("repeated_amount", Type.FLOAT, "Of the events that are copies, and add no revenue."),
            Column("refunds", Type.INT, "What was paid back."),
        ],
    ),
    "The orders, with their visitors and refunds. They are few enough to be stitched whole.",
    Whole(Path(__file__).with_suffix(".sql")),
    follows=purchases,
    also_reads=IDENTITY_TABLES,
    watch=Watch({VISITOR: ["resolved_user_id"]}),
)
