import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import dagster as dg
import pytest

from identity_assets.assets.tags import DAYS_TAG, decode_days, encode_days, range_tags
from identity_assets.graph import build_definitions
from identity_assets_tests.support.events import Event, day
from identity_assets_tests.support.project import CORE


@pytest.fixture
def instance():
    with dg.instance_for_test() as made:
        yield made


def definitions(project):
    return build_definitions(project.settings, CORE)


def launch(project, tags, instance=None):
    job = definitions(project).resolve_job_def("refresh_identity")
    return job.execute_in_process(tags=tags, instance=instance)


def tick(project, moment):
    schedule = definitions(project).resolve_schedule_def("daily_window")
    return schedule(dg.build_schedule_context(scheduled_execution_time=moment))


def sense(project, instance):
    return definitions(project).resolve_sensor_def("changed_shards")(dg.build_sensor_context(instance=instance))


@pytest.mark.parametrize(("zone", "today"), [("UTC", 10), ("Pacific/Auckland", 11), ("Pacific/Honolulu", 10)])
def test_the_schedule_asks_for_the_window_in_the_property_s_zone(local, zone, today):
    local.configure(timezone=zone, start_date=day(1))
    request = tick(local, datetime(2026, 1, 10, 23, tzinfo=UTC))
    assert request.tags == range_tags([day(today - 3), day(today)])


def test_the_scheduled_run_loads_the_window_only(project):
    project.configure(start_date=day(1), lookback_days=1)
    project.deliver(*(Event(n, "d1") for n in (1, 2, 3)))
    launch(project, tick(project, datetime(2026, 1, 3, 12, tzinfo=UTC)).tags)
    assert project.rows("stitched_events", "event_date") == [day(2), day(3)]


def test_the_sensor_loads_what_changed_outside_the_window(project, instance):
    today = (project.settings.today() - day(0)).days
    project.load(Event(1, "d1"), Event(5, "d1"), models=CORE)
    project.deliver(Event(today, "d1"))
    assert isinstance(sense(project, instance), dg.SkipReason)

    project.deliver(Event(1, "rewritten"), Event(200, "new"))
    request = sense(project, instance)
    assert sense(project, instance).run_key == request.run_key
    assert decode_days(request.tags[DAYS_TAG]) == [day(1), day(200)]
    launch(project, request.tags)
    assert project.rows("stitched_events", "user_pseudo_id") == ["d1", "new", "rewritten"]
    assert isinstance(sense(project, instance), dg.SkipReason)


def test_the_ui_shows_each_day_s_figures_and_repaired_days(local, instance):
    local.deliver(Event(1, "d1"), Event(1, "d2"), Event(2, "d3"), Event(9, "d1", 2, "A"))
    launch(local, range_tags([day(1), day(2)]), instance)
    launch(local, range_tags([day(9)]), instance)
    records = instance.fetch_materializations(dg.AssetKey("stitched_events"), limit=10, ascending=True).records
    names = ["dagster/partition_row_count", "share_identified", "events_backstitched", "days_repaired"]
    shown = [
        (r.partition_key, *(getattr(r.asset_materialization.metadata.get(name), "value", None) for name in names))
        for r in records
    ]
    assert sorted(shown[:2]) == [("2026-01-01", 2, 0, 0, 0), ("2026-01-02", 1, 0, 0, 0)]
    assert shown[2:] == [("2026-01-09", 1, 1, 0, 1), ("2026-01-01", 2, 0.5, 1, 1)]


def test_dagster_s_own_command_materializes_a_range(local):
    local.deliver(Event(1, "d1"), Event(2, "d1", 2, "A"), Event(3, "d1"))
    command = [sys.executable, "-m", "dagster", "asset", "materialize", "-m", "identity_assets.definitions"]
    options = ["--select", "*stitched_events", "--partition-range", "2026-01-01...2026-01-02"]
    done = subprocess.run([*command, *options], env=local.process_environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert local.rows("stitched_events", "event_date, resolved_user_id") == [(day(1), "A"), (day(2), "A")]


def test_days_survive_the_tag():
    days = [date(2026, 1, 30) + timedelta(n) for n in (0, 1, 2, 5, 40, 41)]
    assert encode_days(days) == "2026-01-30...2026-02-01,2026-02-04...2026-02-04,2026-03-11...2026-03-12"
    assert decode_days(encode_days(days)) == days
