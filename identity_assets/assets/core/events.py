"""The columns of the two event tables."""

from dataclasses import replace

from identity_assets.settings import Settings
from identity_assets.warehouse.table import Column, Table, Type

RAW = Table(
    "raw_ga4_events",
    [
        Column("event_date", Type.DATE, "The day, in the property's time zone."),
        Column("event_timestamp", Type.INT, "Microseconds since 1970, UTC."),
        Column("event_name", Type.STRING, "Such as `page_view` or `purchase`."),
        Column("user_pseudo_id", Type.STRING, "The device. NULL when consent was denied."),
        Column("user_id", Type.STRING, "As sent, placeholders included."),
        Column("ga_session_id", Type.INT, "GA4's session. It repeats across devices."),
        Column("stream_id", Type.STRING, "The data stream."),
        Column("platform", Type.STRING, "`WEB`, `IOS` or `ANDROID`."),
        Column("device_category", Type.STRING, "`desktop`, `mobile` or `tablet`."),
        Column("country", Type.STRING, "Where the event came from."),
        Column("page_location", Type.STRING, "The page's URL."),
        Column("is_engaged", Type.BOOL, "GA4 had marked the session as engaged by this event."),
        Column("source", Type.STRING, "The traffic source collected with this event."),
        Column("medium", Type.STRING, "The medium collected with this event."),
        Column("campaign", Type.STRING, "The campaign collected with this event."),
        Column("click_id", Type.STRING, "A Google Ads `gclid`, `gbraid` or `wbraid`."),
        Column("transaction_id", Type.STRING, "As sent."),
        Column("purchase_revenue", Type.FLOAT, "In the purchase's own currency."),
        Column("purchase_revenue_in_usd", Type.FLOAT, "As GA4 converted it."),
        Column("batch_page_id", Type.INT, "First tie-break between events with one timestamp."),
        Column("batch_ordering_id", Type.INT, "Second tie-break."),
        Column("batch_event_index", Type.INT, "Third tie-break."),
    ],
    partition_by="event_date",
    cluster_by=["user_pseudo_id"],
)

IDENTITY = [
    Column("resolved_user_id", Type.STRING, "The user, or else the device. NULL if there is neither."),
    Column("is_identified", Type.BOOL, "`resolved_user_id` is a user."),
    Column("is_backstitched", Type.BOOL, "Identified, but not by its own `user_id`."),
    Column("is_shared_device", Type.BOOL, "The device has several users, or is excluded."),
    Column("session_id", Type.STRING, "`resolved_user_id`, `_`, `ga_session_id`. NULL if either is."),
]

STITCHED = Table(
    "stitched_events",
    [*RAW.columns, *IDENTITY],
    partition_by="event_date",
    cluster_by=["resolved_user_id", "session_id"],
)

# Lets a repair find a device's days without reading all events.
DEVICE_DAYS = Table(
    "_device_days", RAW.pick("event_date", "user_pseudo_id"), "event_date", cluster_by=["user_pseudo_id"]
)

_ALWAYS_CARRIED = {"page_location", "source", "medium", "campaign", "transaction_id", "ga_session_id"}


def param_column(name: str) -> str:
    """The column that holds an event parameter: its own name, unless that means something else here."""
    is_taken = name not in _ALWAYS_CARRIED and name.lower() in (column.name for column in STITCHED.columns)
    return f"param_{name}" if is_taken else name


def carried(settings: Settings) -> dict[str, str]:
    """The parameters that need a column of their own, with its name."""
    return {name: param_column(name) for name in settings.carried_params if name not in _ALWAYS_CARRIED}


def with_params(table: Table, settings: Settings) -> Table:
    extra = [Column(column, Type.STRING, f"The parameter `{n}`.") for n, column in carried(settings).items()]
    return replace(table, columns=[*table.columns, *extra])
