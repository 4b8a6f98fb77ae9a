"""A daily asset of your own that is materialized again for each day that a run loads or repairs."""

import dagster as dg
import pandas as pd

from identity_assets import Settings, build_definitions, daily_partitions, first_day

settings = Settings.load()

on_any_day = dg.AutomationCondition.eager().without(dg.AutomationCondition.in_latest_time_window())


@dg.asset(partitions_def=daily_partitions(first_day(settings), settings), automation_condition=on_any_day)
def daily_people(stitched_events: pd.DataFrame) -> dg.MaterializeResult:
    return dg.MaterializeResult(metadata={"people": stitched_events["resolved_user_id"].nunique()})


defs = dg.Definitions.merge(build_definitions(settings), dg.Definitions([daily_people]))
