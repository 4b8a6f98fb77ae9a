"""The columns of the sample export, nested as GA4 nests them."""

import pyarrow as pa

_TEXT, _NUMBER = pa.string(), pa.float64()


def _texts(*names: str) -> pa.StructType:
    return pa.struct(dict.fromkeys(names, _TEXT))


_VALUE = pa.struct({"string_value": _TEXT, "int_value": pa.int64(), "float_value": _NUMBER, "double_value": _NUMBER})
_AMOUNTS = ["purchase_revenue", "purchase_revenue_in_usd", "refund_value", "refund_value_in_usd"]

SCHEMA = pa.schema(
    {
        "event_date": _TEXT,
        "event_timestamp": pa.int64(),
        "event_name": _TEXT,
        "event_params": pa.list_(pa.struct({"key": _TEXT, "value": _VALUE})),
        "event_value_in_usd": _NUMBER,
        "user_id": _TEXT,
        "user_pseudo_id": _TEXT,
        "device": _texts("category"),
        "geo": _texts("country"),
        "stream_id": _TEXT,
        "platform": _TEXT,
        "ecommerce": pa.struct({"transaction_id": _TEXT, **dict.fromkeys(_AMOUNTS, _NUMBER)}),
        "traffic_source": _texts("source", "medium", "name"),
        "collected_traffic_source": _texts("manual_source", "manual_medium", "manual_campaign_name", "gclid"),
        "session_traffic_source_last_click": pa.struct(
            {"cross_channel_campaign": _texts("source", "medium", "campaign_name", "default_channel_group")}
        ),
        "batch_event_index": pa.int64(),
    }
)

Param = tuple[str, tuple[str | None, int | None, None, float | None]]


def param(key: str, value: str | float) -> Param:
    if isinstance(value, str):
        return key, (value, None, None, None)
    return key, ((None, value, None, None) if isinstance(value, int) else (None, None, None, value))
