from pathlib import Path

from identity_assets.assets.checks import key_checks, no_rows
from identity_assets.assets.core.keys import VISITOR
from identity_assets.assets.marts.links import LINKS, links
from identity_assets.assets.marts.orders import orders
from identity_assets.assets.marts.reconciliation import reconciles
from identity_assets.assets.marts.sessions import SESSIONS
from identity_assets.assets.marts.visitors import visitors
from identity_assets.assets.model import Model
from identity_assets.runtime.kinds import ByKey
from identity_assets.warehouse.table import Column, Table, Type

RESOLVED = Table(
    "identity_resolved",
    [
        *SESSIONS.pick("resolved_user_id", "is_identified"),
        *LINKS.pick("customer_id", "is_known", "link_status", "evidence"),
        Column("event_count", Type.INT, "All the visitor's events."),
        *SESSIONS.pick("purchases", "revenue"),
    ],
    cluster_by=["resolved_user_id"],
)


identity_resolved = Model(
    RESOLVED,
    "One row for each `resolved_user_id`, with the customer that shared identifiers link it to.",
    ByKey(Path(__file__).with_suffix(".sql"), VISITOR, is_cheaper_whole=True),
    checks=[
        *key_checks("resolved_user_id"),
        reconciles(),
        no_rows(
            "no_conflicting_accounts",
            "No group of linked visitors holds two accounts.",
            """SELECT resolved_user_id FROM {{ ref('_links') }} WHERE link_status = 'conflict'
            ORDER BY is_known DESC, resolved_user_id""",
            "{resolved_user_id!r}",
            "They are linked to more than one account, so each stays apart. "
            "`identity-assets explain ID` shows the identifiers; IDENTITY_BLOCKED_USER_IDS can block a bad one.",
            blocking=False,
        ),
    ],
    follows=visitors,
    also_reads=[links, orders],
    parts=[links],
)
