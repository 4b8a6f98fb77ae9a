"""Two assets of your own, beside the built-in ones."""

from pathlib import Path

import dagster as dg
import pandas as pd

from identity_assets.assets import MODELS, sessions
from identity_assets.assets.checks import key_checks
from identity_assets.assets.marts.by_person import by_person
from identity_assets.assets.model import Model
from identity_assets.automation import daily_partitions
from identity_assets.export import first_day
from identity_assets.graph import build_definitions
from identity_assets.settings import Settings
from identity_assets.warehouse.table import Column, Table, Type

loyalty = Model(
    Table("loyalty", [Column("resolved_user_id", Type.STRING), Column("active_days", Type.INT)]),
    "On how many days each person came.",
    by_person(Path(__file__).with_name("loyalty.sql")),
    checks=key_checks("resolved_user_id"),
    follows=sessions,
)

settings = Settings.load()


@dg.asset(
    partitions_def=daily_partitions(first_day(settings), settings), backfill_policy=dg.BackfillPolicy.single_run()
)
def people(stitched_events: pd.DataFrame) -> dg.MaterializeResult:
    """How many people came on the run's days."""
    return dg.MaterializeResult(metadata={"people": stitched_events["resolved_user_id"].nunique()})


defs = dg.Definitions.merge(build_definitions(settings, [*MODELS, loyalty]), dg.Definitions(assets=[people]))
