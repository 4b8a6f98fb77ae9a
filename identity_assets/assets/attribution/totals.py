"""Checks that each model shares out exactly what there is."""

import math
from collections.abc import Iterable
from datetime import date, timedelta

from identity_assets.assets.attribution.touchpoints import RULE_MODELS
from identity_assets.assets.checks import REFRESH, finding
from identity_assets.export.shards import loaded_days
from identity_assets.runtime.checks import Check, Finding
from identity_assets.runtime.context import Context
from identity_assets.supplied.spend import read_spend
from identity_assets.warehouse.engine import Row


def first_markov_day(context: Context) -> date:
    # Not the state's days, which still hold one that a corrected file has given up.
    latest = max(loaded_days(context.engine), default=context.settings.today())
    return latest - timedelta(context.settings.attribution_days - 1)


def _compare(
    rows: list[Row], models: Iterable[str], expected: dict[str, float], roundings: int = 0, advice: str = REFRESH
) -> Finding:
    offenders = []
    for model in models:
        for figure, total in expected.items():
            found = sum(row[figure] or 0 for row in rows if row["model"] == model)
            # Each rounding is to a millionth.
            if not math.isclose(found, total, abs_tol=1e-3 + roundings * 1e-6):
                offenders.append(f"{figure} of {found:,.2f} under {model}, in place of {total:,.2f}")
    return finding(offenders, advice)


def _totals(rows: list[Row]) -> dict[str, float]:
    return {figure: sum(row[figure] or 0 for row in rows) for figure in ("conversions", "revenue")}


def _judge_credit(_: Context, rows: list[Row]) -> Finding:
    sold = [row for row in rows if not row["model"]]
    return _compare(rows, RULE_MODELS, _totals(sold), sold[0]["touches"])


def _judge_spend(context: Context, rows: list[Row]) -> Finding:
    total = sum(cost.micros for cost in read_spend(context.warehouse)) / 10**6
    return _compare(rows, RULE_MODELS, {"spend": total}, advice="`identity-assets run` reads IDENTITY_SPEND again.")


def _judge_markov(context: Context, rows: list[Row]) -> Finding:
    first_day = first_markov_day(context)
    return _compare(rows, ["markov"], _totals([row for row in rows if row["day"] and row["day"] >= first_day]))


credit_adds_up = Check(
    "credit_matches_conversions",
    "Each model's conversions and revenue are those of `conversions`.",
    _judge_credit,
    """SELECT model, SUM(conversions) AS conversions, SUM(revenue) AS revenue, 0 AS touches FROM {{ rows }} GROUP BY 1
    UNION ALL
    SELECT NULL, COUNT(*), SUM(revenue), (SELECT COUNT(*) FROM {{ ref('touchpoints') }})
    FROM {{ ref('conversions') }}""",
)

spend_adds_up = Check(
    "spend_matches_source",
    "Each model's spend is that of `IDENTITY_SPEND`.",
    _judge_spend,
    "SELECT model, SUM(spend) AS spend FROM {{ rows }} GROUP BY model",
)

markov_adds_up = Check(
    "credit_matches_conversions",
    "Conversions and revenue are those of `conversions` on the latest days.",
    _judge_markov,
    """SELECT 'markov' AS model, CAST(NULL AS DATE) AS day, conversions, revenue FROM {{ rows }}
    UNION ALL SELECT NULL, conversion_date, COUNT(*), SUM(revenue) FROM {{ ref('conversions') }} GROUP BY 2""",
)
