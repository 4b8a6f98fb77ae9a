from pathlib import Path

from identity_assets.assets.attribution.conversions import conversions
from identity_assets.assets.attribution.totals import credit_adds_up, spend_adds_up
from identity_assets.assets.attribution.touchpoints import RULE_MODELS, touchpoints
from identity_assets.assets.marts.sessions import sessions
from identity_assets.assets.model import Model
from identity_assets.runtime.context import Context, Render
from identity_assets.runtime.kinds import Computed
from identity_assets.settings import Settings
from identity_assets.supplied.spend import SPEND, read_spend
from identity_assets.warehouse.table import Column, Table, Type

SQL = Path(__file__).with_suffix(".sql")


def _select(context: Context) -> str:
    costs = read_spend(context.warehouse)
    return context.sql(SQL, models=RULE_MODELS, spend=costs and context.engine.upload_rows(SPEND, costs))


def _definition(render: Render, settings: Settings) -> str:
    return render(SQL, models=RULE_MODELS, spend=settings.spend and "spend")


attribution = Model(
    Table(
        "attribution",
        [
            Column("conversion_date", Type.DATE, "The day of the conversions, and of the spend."),
            Column("model", Type.STRING, "The name of a weight in `touchpoints`. Each model holds all the totals."),
            Column("channel", Type.STRING, "Of the credited sessions."),
            Column("campaign", Type.STRING, "Likewise. NULL if they have none."),
            Column("conversions", Type.FLOAT, "The credited share of conversions."),
            Column("revenue", Type.FLOAT, "The credited share of their gross revenue."),
            Column("spend", Type.FLOAT, "From `IDENTITY_SPEND`, else 0."),
            Column("device_conversions", Type.FLOAT, "By the same model, on the converting device's sessions alone."),
            Column("device_revenue", Type.FLOAT, "Likewise."),
        ],
    ),
    "One row for each day, model, channel and campaign: what it earned, per customer and per device, and what it cost.",
    Computed(_select, _definition),
    checks=[credit_adds_up, spend_adds_up],
    follows=touchpoints,
    also_reads=[conversions, sessions],
)
