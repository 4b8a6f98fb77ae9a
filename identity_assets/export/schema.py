"""The part of the export that is read. Each source presents its shards in this one shape."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from identity_assets import ga4
from identity_assets.settings import Settings

_LAST_CLICK = "session_traffic_source_last_click"

# What raw_ga4_events.sql always reads, beside `event_date`.
PATHS = (
    "event_params",
    "event_timestamp",
    "event_name",
    "user_pseudo_id",
    "user_id",
    "stream_id",
    "platform",
    "device.category",
    "geo.country",
    "event_value_in_usd",
    "batch_page_id",
    "batch_ordering_id",
    "batch_event_index",
    *(f"collected_traffic_source.manual_{name}" for name in ("source", "medium", "campaign_name")),
    *(f"collected_traffic_source.{name}" for name in ("gclid", "dclid")),
    *(f"traffic_source.{name}" for name in ("source", "medium", "name")),
    "ecommerce.transaction_id",
    *(f"ecommerce.{name}{unit}" for name in ("purchase_revenue", "refund_value") for unit in ("", "_in_usd")),
    *(
        f"{_LAST_CLICK}.{record}.{name}"
        for record in ("cross_channel_campaign", "manual_campaign")
        for name in ("source", "medium", "campaign_name")
    ),
    f"{_LAST_CLICK}.cross_channel_campaign.default_channel_group",
    f"{_LAST_CLICK}.google_ads_campaign.campaign_name",
)

# The parameters that it always reads. In a flat file each is a column.
PARAMS = (
    "ga_session_id",
    "page_location",
    "session_engaged",
    "source",
    "medium",
    "campaign",
    "ignore_referrer",
    "gclid",
    "gbraid",
    "wbraid",
    "dclid",
    "msclkid",
    "transaction_id",
    "currency",
    "value",
)

REQUIRED = ("event_date", "event_timestamp", "event_name", "user_pseudo_id")


@dataclass(frozen=True)
class Wanted:
    """All that is read under some settings."""

    paths: tuple[str, ...]
    params: tuple[str, ...]
    user_properties: tuple[str, ...]

    @classmethod
    def under(cls, settings: Settings) -> Self:
        properties = settings.user_id_keys("user_properties")
        paths = {*PATHS, *settings.export_columns, *(["user_properties"] if properties else [])} - {"event_date"}
        return cls(tuple(sorted(paths)), tuple(dict.fromkeys([*PARAMS, *settings.carried_params])), properties)

    @cached_property
    def leaves(self) -> list[str]:
        """A source gives `event_date`, then a column for each of these, named by `ga4.column_name`."""
        return sorted({leaf for path in self.paths for leaf in ga4.leaves(path)})

    def keys(self, pairs: str) -> tuple[str, ...]:
        """What is looked up in a list of pairs."""
        return {"event_params": self.params, "user_properties": self.user_properties}.get(pairs, ())
