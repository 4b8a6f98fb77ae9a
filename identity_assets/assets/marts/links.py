"""Finding the groups of visitors who share identifiers, directly or through others."""

from pathlib import Path

from identity_assets.assets.core.identity_mapping import quarantine
from identity_assets.assets.core.keys import CUSTOMER, VISITOR
from identity_assets.assets.marts.visitors import visitors
from identity_assets.assets.model import Model, left_empty
from identity_assets.runtime.context import Context, Render
from identity_assets.runtime.kinds import Computed
from identity_assets.runtime.watch import Lookup, Watch
from identity_assets.settings import Settings
from identity_assets.supplied.crm import read_crm
from identity_assets.warehouse.table import Column, Table, Type

EDGES, ROUND, CUSTOMERS = (Path(__file__).with_name(f"link_{name}.sql") for name in ("edges", "round", "customers"))

LINKS = Table(
    "_links",
    [
        Column("resolved_user_id", Type.STRING),
        Column("customer_id", Type.STRING, "The group's one account, else its earliest visitor."),
        Column("is_known", Type.BOOL, "`customer_id` is an account."),
        Column("link_status", Type.STRING, "`none`, `linked`, or `conflict` if the group has several accounts."),
        Column("evidence", Type.STRINGS, "The identifiers that it shares with others, each as `name=value`."),
        Column("evidence_text", Type.STRING, "The same, in a form that can be compared."),
    ],
)


def _select(context: Context) -> str:
    engine, place = context.engine, context.settings.crm
    crm, crm_links = read_crm(context.warehouse, place) if place else (None, [])
    edges = engine.scratch(context.sql(EDGES, crm=crm, crm_links=crm_links))
    labels = f"(SELECT DISTINCT visitor, visitor AS label FROM {edges})"
    while True:
        labels = engine.scratch(context.sql(ROUND, edges=edges, labels=labels))
        if not engine.query(
            f"SELECT 1 FROM {edges} AS edges JOIN {labels} AS labels USING (visitor) "
            "GROUP BY identifier HAVING MIN(label) != MAX(label) LIMIT 1"
        ):
            return context.sql(CUSTOMERS, edges=edges, labels=labels)


def _definition(render: Render, _: Settings) -> str:
    return "".join(render(sql, crm_links=[], edges="edges", labels="labels") for sql in (EDGES, ROUND, CUSTOMERS))


def _lookup(source: str, target: str) -> Lookup:
    """A visitor without a link is their own customer."""
    ids = "SELECT id FROM {{ ids }}"
    return Lookup(
        source, target, f"{ids} UNION ALL SELECT {target} FROM {{{{ ref('_links') }}}} WHERE {source} IN ({ids})"
    )


links = Model(
    LINKS,
    "Each visitor who shares an identifier, with their customer. It is worked out in every run, as the CRM may "
    "have changed.",
    Computed(_select, _definition),
    follows=visitors,
    also_reads=[quarantine],
    # The customer is logged as a visitor too, so that one who has just lost a member is still found.
    watch=Watch({VISITOR: [VISITOR, CUSTOMER]}, columns=[name for name in LINKS.names if name != "evidence"]),
    lookups=[_lookup(VISITOR, CUSTOMER), _lookup(CUSTOMER, VISITOR)],
    varies=lambda settings: {} if settings.link_params else left_empty(LINKS),
)
