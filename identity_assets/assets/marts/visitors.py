from pathlib import Path

from identity_assets.assets.core.events import STITCHED
from identity_assets.assets.core.identity_mapping import IDENTITY_TABLES
from identity_assets.assets.marts.by_person import by_person
from identity_assets.assets.marts.orders import orders
from identity_assets.assets.marts.visits import visits
from identity_assets.assets.model import Model
from identity_assets.warehouse.table import Column, Table, Type

visitors = Model(
    Table(
        "_visitors",
        [
            *STITCHED.pick("resolved_user_id", "is_identified"),
            Column("event_count", Type.INT),
            Column("events_without_session", Type.INT, "NULL for none, which BigQuery stores for nothing."),
            Column("first_timestamp", Type.INT),
            Column("last_timestamp", Type.INT),
            Column("sign_in_timestamp", Type.INT, "Of their first sign-in."),
            Column("is_device", Type.BOOL, "`resolved_user_id` is one of their devices."),
            Column("other_devices", Type.STRINGS),
            Column("identifiers", Type.STRINGS, "The link values that they sent, each as `name=value`."),
        ],
    ),
    "One row for each visitor, from all their visits.",
    by_person(Path(__file__).with_suffix(".sql")),
    follows=visits,
    # With the same inputs as `sessions` it has the same scope, so the two share one scan of `visits`.
    also_reads=[*IDENTITY_TABLES, orders],
)
