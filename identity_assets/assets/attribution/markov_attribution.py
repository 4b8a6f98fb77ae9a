from datetime import date
from pathlib import Path

from identity_assets.assets.attribution.conversions import conversions
from identity_assets.assets.attribution.markov import Step, shares
from identity_assets.assets.attribution.totals import first_markov_day, markov_adds_up
from identity_assets.assets.marts.links import links
from identity_assets.assets.marts.sessions import sessions
from identity_assets.assets.model import Model
from identity_assets.runtime.context import Context
from identity_assets.runtime.kinds import Computed
from identity_assets.warehouse.sql import literal
from identity_assets.warehouse.table import Column, Table, Type

STEPS = Path(__file__).with_name("markov_steps.sql")


def _select(context: Context) -> str:
    """The engine counts the steps, so only a row for each pair of channels comes here."""
    steps = context.engine.query(context.sql(STEPS, first_day=first_markov_day(context)))
    rows = [
        f"STRUCT({literal(share.channel)} AS channel, {share.removal_effect:.12e} AS removal_effect, "
        f"{share.conversions:.12e} AS conversions, {share.revenue:.12e} AS revenue)"
        for share in shares(Step(**row) for row in steps)
    ]
    return f"SELECT * FROM UNNEST([{', '.join(rows)}])" if rows else f"SELECT * FROM {context.table.nothing}"


markov_attribution = Model(
    Table(
        "markov_attribution",
        [
            Column("channel", Type.STRING, "Each that is in a path, converting or not."),
            Column("removal_effect", Type.FLOAT, "The share of conversions that would be lost without it."),
            Column("conversions", Type.FLOAT, "Shared in proportion to the removal effects."),
            Column("revenue", Type.FLOAT, "Shared in proportion to the revenue that would be lost."),
        ],
    ),
    "One row for each channel, with its credit by a Markov chain over the latest `IDENTITY_ATTRIBUTION_DAYS` days.",
    Computed(_select, lambda render, settings: f"{render(STEPS, first_day=date.min)} {settings.attribution_days}"),
    checks=[markov_adds_up],
    follows=conversions,
    also_reads=[sessions, links],
)
