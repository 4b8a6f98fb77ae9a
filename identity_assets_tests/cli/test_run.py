import dagster as dg
import pytest

from identity_assets.assets import MODELS
from identity_assets.settings.demo import DEMO_MARKER
from identity_assets_tests.support.events import Event, day
from identity_assets_tests.support.project import CORE

CORE_ONLY = ["--select", "*stitched_events"]


def test_a_run_catches_up_and_says_what_it_did(project):
    project.load(Event(1, "d1"), Event(1, "d2"), models=CORE)
    project.deliver(Event(9, "d1", 2, "A"), Event(9, "d1", 3))
    result = project.cli("run")
    assert result.exit_code == 0, result.output
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert "stitched_events 2 events in 1 day, 100.0% identified, 1 backstitched; 1 repaired in 1 other day" in lines
    assert "sessions 4 rows, 4 written" in lines
    total = sum(len(model.checks) for model in MODELS)
    assert f"{total - 2} of {total} checks passed." in lines
    assert project.cli("check").exit_code == 0


def test_only_days_with_data_are_recorded_in_dagster_home(local, tmp_path, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    local.deliver(Event(-1800, "d1"), Event(1, "d1"), Event(2, "d1"))
    assert local.cli("run", *CORE_ONLY).exit_code == 0
    with dg.DagsterInstance.get() as instance:
        assert instance.get_runs_count() == 1
        for model in CORE:
            assert instance.get_materialized_partitions(dg.AssetKey(model.name)) == {str(day(n)) for n in (-1800, 1, 2)}


def test_the_window_is_reloaded_even_if_it_looks_unchanged(local):
    today = (local.settings.today() - day(0)).days
    local.load(*(Event(today - n, "d1") for n in range(6)), models=CORE)
    assert "4 events in 4 days" in local.cli("run", *CORE_ONLY).stdout


def test_a_shard_from_a_zone_that_is_already_in_tomorrow(local):
    tomorrow = (local.settings.today() - day(0)).days + 1
    local.deliver(Event(tomorrow, "d1"))
    assert local.cli("run", *CORE_ONLY).exit_code == 0
    assert local.rows("stitched_events", "event_date") == [day(tomorrow)]


def test_from_and_to_name_the_days(local):
    local.deliver(*(Event(n, "d1") for n in range(1, 6)))
    assert local.cli("run", "--from", day(2), "--to", day(3), *CORE_ONLY).exit_code == 0
    assert local.rows("stitched_events", "event_date") == [day(2), day(3)]


def test_days_before_the_start_date_are_mentioned(local):
    local.configure(start_date=day(2))
    local.deliver(Event(1, "d1"), Event(2, "d1"))
    assert "Not loaded: 2026-01-01 to 2026-01-01, before IDENTITY_START_DATE" in local.cli("run", *CORE_ONLY).stderr
    assert local.rows("stitched_events", "event_date") == [day(2)]


def test_a_full_refresh_undoes_edits_and_keeps_expired_days(project):
    project.load(Event(1, "d1"), Event(2, "d1", 2, "A"), Event(3, "d2"), models=CORE)
    before = project.snapshot(CORE)
    project.remove_shard("events_20260101")
    project.tamper("identity_mapping", "UPDATE {table} SET user_pseudo_id = 'edited' WHERE TRUE")
    project.tamper("stitched_events", "DELETE FROM {table} WHERE TRUE")
    assert project.cli("run", "--full-refresh", *CORE_ONLY).exit_code == 0
    assert project.snapshot(CORE) == before


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--from", "2026-01-02", "--to", "2026-01-01"], "--from is after --to"),
        (["--from", "2026-02-01"], "No shard lies within"),
        (["--select", "nothing_here"], "--select"),
        (["--select", "(("], "--select"),
        (["--select", "group:nothing"], "--select"),
    ],
)
def test_a_wrong_call(local, arguments, complaint):
    local.deliver(Event(1, "d1"))
    result = local.cli("run", *arguments)
    assert result.exit_code == 2
    assert complaint in result.stderr


def test_a_warehouse_that_is_some_other_file(local):
    local.deliver(Event(1, "d1"), Event(2, "d1"))
    local.warehouse = local.source / "events_20260101.parquet"
    before = local.warehouse.read_bytes()
    result = local.cli("run")
    assert (result.exit_code, local.warehouse.read_bytes()) == (2, before)
    assert "as a DuckDB warehouse" in result.stderr


def test_demo_data_stays_out_of_a_user_s_warehouse(local):
    local.load(Event(1, "mine"), models=CORE)
    (local.source / DEMO_MARKER).touch()
    local.deliver(Event(2, "demo"))
    before = local.snapshot(CORE)
    local.configure(link_params="email")
    result = local.cli("run")
    assert (result.exit_code, "is for your own events" in result.stderr) == (2, True)
    assert local.snapshot(CORE) == before


def test_a_mistyped_source_leaves_no_warehouse_behind(local):
    assert local.cli("run", "--source", "nope").exit_code == 2
    assert not local.warehouse.exists()


def test_a_loaded_day_before_a_later_start_date_is_kept_up_to_date(local):
    local.load(Event(1, "d1", params={"plan": "a"}), Event(5, "d1", params={"plan": "b"}), models=CORE)
    local.configure(start_date=day(3), event_params="plan")
    local.build(models=CORE)
    assert local.rows("stitched_events", "plan") == ["a", "b"]
