from pathlib import Path

from identity_assets.assets.attribution.conversions import CONVERSIONS, conversions
from identity_assets.assets.checks import no_rows
from identity_assets.assets.marts.links import links
from identity_assets.assets.marts.sessions import sessions
from identity_assets.assets.model import Model
from identity_assets.runtime.kinds import Whole
from identity_assets.warehouse.table import Column, Table, Type

WEIGHTS = [
    Column("first_touch", Type.FLOAT, "Its weight: 1 for the first touch."),
    Column("last_touch", Type.FLOAT, "1 for the last touch."),
    Column("linear", Type.FLOAT, "The same for every touch."),
    Column("position_based", Type.FLOAT, "0.4 for each end, and 0.2 among the rest. Two touches get 0.5 each."),
    Column("time_decay", Type.FLOAT, "Halves for every 7 days by which a session started earlier."),
]
RULE_MODELS = [column.name for column in WEIGHTS]

_IS_OFF = " OR ".join(f"ABS(COALESCE(SUM({name}), 0) - 1) > 1e-6" for name in RULE_MODELS)

touchpoints = Model(
    Table(
        "touchpoints",
        [
            *CONVERSIONS.pick("conversion_id", "customer_id", "conversion_date"),
            Column("revenue", Type.FLOAT, "Of the whole conversion. Multiply it by a weight."),
            Column("touch_number", Type.INT, "From 1, in order of start."),
            Column("touch_count", Type.INT, "The touches in the path."),
            Column("session_id", Type.STRING, "NULL for the one Direct touch of a path without a session."),
            Column("started_at", Type.TIMESTAMP, "The session's first event."),
            *(Column(name, Type.STRING, "The session's.") for name in ("channel", "source", "medium", "campaign")),
            *WEIGHTS,
        ],
    ),
    "One row for each conversion and session that led to it, with the session's weight under each model.",
    Whole(Path(__file__).with_suffix(".sql")),
    checks=[
        no_rows(
            "weights_sum_to_one",
            "Each model's weights add up to 1 for every conversion.",
            "SELECT conversion_id FROM {{ ref('conversions') }} AS conversions "
            "FULL JOIN {{ rows }} AS touches USING (conversion_id) "
            f"GROUP BY conversion_id HAVING {_IS_OFF} ORDER BY conversion_id",
            "weights that do not add up to 1 for {conversion_id!r}",
        )
    ],
    follows=conversions,
    also_reads=[sessions, links],
)
