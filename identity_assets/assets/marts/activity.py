"""`_activity`: stitched events folded to about a tenth, so that marts can read a person's whole history."""

from pathlib import Path

from identity_assets.assets.core.events import STITCHED, param_column
from identity_assets.settings import Settings
from identity_assets.warehouse.table import Column, Table, Type

SQL = Path(__file__).with_suffix(".sql")


def link_columns(settings: Settings) -> dict[str, str]:
    """For each link parameter, the column of `stitched_events` that holds it."""
    return {name: param_column(name) for name in settings.link_params}


def activity_table(settings: Settings) -> Table:
    return Table(
        "_activity",
        [
            *STITCHED.pick("resolved_user_id", "event_date", "user_pseudo_id", "session_id", "is_identified"),
            *STITCHED.pick("device_category", "country", "source", "medium", "campaign", "transaction_id"),
            Column("is_ad_click", Type.BOOL),
            Column("is_purchase", Type.BOOL),
            Column("amount", Type.INT, "The revenue of each of these purchase events, in millionths."),
            # Of the first of the folded events.
            *STITCHED.pick("event_timestamp", "batch_page_id", "batch_ordering_id", "batch_event_index"),
            *STITCHED.pick("page_location"),
            # Over all of them.
            Column("last_timestamp", Type.INT),
            Column("sign_in_timestamp", Type.INT),
            Column("event_count", Type.INT),
            Column("page_views", Type.INT),
            Column("is_engaged", Type.BOOL),
            *(Column(f"link_{name}", Type.STRING) for name in settings.link_params),
        ],
        partition_by="event_date",
        cluster_by=["resolved_user_id"],
    )
