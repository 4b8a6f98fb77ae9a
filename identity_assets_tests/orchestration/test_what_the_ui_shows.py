"""What an instance records, and so what the UI shows."""

from pathlib import Path

import dagster as dg
import pytest

from identity_assets.assets import MODELS
from identity_assets.automation import daily_partitions
from identity_assets_tests.orchestration.launching import checks, days, definitions, failures, figures, launch
from identity_assets_tests.support.events import Event, day, export_table

TO_SESSIONS = MODELS[:5]


def statuses(project, instance, table, *numbers):
    keys, partitions = [str(day(n)) for n in numbers], daily_partitions(day(1), project.settings)
    found = instance.get_status_by_partition(dg.AssetKey(table), keys, partitions)
    return [found[key] and found[key].value for key in keys]


@pytest.mark.parametrize("mode", ["table", "view"])
def test_each_day_s_figures_and_repaired_days(local, instance, mode):
    local.configure(stitched_as=mode)
    local.deliver(Event(1, "d1"), Event(1, "d2"), Event(2, "d3"), Event(9, "d1", 2, "A"))
    shown = figures(launch(local, days(1, 2), instance), "stitched_events")
    names = ["dagster/partition_row_count", "share_identified", "events_backstitched", "days_repaired"]
    assert {d: [of[name] for name in names] for d, of in shown.items()} == {
        "2026-01-01": [2, 0, 0, 0],
        "2026-01-02": [1, 0, 0, 0],
    }
    shown = figures(launch(local, days(9), instance), "stitched_events")
    assert {d: [of[name] for name in names] for d, of in shown.items()} == {
        "2026-01-09": [1, 1, 0, 1],
        "2026-01-01": [2, 0.5, 1, 1],
    }


def test_a_block_is_the_only_error_and_its_days_turn_green_once_caught_up(local, instance):
    local.configure(max_users_per_device=1)
    local.deliver(Event(1, "kiosk", 1, "A"), Event(2, "kiosk", 2, "B"), Event(4, "d1"))
    launch(local, days(1), instance, models=TO_SESSIONS)
    blocked = launch(local, days(1, 3), instance, models=TO_SESSIONS)
    found = checks(blocked)
    errors = [name for name, c in found.items() if not c.passed and c.severity == dg.AssetCheckSeverity.ERROR]
    assert errors == ["identity_mapping.user_id_count_in_range"]
    assert "device 'kiosk' with 2 users" in found[errors[0]].description
    # The UI hides a result that is tied to any materialization but the latest.
    assert found[errors[0]].target_materialization_data is None
    assert "user_id_count_in_range blocked identity_mapping" in found["sessions.session_id_unique"].description
    assert len(found) == sum(len(model.under(local.settings).checks) for model in TO_SESSIONS)
    assert statuses(local, instance, "sessions", 1, 2, 3) == ["FAILED"] * 3

    local.configure(max_users_per_device=2)
    assert launch(local, days(4), instance, models=TO_SESSIONS).success
    for model in TO_SESSIONS:
        assert statuses(local, instance, model.name, 1, 2, 3, 4, 5) == [*["MATERIALIZED"] * 4, None]


def test_shards_that_are_late_or_have_expired(project):
    project.configure(start_date=day(1))
    project.deliver(Event(1, "d1"), Event(1, "d2"), Event(3, "d1", None))
    first = checks(launch(project, days(1, 3), only=["raw_ga4_events"]))
    assert not first["raw_ga4_events.events_have_sessions"].passed
    project.remove_shard("events_20260101")
    project.deliver(Event(2, "late"), Event(4, "d1"))

    result = launch(project, days(1), only=["raw_ga4_events"])
    assert result.success, failures(result)
    kept = figures(result, "raw_ga4_events")["2026-01-01"]
    assert kept["dagster/partition_row_count"] == 2
    assert "no longer has" in kept["kept"]

    found = checks(launch(project, days(4), only=["raw_ga4_events"]))
    assert "events_20260102" in found["raw_ga4_events.shards_are_loaded"].description
    assert found["raw_ga4_events.events_have_sessions"].description.startswith("Covers 2026-01-04 only.")


def test_one_message_names_every_stale_table_and_its_advice_works(local):
    local.deliver(Event(1, "d1"))
    launch(local, days(1), models=MODELS, only=["raw_ga4_events"])
    (message,) = failures(launch(local, days(1), models=MODELS, only=["customer_360"]))
    assert "identity_mapping, visits, sessions, user_journey, identity_resolved." in message
    assert message.endswith("Materialize all of the job refresh_identity, for any day.")
    assert launch(local, days(2), models=MODELS).success
    assert local.rows("customer_360", "customer_id") == ["d1"]


def test_run_config_asks_for_a_full_refresh_and_accepts_fewer_events(local):
    def deliver(*events):
        local.write_shard("everything", export_table(events))

    deliver(Event(1, "d1"), Event(1, "d2"), Event(2, "d3"), Event(2, "d4"))
    launch(local, days(1, 2))
    local.tamper("stitched_events", "DELETE FROM {table} WHERE user_pseudo_id = 'd1'")
    launch(local, days(2, full_refresh=True), only=["stitched_events"])
    assert local.rows("stitched_events", "user_pseudo_id") == ["d1", "d2", "d3", "d4"]

    deliver(Event(1, "d1"), Event(2, "d3"))
    launch(local, days(2, accept_fewer=True, load_changed_shards=True))
    assert local.rows("stitched_events", "user_pseudo_id") == ["d1", "d2", "d3"]


def test_the_command_line_s_runs_are_listed_under_the_job(local, instance, tmp_path, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    local.configure(max_users_per_device=1)
    local.deliver(Event(1, "kiosk", 1, "A"), Event(1, "kiosk", 2, "B"))
    output = local.cli("run", "--select", "*stitched_events").output
    assert "Not run" not in output
    under_the_job = dg.RunsFilter(
        job_name="refresh_identity", tags={".dagster/repository": "__repository__@identity_assets"}
    )
    assert len(instance.get_runs(under_the_job)) == 1


def test_sources_are_upstream_and_each_table_links_to_its_sql(local):
    local.configure(properties__blog=local.folder, link_params="email", crm="crm.csv", spend="bigquery://p/d/spend")
    specs = {spec.key.path[-1]: spec for spec in definitions(local, MODELS).resolve_all_asset_specs()}
    tables = {model.name for model in MODELS}
    readers = {d.asset_key.path[-1]: name for name in tables for d in specs[name].deps}
    assert {name: readers[name] for name in specs.keys() - tables} == {
        "ga4_export": "raw_ga4_events",
        "ga4_export_blog": "raw_ga4_events",
        "crm_export": "identity_resolved",
        "spend_export": "attribution",
    }
    for name in tables:
        links = specs[name].metadata["dagster/code_references"].code_references
        assert Path(links[0].file_path).read_text(encoding="utf-8")
        assert specs[name].freshness_policy
