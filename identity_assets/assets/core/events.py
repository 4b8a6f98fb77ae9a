"""The columns of the two event tables."""

from dataclasses import replace

from identity_assets import ga4
from identity_assets.errors import SettingError
from identity_assets.settings import Settings
from identity_assets.warehouse.table import Column, Table, Type

RAW = Table(
    "raw_ga4_events",
    [
        Column("event_date", Type.DATE, "The day, in the property's time zone."),
        Column("event_timestamp", Type.INT, "Microseconds since 1970, UTC."),
        Column("event_name", Type.STRING, "Such as `page_view` or `purchase`."),
        Column("user_pseudo_id", Type.STRING, "The device. NULL when consent was denied."),
        Column("user_id", Type.STRING, "As sent, placeholders included, unless `IDENTITY_USER_ID_FROM` fills it."),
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
        Column("transaction_id", Type.STRING, "As sent. The parameter, if `ecommerce` has none or `(not set)`."),
        Column("purchase_revenue", Type.FLOAT, "In the purchase's own currency."),
        Column("purchase_revenue_in_usd", Type.FLOAT, "As GA4 converted it."),
        Column("batch_page_id", Type.INT, "First tie-break between events with one timestamp."),
        Column("batch_ordering_id", Type.INT, "Second tie-break."),
        Column("batch_event_index", Type.INT, "Third tie-break."),
        Column("property", Type.STRING, "`main`, or its name in `IDENTITY_PROPERTIES`."),
        Column("currency", Type.STRING, "On purchases and refunds: the parameter, as sent."),
        Column("event_value", Type.FLOAT, "On purchases and refunds: the parameter `value`, in units of `currency`."),
        Column("event_value_in_usd", Type.FLOAT, "On purchases and refunds: `event_value`, as GA4 converted it."),
        Column("refund_value", Type.FLOAT, "In the refund's own currency."),
        Column("refund_value_in_usd", Type.FLOAT, "As GA4 converted it."),
        Column("is_referrer_ignored", Type.BOOL, "True if the tag sent `ignore_referrer`, else NULL."),
        Column("dclid", Type.STRING, "A Display & Video 360 or Campaign Manager click."),
        Column("msclkid", Type.STRING, "A Microsoft Advertising click."),
        Column("ga4_source", Type.STRING, "The session's source in GA4's reports: its last click that was not direct."),
        Column("ga4_medium", Type.STRING, "That click's medium."),
        Column("ga4_campaign", Type.STRING, "That click's campaign."),
        Column("ga4_channel", Type.STRING, "That click's default channel group."),
        Column("first_source", Type.STRING, "On `first_visit` and `first_open`: the source that brought the device."),
        Column("first_medium", Type.STRING, "That source's medium."),
        Column("first_campaign", Type.STRING, "That source's campaign."),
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
    Column("identity_rule", Type.STRING, "What gave it its user: `own`, `session` or `device`. NULL if nothing did."),
]

STITCHED = Table(
    "stitched_events",
    [*RAW.columns, *IDENTITY],
    partition_by="event_date",
    cluster_by=["resolved_user_id", "session_id"],
)

SENT_USER_ID = Column("_sent_user_id", Type.STRING, "Where `user_id` was filled: what was sent, or empty for nothing.")

_ALWAYS_CARRIED = {
    *("page_location", "ga_session_id", "source", "medium", "campaign", "dclid", "msclkid"),
    *("transaction_id", "currency"),
}

# In DuckDB, a column `rowid` hides the engine's own. BigQuery's special names start with `_`, which no parameter may.
_TAKEN = {*STITCHED.names, "rowid"}


def param_column(name: str) -> str:
    """The column that holds an event parameter: its own name, unless that means something else here."""
    return f"param_{name}" if name not in _ALWAYS_CARRIED and name.lower() in _TAKEN else name


def carried(settings: Settings) -> dict[str, str]:
    """The parameters that need a column of their own, with its name."""
    return {name: param_column(name) for name in settings.carried_params if name not in _ALWAYS_CARRIED}


def carried_properties(settings: Settings) -> dict[str, str]:
    """Likewise for user properties."""
    return {name: f"user_property_{name}" for name in settings.user_id_keys("user_properties")}


def carried_paths(settings: Settings) -> dict[str, str]:
    """Likewise for the export's columns. One that shares a name with ours is the same thing."""
    return {path: column for path in settings.export_columns if (column := ga4.column_name(path)) not in RAW.names}


def user_id_columns(settings: Settings) -> list[str]:
    """Where an event without a valid `user_id` may have one, in order."""
    columns = {f"event_params.{name}": param_column(name) for name in settings.carried_params}
    columns |= {f"user_properties.{name}": column for name, column in carried_properties(settings).items()}
    return [columns[place] for place in settings.user_id_from]


def with_params(table: Table, settings: Settings) -> Table:
    """An event table, with the columns that the settings add."""
    extra = [
        *(Column(c, Type.STRING, f"The parameter `{name}`.") for name, c in carried(settings).items()),
        *(Column(c, Type.STRING, f"The user property `{name}`.") for name, c in carried_properties(settings).items()),
        *(Column(c, ga4.PATHS[path], f"The export's `{path}`.") for path, c in carried_paths(settings).items()),
        *([SENT_USER_ID] if settings.user_id_from else []),
    ]
    by_name: dict[str, Column] = {}
    for column in extra:
        if (other := by_name.setdefault(column.name.lower(), column)) is not column:
            raise SettingError(
                f"The settings ask for two columns named {column.name}. Leave one out: "
                f"{other.description} {column.description}"
            )
    return replace(table, columns=[*table.columns, *extra])
