from pathlib import Path

from identity_assets.assets.checks import key_checks
from identity_assets.assets.core.stitched_events import stitched_events
from identity_assets.assets.marts import activity
from identity_assets.assets.marts.reconciliation import reconciles
from identity_assets.assets.model import Model
from identity_assets.assets.step import Step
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
        Column("source", Type.STRING, "From the first event with a source, medium or ad click; else `(direct)`."),
        Column("medium", Type.STRING, "From the same event; else `(none)`."),
        Column("campaign", Type.STRING, "From the same event."),
        Column("channel", Type.STRING, "GA4's default channel group."),
        Column("purchases", Type.INT, "Each of the person's transactions counts once, at its earliest."),
        Column("revenue", Type.FLOAT, "Of those purchases: in US dollars where GA4 converted it, else as sent."),
    ],
    cluster_by=["resolved_user_id"],
)


def build(step: Step) -> str:
    """Fold the changed events, then redo every session of the people for whom that made a difference."""
    table = activity.activity_table(step.settings)
    links = activity.link_columns(step.settings)
    people = step.merge_sql(table, activity.SQL, step.event_scopes, watch=table.names, links=links).changed
    step.pass_on_people(people)
    scope = step.among("resolved_user_id", people)
    return step.merge_sql(SESSIONS, Path(__file__).with_suffix(".sql"), [scope]).rows


sessions = Model(
    SESSIONS,
    "One row for each session, with its traffic source, channel and revenue.",
    build,
    checks=[*key_checks("session_id"), reconciles(needs_session=True)],
    follows=stitched_events,
    settings=["link_params"],
    tables_for=lambda settings: [SESSIONS, activity.activity_table(settings)],
)
