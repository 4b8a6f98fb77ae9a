"""What a raw event says about money and about where its session came from."""

import pyarrow as pa

from identity_assets_tests.export.saving import load
from identity_assets_tests.support.events import Event, export_table

ADS = ("google", "cpc", "shoes", "Cross-network")
INSTALL = ("google-play", "organic", "(not set)")


def with_older_record(event, ads_campaign):
    manual = {"source": "news", "medium": "email", "campaign_name": "(not set)"}
    record = {"manual_campaign": manual, "google_ads_campaign": {"campaign_name": ads_campaign}}
    table = export_table([event]).drop_columns("session_traffic_source_last_click")
    return table.append_column("session_traffic_source_last_click", pa.array([record]))


def test_each_fact_is_kept_only_where_it_says_something(project):
    project.deliver(
        Event(1, "view", currency="EUR", value=5, ignore_referrer="false", first_touch=INSTALL, dclid=""),
        Event(1, "buy", name="purchase", currency="EUR", value=5, usd_rate=2),
        Event(1, "text", name="purchase", params={"value": "7.5", "transaction_id": 12}, transaction="(not set)"),
        Event(1, "store", name="in_app_purchase", value=4_000_000, usd_rate=1 / 2**20),
        Event(1, "dong", name="in_app_purchase", value=2**16, usd_rate=1 / 2**14),
        Event(1, "refund", name="refund", refund=3.0, usd_rate=None, currency="XXX"),
        Event(1, "back", ignore_referrer="true", dclid="d", msclkid="m"),
        Event(1, "back too", ignore_referrer=1, params={"dclid": "d"}),
        Event(1, "ad", last_click=ADS),
        Event(1, "install", name="first_open", first_touch=INSTALL),
    )
    project.write_shard("events_20260102", with_older_record(Event(2, "older ad"), "boots"))
    project.write_shard("events_20260103", with_older_record(Event(3, "older mail"), "(not set)"))
    usual = {"event_date", "event_timestamp", "event_name", "ga_session_id", "stream_id", "platform", "is_engaged"}
    facts = [{k: v for k, v in row.items() if v is not None and k not in usual} for row in load(project)]
    assert {row.pop("property") for row in facts} == {"main"}
    assert {row.pop("user_pseudo_id"): row for row in facts} == {
        "view": {},
        "buy": {"currency": "EUR", "event_value": 5, "event_value_in_usd": 10},
        "text": {"event_value": 7.5, "transaction_id": "12"},
        "store": {"event_value": 4, "event_value_in_usd": 4_000_000 / 2**20},
        "dong": {"event_value": 2**16, "event_value_in_usd": 4},
        "refund": {"currency": "XXX", "refund_value": 3},
        "back": {"is_referrer_ignored": True, "dclid": "d", "msclkid": "m"},
        "back too": {"is_referrer_ignored": True, "dclid": "d"},
        "ad": {"ga4_source": "google", "ga4_medium": "cpc", "ga4_campaign": "shoes", "ga4_channel": "Cross-network"},
        "older ad": {"ga4_source": "google", "ga4_medium": "cpc", "ga4_campaign": "boots"},
        "older mail": {"ga4_source": "news", "ga4_medium": "email"},
        "install": {"first_source": "google-play", "first_medium": "organic"},
    }


def test_a_carried_currency_is_on_every_event(local):
    local.configure(event_params="currency,value,property,rowid")
    local.deliver(Event(1, "d", currency="EUR", value=5, params={"property": "villa", "rowid": "r"}))
    load(local)
    columns = "currency, value, event_value, property, param_property, param_rowid"
    assert local.rows("raw_ga4_events", columns) == [("EUR", "5", None, "main", "villa", "r")]
