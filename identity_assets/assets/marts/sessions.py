from pathlib import Path

from identity_assets.assets.checks import key_checks
from identity_assets.assets.core.events import RAW
from identity_assets.assets.marts.by_person import by_person
from identity_assets.assets.marts.orders import orders, purchases
from identity_assets.assets.marts.reconciliation import reconciles
from identity_assets.assets.marts.visitors import visitors
from identity_assets.assets.model import Model
from identity_assets.warehouse.table import Column, Table, Type

SESSIONS = Table(
    "sessions",
    [
        Column("session_id", Type.STRING, "As in `stitched_events`."),
        Column("resolved_user_id", Type.STRING, "The user, or else the device."),
        Column("is_identified", Type.BOOL, "`resolved_user_id` is a user."),
        Column("session_date", Type.DATE, "Its first day, in the property's time zone."),
        Column("started_at", Type.TIMESTAMP, "Its first event."),
        Column("ended_at", Type.TIMESTAMP, "Its last event."),
        Column("event_count", Type.INT, "All its events."),
        Column("page_views", Type.INT, "Its `page_view` events."),
        Column("is_engaged", Type.BOOL, "GA4 marked one of its events as engaged."),
        Column("landing_page", Type.STRING, "The first known `page_location`."),
        Column("device_category", Type.STRING, "The first known."),
        Column("country", Type.STRING, "The first known."),
        Column("source", Type.STRING, "From its first evidence; else `(direct)`."),
        Column("medium", Type.STRING, "Likewise; else `(none)`."),
        Column("campaign", Type.STRING, "Likewise."),
        Column("channel", Type.STRING, "By `IDENTITY_CHANNEL_RULES`, else GA4's default channel group."),
        Column("purchases", Type.INT, "Its orders. Each counts once, however often it was sent."),
        Column("revenue", Type.FLOAT, "Of those orders, before refunds, in the reporting currency."),
        Column("property", Type.STRING, "The GA4 property."),
        Column("stream_id", Type.STRING, "The first known."),
        Column("platform", Type.STRING, "The first known."),
        Column("user_pseudo_id", Type.STRING, "The first known."),
        Column("screen_views", Type.INT, "Its `screen_view` events."),
        *RAW.pick("ga4_source", "ga4_medium", "ga4_campaign", "ga4_channel"),
    ],
    cluster_by=["resolved_user_id"],
)

sessions = Model(
    SESSIONS,
    "One row for each session, with its traffic source, channel and revenue.",
    by_person(Path(__file__).with_suffix(".sql")),
    checks=[*key_checks("session_id"), reconciles(needs_session=True)],
    follows=visitors.follows,
    also_reads=visitors.also_reads,
    parts=[purchases, orders, visitors],
)
