"""Events for tests, and their form in a GA4 export."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta

import pyarrow as pa

_VALUE = pa.struct(
    {
        "string_value": pa.string(),
        "int_value": pa.int64(),
        "float_value": pa.float64(),
        "double_value": pa.float64(),
    }
)
_FIRST_TOUCH = ["source", "medium", "name"]
_LAST_CLICK = ["source", "medium", "campaign_name", "default_channel_group"]
EXPORT_SCHEMA = pa.schema(
    {
        "event_date": pa.string(),
        "event_timestamp": pa.int64(),
        "event_name": pa.string(),
        "event_params": pa.list_(pa.struct({"key": pa.string(), "value": _VALUE})),
        "user_id": pa.string(),
        "user_pseudo_id": pa.string(),
        "device": pa.struct({"category": pa.string(), "language": pa.string()}),
        "geo": pa.struct({"country": pa.string()}),
        "stream_id": pa.string(),
        "platform": pa.string(),
        "ecommerce": pa.struct(
            {
                "transaction_id": pa.string(),
                "purchase_revenue": pa.float64(),
                "purchase_revenue_in_usd": pa.float64(),
                "refund_value": pa.float64(),
                "refund_value_in_usd": pa.float64(),
            }
        ),
        "collected_traffic_source": pa.struct(
            dict.fromkeys(["manual_source", "manual_medium", "manual_campaign_name", "gclid", "dclid"], pa.string())
        ),
        "traffic_source": pa.struct(dict.fromkeys(_FIRST_TOUCH, pa.string())),
        "session_traffic_source_last_click": pa.struct(
            {"cross_channel_campaign": pa.struct(dict.fromkeys(_LAST_CLICK, pa.string()))}
        ),
        "event_value_in_usd": pa.float64(),
        "batch_page_id": pa.int64(),
        "batch_ordering_id": pa.int64(),
        "batch_event_index": pa.int64(),
    }
)


def day(number):
    """Day 1 is 2026-01-01."""
    return date(2026, 1, 1) + timedelta(number - 1)


@dataclass(frozen=True)
class Event:
    day: int
    device: str | None
    session: int | str | None = 1
    user: str | None = None
    at: str = "12:00"  # UTC, down to microseconds.
    name: str = "page_view"
    page: str | None = None
    source: str | None = None
    medium: str | None = None
    campaign: str | None = None
    gclid: str | None = None
    transaction: str | None = None
    revenue: float | None = None
    category: str | None = None
    country: str | None = None
    batch_index: int | None = None
    params: dict | list = field(default_factory=dict)  # A list of pairs can repeat a key.
    stream: str = "100"
    currency: str | None = None
    usd_rate: float | None = 1  # What GA4 multiplies each amount by. None if it could not convert them.
    value: float | None = None
    refund: float | None = None
    ignore_referrer: str | int | None = None
    dclid: str | None = None
    msclkid: str | None = None
    last_click: tuple = (None,) * 4  # Source, medium, campaign and channel.
    first_touch: tuple = (None,) * 3  # Source, medium and campaign.

    def in_usd(self, amount):
        return None if amount is None or self.usd_rate is None else amount * self.usd_rate

    @property
    def date(self):
        return day(self.day)

    @property
    def moment(self):
        return datetime.combine(self.date, time.fromisoformat(self.at), UTC)

    @property
    def timestamp(self):
        return (self.moment - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)

    def exported(self):
        extra = self.params.items() if isinstance(self.params, dict) else self.params
        named = [(name, getattr(self, name)) for name in ("currency", "value", "ignore_referrer", "msclkid")]
        params = [("ga_session_id", self.session), ("page_location", self.page), *named, *extra]
        slots = {str: "string_value", int: "int_value", float: "double_value"}
        return {
            "event_date": f"{self.date:%Y%m%d}",
            "event_timestamp": self.timestamp,
            "event_name": self.name,
            "event_params": [{"key": k, "value": {slots[type(v)]: v}} for k, v in params if v is not None],
            "user_id": self.user,
            "user_pseudo_id": self.device,
            "device": {"category": self.category, "language": "en"},
            "geo": {"country": self.country},
            "stream_id": self.stream,
            "platform": "WEB",
            "ecommerce": {
                "transaction_id": self.transaction,
                "purchase_revenue": self.revenue,
                "purchase_revenue_in_usd": self.in_usd(self.revenue),
                "refund_value": self.refund,
                "refund_value_in_usd": self.in_usd(self.refund),
            },
            "collected_traffic_source": {
                "manual_source": self.source,
                "manual_medium": self.medium,
                "manual_campaign_name": self.campaign,
                "gclid": self.gclid,
                "dclid": self.dclid,
            },
            "traffic_source": dict(zip(_FIRST_TOUCH, self.first_touch, strict=True)),
            "session_traffic_source_last_click": {
                "cross_channel_campaign": dict(zip(_LAST_CLICK, self.last_click, strict=True))
            },
            "event_value_in_usd": self.in_usd(self.value),
            "batch_event_index": self.batch_index,
        }


def export_table(events):
    return pa.Table.from_pylist([event.exported() for event in events], EXPORT_SCHEMA)
