from datetime import date

import dagster as dg
import pandas as pd

from identity_assets.automation import daily_partitions
from identity_assets.graph import build_definitions
from identity_assets.orchestration.tags import range_tags
from identity_assets_tests.support.events import Event, day
from identity_assets_tests.support.project import CORE


def test_a_downstream_asset_gets_its_days_and_the_whole_mapping(project):
    huge = 2**53 + 1
    project.load(Event(1, "d1", 1, "A"), Event(2, "d2", huge), Event(3, "d2", None), Event(4, "d3"), models=CORE)
    frames = {}

    @dg.asset(partitions_def=daily_partitions(day(1), project.settings))
    def mine(stitched_events: pd.DataFrame, identity_mapping: pd.DataFrame) -> None:
        frames.update(events=stitched_events.sort_values("event_date"), mapping=identity_mapping)

    ours = build_definitions(project.settings, first_day=day(1))
    dg.materialize([*ours.assets, mine], selection=[mine], resources=ours.resources, tags=range_tags([day(2), day(3)]))
    assert frames["events"]["event_date"].tolist() == [date(2026, 1, 2), date(2026, 1, 3)]
    assert frames["events"]["ga_session_id"].tolist() == [huge, pd.NA]
    assert frames["mapping"]["resolved_user_id"].tolist() == ["A"]
