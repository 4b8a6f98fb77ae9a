"""The part of the export that is read. Each source presents its shards in this one shape."""

from dataclasses import dataclass

from identity_assets.warehouse.table import Type


@dataclass(frozen=True)
class Field:
    name: str
    type: Type = Type.STRING
    record: str | None = None  # The nested column that holds it.
    flat_names: tuple[str, ...] = ()  # What people call it once they have flattened the export.


FIELDS = (
    Field("event_timestamp", Type.INT),
    Field("event_name"),
    Field("user_pseudo_id"),
    Field("user_id"),
    Field("stream_id"),
    Field("platform"),
    Field("category", record="device", flat_names=("device_category",)),
    Field("country", record="geo", flat_names=("country", "geo_country")),
    Field("manual_source", record="collected_traffic_source", flat_names=("manual_source",)),
    Field("manual_medium", record="collected_traffic_source", flat_names=("manual_medium",)),
    Field("manual_campaign_name", record="collected_traffic_source", flat_names=("manual_campaign_name",)),
    Field("gclid", record="collected_traffic_source", flat_names=("gclid", "click_id")),
    Field("transaction_id", record="ecommerce", flat_names=("transaction_id", "ecommerce_transaction_id")),
    Field("purchase_revenue", Type.FLOAT, "ecommerce", ("purchase_revenue", "revenue")),
    Field("purchase_revenue_in_usd", Type.FLOAT, "ecommerce", ("purchase_revenue_in_usd",)),
    Field("batch_page_id", Type.INT),
    Field("batch_ordering_id", Type.INT),
    Field("batch_event_index", Type.INT),
)

# Beside the fields come `event_date`, as a DATE, and `event_params`.
PARAM_SLOTS = {
    "string_value": Type.STRING,
    "int_value": Type.INT,
    "float_value": Type.FLOAT,
    "double_value": Type.FLOAT,
}

# The parameters that raw_ga4_events.sql always reads. In a flat file each is a column.
PARAMS = (
    "ga_session_id",
    "page_location",
    "session_engaged",
    "source",
    "medium",
    "campaign",
    "gclid",
    "gbraid",
    "wbraid",
    "transaction_id",
)

REQUIRED = ("event_date", "event_timestamp", "event_name", "user_pseudo_id")
