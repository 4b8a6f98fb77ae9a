"""Two assets of your own, beside the built-in ones."""

from pathlib import Path

import dagster as dg
import pandas as pd

import identity_assets as ia

loyalty = ia.Model(
    ia.Table("loyalty", [ia.Column("resolved_user_id", ia.Type.STRING), ia.Column("active_days", ia.Type.INT)]),
    "On how many days each person came.",
    ia.by_person(Path(__file__).with_name("loyalty.sql")),
    checks=ia.key_checks("resolved_user_id"),
    follows=ia.sessions,
)

settings = ia.Settings.load()
days = ia.daily_partitions(ia.first_day(settings), settings)


@dg.asset(partitions_def=days, backfill_policy=dg.BackfillPolicy.single_run())
def people(stitched_events: pd.DataFrame) -> dg.MaterializeResult:
    """How many people came on the run's days."""
    return dg.MaterializeResult(metadata={"people": stitched_events["resolved_user_id"].nunique()})


defs = dg.Definitions.merge(
    ia.build_definitions(settings, [*ia.MODELS, loyalty], also_run=dg.AssetSelection.assets(people)),
    dg.Definitions(assets=[people]),
)
