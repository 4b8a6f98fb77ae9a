from pathlib import Path

from identity_assets.assets.checks import key_checks
from identity_assets.assets.core.keys import VISITOR
from identity_assets.assets.marts.reconciliation import reconciles
from identity_assets.assets.marts.sessions import SESSIONS, sessions
from identity_assets.assets.marts.visitors import visitors
from identity_assets.assets.model import Model
from identity_assets.runtime.kinds import ByKey
from identity_assets.warehouse.table import Column, Table, Type

user_journey = Model(
    Table(
        "user_journey",
        [
            *SESSIONS.pick("resolved_user_id", "session_id"),
            Column("session_number", Type.INT, "From 1 without gaps, in order of start."),
            *SESSIONS.pick("session_date", "started_at", "ended_at", "source", "channel"),
            Column("is_before_sign_in", Type.BOOL, "It ended before their first sign-in. False if there is none."),
            Column("days_since_first_touch", Type.INT, "Calendar days since their first session."),
            Column("first_touch_source", Type.STRING, "The source of their first session."),
            Column("first_touch_channel", Type.STRING, "The channel of their first session."),
            Column(
                "last_non_direct_source",
                Type.STRING,
                "Of this session or one within `IDENTITY_ATTRIBUTION_DAYS` before it.",
            ),
            Column("last_non_direct_channel", Type.STRING, "Likewise. `Direct` if there is no such session."),
            *SESSIONS.pick("event_count", "purchases", "revenue", "medium", "campaign"),
        ],
        cluster_by=["resolved_user_id"],
    ),
    "One row for each session, in each person's order across devices, with first and last-touch attribution.",
    ByKey(Path(__file__).with_suffix(".sql"), VISITOR, is_cheaper_whole=True),
    checks=[*key_checks("session_id"), reconciles(needs_session=True)],
    follows=sessions,
    also_reads=[visitors],
)
