from pathlib import Path

from identity_assets.assets.checks import key_checks, no_rows
from identity_assets.assets.marts.reconciliation import reconciles
from identity_assets.assets.marts.sessions import SESSIONS, sessions
from identity_assets.assets.model import Model
from identity_assets.assets.step import Step
from identity_assets.export.crm import read_crm
from identity_assets.warehouse.table import Column, Table, Type

HERE = Path(__file__).parent
MAX_VISITORS_PER_IDENTIFIER = 10

RESOLVED = Table(
    "identity_resolved",
    [
        *SESSIONS.pick("resolved_user_id", "is_identified"),
        Column("customer_id", Type.STRING, "The group's one account, else its earliest visitor."),
        Column("is_known", Type.BOOL, "`customer_id` is an account."),
        Column("link_status", Type.STRING, "`none`, `linked`, or `conflict` if the group has several accounts."),
        Column("evidence", Type.STRINGS, "The identifiers that it shares with others, each as `name=value`."),
        Column("event_count", Type.INT, "All the visitor's events."),
        *SESSIONS.pick("purchases", "revenue"),
    ],
    cluster_by=["resolved_user_id"],
)

# A new link can move visitors whose own events did not change.
_MOVED = """
{% set link = "resolved_user_id, customer_id, is_known, link_status, ARRAY_TO_STRING(evidence, ' ') AS held" %}
SELECT id FROM {{ changes }}
UNION DISTINCT
SELECT resolved_user_id FROM (
  SELECT {{ link }} FROM {{ ref('identity_resolved') }} WHERE link_status != 'none'
  UNION ALL SELECT {{ link }} FROM {{ links }}
)
GROUP BY resolved_user_id, customer_id, is_known, link_status, held HAVING COUNT(*) = 1
"""


def build(step: Step) -> str:
    links = _links(step) if step.settings.link_params else RESOLVED.nothing
    people = step.engine.scratch(step.sql(_MOVED, changes=step.changes, links=links))
    scope = step.among("resolved_user_id", people)
    step.pass_on_people(f"(SELECT customer_id AS id FROM {step.engine.ref(RESOLVED.name)} WHERE {scope})")
    rows = step.merge_sql(RESOLVED, HERE / "identity_resolved.sql", [scope], links=links).rows
    step.pass_on_people(f"(SELECT customer_id AS id FROM {rows})")
    return rows


def _links(step: Step) -> str:
    """Group the visitors who share identifiers, directly or through others."""
    engine = step.engine
    crm, crm_links = read_crm(step.warehouse, step.settings.crm) if step.settings.crm else (None, [])
    edges = engine.scratch(
        step.sql(HERE / "link_edges.sql", crm=crm, crm_links=crm_links, max_visitors=MAX_VISITORS_PER_IDENTIFIER)
    )
    labels = f"(SELECT DISTINCT visitor, visitor AS label FROM {edges})"
    while engine.query(
        f"SELECT 1 FROM {edges} AS edges JOIN {labels} AS labels USING (visitor) "
        "GROUP BY identifier HAVING MIN(label) != MAX(label) LIMIT 1"
    ):
        labels = engine.scratch(step.sql(HERE / "link_round.sql", edges=edges, labels=labels))
    return engine.scratch(step.sql(HERE / "link_customers.sql", edges=edges, labels=labels))


identity_resolved = Model(
    RESOLVED,
    "One row for each `resolved_user_id`, with the customer that shared identifiers link it to.",
    build,
    checks=[
        *key_checks("resolved_user_id"),
        reconciles(),
        no_rows(
            "no_conflicting_accounts",
            "No group of linked visitors holds two accounts.",
            """SELECT resolved_user_id FROM {{ ref('identity_resolved') }} WHERE link_status = 'conflict'
            ORDER BY is_known DESC, resolved_user_id""",
            "{resolved_user_id!r}",
            "They are linked to more than one account, so each stays apart. "
            "`identity-assets explain ID` shows the identifiers; IDENTITY_BLOCKED_USER_IDS can block a bad one.",
            blocking=False,
        ),
    ],
    follows=sessions,
    settings=["has_crm"],
)
