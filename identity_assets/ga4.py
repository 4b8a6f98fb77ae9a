"""The schema of GA4's event export, at its newest. Older vintages have a part of it."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from identity_assets.warehouse.table import AnyType, Array, Column, Struct, Type


def _record(plain: str = "", **nested: AnyType) -> Struct:
    """Each plain field is written `name:TYPE`, or just `name` if it is text."""
    fields = (field.partition(":") for field in plain.split())
    types = {name: Type[type_name or "STRING"] for name, _, type_name in fields} | nested
    return Struct(tuple(Column(name, type_) for name, type_ in types.items()))


def _pairs(more: str = "") -> Array:
    value = _record(f"string_value int_value:INT float_value:FLOAT double_value:FLOAT {more}")
    return Array(_record("key", value=value))


_CAMPAIGN = "campaign_id campaign_name source medium"

EVENT = _record(
    "event_date:DATE event_timestamp:INT event_name event_previous_timestamp:INT event_value_in_usd:FLOAT "
    "event_bundle_sequence_id:INT event_server_timestamp_offset:INT user_id user_pseudo_id "
    "user_first_touch_timestamp:INT stream_id platform is_active_user:BOOL "
    "batch_event_index:INT batch_page_id:INT batch_ordering_id:INT",
    event_params=_pairs(),
    user_properties=_pairs("set_timestamp_micros:INT"),
    privacy_info=_record("analytics_storage ads_storage uses_transient_token"),
    user_ltv=_record("revenue:FLOAT currency"),
    device=_record(
        "category mobile_brand_name mobile_model_name mobile_marketing_name mobile_os_hardware_model "
        "operating_system operating_system_version vendor_id advertising_id language is_limited_ad_tracking "
        "time_zone_offset_seconds:INT browser browser_version",
        web_info=_record("browser browser_version hostname"),
    ),
    geo=_record("city country continent region sub_continent metro"),
    app_info=_record("id version install_store firebase_app_id install_source"),
    traffic_source=_record("name medium source"),
    event_dimensions=_record("hostname"),
    ecommerce=_record(
        "total_item_quantity:INT purchase_revenue_in_usd:FLOAT purchase_revenue:FLOAT refund_value_in_usd:FLOAT "
        "refund_value:FLOAT shipping_value_in_usd:FLOAT shipping_value:FLOAT tax_value_in_usd:FLOAT tax_value:FLOAT "
        "unique_items:INT transaction_id"
    ),
    items=Array(
        _record(
            "item_id item_name item_brand item_variant item_category item_category2 item_category3 item_category4 "
            "item_category5 price_in_usd:FLOAT price:FLOAT quantity:INT item_revenue_in_usd:FLOAT item_revenue:FLOAT "
            "item_refund_in_usd:FLOAT item_refund:FLOAT coupon affiliation location_id item_list_id item_list_name "
            "item_list_index promotion_id promotion_name creative_name creative_slot",
            item_params=_pairs(),
        )
    ),
    collected_traffic_source=_record(
        "manual_campaign_id manual_campaign_name manual_source manual_medium manual_term manual_content "
        "manual_source_platform manual_creative_format manual_marketing_tactic gclid dclid srsltid"
    ),
    session_traffic_source_last_click=_record(
        manual_campaign=_record(f"{_CAMPAIGN} term content source_platform creative_format marketing_tactic"),
        google_ads_campaign=_record("customer_id account_name campaign_id campaign_name ad_group_id ad_group_name"),
        cross_channel_campaign=_record(f"{_CAMPAIGN} source_platform default_channel_group primary_channel_group"),
        sa360_campaign=_record(
            f"{_CAMPAIGN} ad_group_id ad_group_name creative_format engine_account_name engine_account_type "
            "manager_account_name"
        ),
        cm360_campaign=_record(
            f"{_CAMPAIGN} account_id account_name advertiser_id advertiser_name creative_id creative_format "
            "creative_name creative_type creative_type_id creative_version placement_id placement_cost_structure "
            "placement_name rendering_id site_id site_name"
        ),
        dv360_campaign=_record(
            f"{_CAMPAIGN} advertiser_id advertiser_name creative_id creative_format creative_name exchange_id "
            "exchange_name insertion_order_id insertion_order_name line_item_id line_item_name partner_id partner_name"
        ),
    ),
    publisher=_record("ad_revenue_in_usd:FLOAT ad_format ad_source_name ad_unit_id"),
)


def _paths(record: Struct, prefix: str = "") -> Iterator[tuple[str, AnyType]]:
    for field in record.fields:
        yield prefix + field.name, field.type
        if isinstance(field.type, Struct):
            yield from _paths(field.type, f"{prefix}{field.name}.")


# The type of all that an event has one of: `geo`, `geo.city` and `items`, but not `items.price`.
PATHS = dict(_paths(EVENT))


def column_name(path: str) -> str:
    return path.replace(".", "_")


def is_within(path: str, outer: str) -> bool:
    return f"{path}.".startswith(f"{outer}.")


def leaves(outer: str) -> list[str]:
    """The plain values and lists that make up a path."""
    return [path for path, type_ in PATHS.items() if is_within(path, outer) and not isinstance(type_, Struct)]


def paths_named(names: Iterable[str]) -> tuple[str, ...]:
    """In the schema's order. `*` is every column."""
    chosen = set()
    for name in map(str.lower, names):
        if name != "*" and name not in PATHS:
            raise ValueError(f"{name!r} is not a column of GA4's export. {_advice(name)}")
        chosen |= {field.name for field in EVENT.fields} if name == "*" else {name}
    return tuple(path for path in PATHS if path in chosen)


def _advice(name: str) -> str:
    outer = name.partition(".")[0]
    if outer == "event_params":
        return "For one parameter, use IDENTITY_EVENT_PARAMS."
    if isinstance(PATHS.get(outer), Array):
        return f"A list is carried whole: name {outer}."
    same_ending = [path for path in PATHS if path.endswith(f".{name}")]
    return f"The nearest is {(same_ending or get_close_matches(name, PATHS, cutoff=0))[0]}."
