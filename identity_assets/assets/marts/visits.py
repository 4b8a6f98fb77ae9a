"""The facts that the marts are made from. They hold no identity, so a sign-in never rewrites them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from identity_assets.assets.checks import no_rows
from identity_assets.assets.core.events import RAW
from identity_assets.assets.core.identity_mapping import owners
from identity_assets.assets.core.keys import DEVICE
from identity_assets.assets.core.raw_ga4_events import raw_ga4_events
from identity_assets.assets.model import Model
from identity_assets.runtime.context import Context
from identity_assets.runtime.kinds import ByDay, Repair
from identity_assets.runtime.watch import Watch
from identity_assets.settings import Settings
from identity_assets.warehouse.table import Column, Table, Type

HERE = Path(__file__).parent
SQL = HERE / "visits.sql"

WHERE_AND_WHO = RAW.pick("event_date", "property", "user_pseudo_id", "ga_session_id")
ORDER = RAW.pick("event_timestamp", "batch_page_id", "batch_ordering_id", "batch_event_index")

VISITS = Table(
    "visits",
    [
        *WHERE_AND_WHO,
        Column("user_id", Type.STRING, "As sent, but trimmed."),
        *RAW.pick("stream_id", "platform", "device_category", "country"),
        *RAW.pick("ga4_source", "ga4_medium", "ga4_campaign", "ga4_channel"),
        Column("source", Type.STRING, "From its best evidence, which is never a false referrer."),
        Column("medium", Type.STRING, "From the same evidence."),
        Column("campaign", Type.STRING, "From the same evidence."),
        Column("click", Type.STRING, "The kind of click ID with that evidence: `gclid`, `msclkid` or `dclid`."),
        Column("touch_timestamp", Type.INT, "Of that evidence. NULL for the device's first touch."),
        Column("touch_page_id", Type.INT, "Its `batch_page_id`."),
        Column("touch_ordering_id", Type.INT, "Its `batch_ordering_id`."),
        Column("touch_event_index", Type.INT, "Its `batch_event_index`."),
        Column("has_gclid", Type.BOOL, "One of its events has a Google Ads click ID."),
        Column("has_msclkid", Type.BOOL, "One of its events has a Microsoft Advertising click ID."),
        *(replace(column, description="Of the first event.") for column in [*ORDER, *RAW.pick("page_location")]),
        Column("last_timestamp", Type.INT, "Of the last event."),
        Column("event_count", Type.INT, "All its events."),
        Column("page_views", Type.INT, "Its `page_view` events."),
        Column("screen_views", Type.INT, "Its `screen_view` events. NULL for none."),
        Column("is_engaged", Type.BOOL, "GA4 marked one of its events as engaged."),
        Column("money_event", Type.STRING, "The event's name, if the row is a purchase or a refund."),
        Column("transaction_id", Type.STRING, "Of that event, as sent."),
        Column("sent_value", Type.FLOAT, "What that event is worth, in `sent_currency`."),
        Column("sent_currency", Type.STRING, "NULL if the event does not say."),
        Column("amount", Type.INT, "In millionths of the reporting currency. NULL if it cannot be had in that."),
    ],
    partition_by="event_date",
)


class Folded(ByDay):
    def days_at_once(self, context: Context) -> int:
        """DuckDB spills to disk when it folds more than about five million events, and takes twice as long."""
        engine, most = context.engine, super().days_at_once(context)
        if engine.bills_by_partition:
            return most
        return max(1, min(most, 5_000_000 * len(context.state.days) // max(1, engine.count(RAW.name))))


def _as_set(settings: Settings) -> dict[str, Any]:
    links = [Column(f"link_{name}", Type.STRING, f"The parameter `{name}`.") for name in settings.link_params]
    fields: dict[str, Any] = {"table": replace(VISITS, columns=[*VISITS.columns, *links])}
    if settings.strategy == "time_bounded":
        fields |= {"kind": Folded(SQL, Repair(DEVICE, HERE / "stale_visits.sql")), "also_reads": [owners]}
    return fields


visits = Model(
    VISITS,
    "A day's raw events folded by device and session, without identity. It is the marts' working table, and its "
    "columns may change between releases.",
    Folded(SQL),
    checks=[
        no_rows(
            "event_count_matches_raw",
            "Each day has as many events as in `raw_ga4_events`.",
            """SELECT event_date, SUM(raw) AS raw_events, SUM(folded) AS folded_events FROM (
              SELECT event_date, COUNT(*) AS raw, 0 AS folded FROM {{ ref('raw_ga4_events') }}
              WHERE {{ on_days(days) }} GROUP BY event_date
              UNION ALL SELECT event_date, 0, event_count FROM {{ rows }}
            ) GROUP BY event_date HAVING raw_events != folded_events ORDER BY event_date""",
            "{folded_events:,} events for {raw_events:,} raw ones on {event_date}",
        ),
        no_rows(
            "amounts_in_reporting_currency",
            "Every purchase and refund has a believable amount in the reporting currency.",
            """SELECT DISTINCT event_date, money_event, COALESCE(transaction_id, '') AS number,
              sent_value, COALESCE(' ' || sent_currency, '') AS unit
            FROM {{ rows }} WHERE amount IS NULL AND sent_value IS NOT NULL
            ORDER BY event_date DESC, number, sent_value""",
            "{money_event} {number!r} of {sent_value:,.2f}{unit} on {event_date}",
            "Each counts without its amount, which is over 100,000,000,000 or cannot be had in IDENTITY_CURRENCY.",
            blocking=False,
        ),
    ],
    follows=raw_ga4_events,
    watch=Watch({DEVICE: ["user_pseudo_id", "user_id"]}),
    figures="SELECT event_date, SUM(event_count) AS events, COUNT(*) AS row_count FROM {{ rows }} GROUP BY event_date",
    varies=_as_set,
)
