import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import dagster as dg
import pytest

from identity_assets.automation import freshness_policy
from identity_assets.days import decode_days, encode_days
from identity_assets.errors import SettingError
from identity_assets.orchestration.tags import DAYS_TAG, range_tags
from identity_assets.settings import Settings
from identity_assets_tests.orchestration.launching import definitions, figures, launch, sense, tick
from identity_assets_tests.support.events import Event, day
from identity_assets_tests.support.project import CORE


@pytest.mark.parametrize(("zone", "today"), [("UTC", 10), ("Pacific/Auckland", 11), ("Pacific/Honolulu", 10)])
def test_the_schedule_asks_for_the_window_in_the_property_s_zone(local, zone, today):
    local.configure(timezone=zone, start_date=day(1))
    request = tick(local, datetime(2026, 1, 10, 23, tzinfo=UTC))
    assert request.tags == range_tags([day(today - 3), day(today)])


def test_a_wrong_schedule_is_named(local):
    local.configure(schedule="at noon")
    with pytest.raises(SettingError, match="IDENTITY_SCHEDULE"):
        definitions(local)


def test_a_tick_before_the_first_day_is_skipped(local):
    local.configure(start_date=day(9))
    assert "before the first partition" in tick(local, datetime(2026, 1, 2, 12, tzinfo=UTC)).skip_message


def test_a_run_just_after_local_midnight_loads_the_new_day_and_older_shards_that_changed(project):
    project.configure(start_date=day(1), lookback_days=0, timezone="Pacific/Auckland", schedule="5 0 * * *")
    project.load(Event(1, "d1"), Event(2, "old"), models=CORE)
    project.deliver(Event(2, "rewritten"), Event(5, "new"))
    result = launch(project, tick(project, datetime(2026, 1, 4, 11, 5, tzinfo=UTC)))
    assert project.rows("stitched_events", "user_pseudo_id") == ["d1", "new", "rewritten"]
    ((partition, shown),) = figures(result, "stitched_events").items()
    assert (partition, shown["days_written"]) == ("2026-01-05", 2)
    assert ("bytes_billed" in shown) == str(project.warehouse).startswith("bigquery://")


def test_the_sensor_loads_daily_shards_and_whatever_changed_before_the_window(project, instance):
    today = (project.settings.today() - day(0)).days
    project.load(Event(1, "d1"), Event(5, "d1"), models=CORE)
    project.deliver(Event(today, "d1"), kind="events_intraday")
    assert isinstance(sense(project, instance), dg.SkipReason)

    project.deliver(Event(1, "rewritten"), Event(today - 1, "daily"))
    project.deliver(Event(200, "late"), kind="events_intraday")
    request = sense(project, instance)
    assert sense(project, instance).run_key == request.run_key
    assert decode_days(request.tags[DAYS_TAG]) == [day(1), day(200), day(today - 1)]
    launch(project, request)
    assert project.rows("stitched_events", "user_pseudo_id") == ["d1", "daily", "late", "rewritten"]
    assert isinstance(sense(project, instance), dg.SkipReason)


def test_the_sensor_tries_a_blocked_run_again_the_next_day_or_when_a_setting_changes(local, instance, monkeypatch):
    local.configure(max_users_per_device=1)
    local.load(Event(1, "kiosk", 1, "A"), models=CORE)
    local.deliver(Event(2, "kiosk", 2, "B"))
    assert not launch(local, sense(local, instance)).success
    retry = sense(local, instance)
    assert not launch(local, retry).success
    assert sense(local, instance).run_key == retry.run_key

    with monkeypatch.context() as patch:
        tomorrow = local.settings.today() + timedelta(1)
        patch.setattr(Settings, "today", lambda _: tomorrow)
        assert sense(local, instance).run_key != retry.run_key

    local.configure(max_users_per_device=2)
    fixed = sense(local, instance)
    assert fixed.run_key != retry.run_key
    assert launch(local, fixed).success
    assert isinstance(sense(local, instance), dg.SkipReason)

    local.deliver(Event(3, "d1"))
    job = definitions(local).resolve_job_def("refresh_identity")
    instance.create_run_for_job(job, status=dg.DagsterRunStatus.STARTED)
    assert sense(local, instance).skip_message == "A run is under way."


@pytest.mark.parametrize(
    ("schedule", "days"), [("0 12 * * *", 1), ("*/5 9-17 * * 1-5", 3), ("@weekly", 7), ("@hourly", 1)]
)
def test_freshness_allows_for_the_schedule_s_longest_gap(schedule, days):
    policy = freshness_policy(Settings.load(schedule=schedule))
    assert policy.warn_window.to_timedelta() == timedelta(days, hours=3)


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
