"""What only BigQuery has: layout, cost, mixed pairs, limits and other writers."""

import re
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from identity_assets.errors import WriteConflictError
from identity_assets.pending import take_inventory
from identity_assets.runtime.context import Request
from identity_assets.warehouse.bigquery import BigQuery
from identity_assets_tests.support.events import Event, day, export_table
from identity_assets_tests.support.project import CORE

pytestmark = pytest.mark.bigquery

EVENTS = [Event(1, "d1", 1), Event(2, "d2", 1), Event(3, "d1", 2), Event(9, "d1", 3, "o'A\\;\n名")]


@pytest.fixture
def remote(service, tmp_path):
    return service.new_project(tmp_path / "remote")


@pytest.fixture
def expected(local):
    local.load(*EVENTS, models=CORE)
    return local.snapshot(CORE)


def test_a_daily_run_reads_and_repairs_only_what_it_must(remote, service, expected):
    remote.load(*EVENTS[:3], models=CORE)
    remote.deliver(EVENTS[3])
    service.jobs.clear()
    with remote.open() as warehouse:
        assert take_inventory(warehouse).changed == {day(9)}
    assert ["__TABLES__" in statement for statement, _ in service.jobs] == [True]

    result = remote.cli("run", "--select", "*stitched_events")
    assert result.exit_code == 0, result.output
    assert re.search(r"BigQuery billed [\d,]+ bytes", result.stdout)
    assert remote.snapshot(CORE) == expected
    sql = "\n".join(statement for statement, _ in service.jobs)
    assert set(re.findall(r"\.(events_\w+)`", sql)) == {"events_20260109"}
    deletes = " ".join(re.findall(r"DELETE FROM `[^`]+stitched_events`.*", sql))
    assert set(re.findall(r"2026-\d\d-\d\d", deletes)) == {"2026-01-01", "2026-01-03", "2026-01-09"}
    assert {(config.labels["app"], config.maximum_bytes_billed) for _, config in service.jobs} == {
        ("identity-assets", 2**40)
    }

    def layout(name):
        table = service.admin.get_table(service.table_id(remote.warehouse, name))
        return table.time_partitioning and table.time_partitioning.field, table.clustering_fields

    assert layout("raw_ga4_events") == ("event_date", ["user_pseudo_id"])
    assert layout("identity_mapping") == (None, ["user_pseudo_id"])
    assert layout("stitched_events") == ("event_date", ["resolved_user_id", "session_id"])
    tables = service.admin.list_tables(service.table_id(remote.warehouse, "").rstrip("."))
    assert [table.table_id for table in tables if "scratch" in table.table_id] == []


def test_bytes_billed_reach_the_ui(remote, service, monkeypatch):
    monkeypatch.setattr("google.cloud.bigquery.QueryJob.total_bytes_billed", 1000)
    remote.deliver(EVENTS[0])
    remote.build(models=[])
    service.jobs.clear()
    figures = remote.run(select="raw_ga4_events").figures["raw_ga4_events"]
    own = [config for _, config in service.jobs if config.labels["asset"] == "raw_ga4_events"]
    assert figures["bytes_billed"] == 1000 * len(own) > 0


def test_bigquery_into_duckdb(remote, expected):
    remote.warehouse = remote.folder / "local.duckdb"
    remote.write_shard("events_20260105", export_table([]))
    remote.build(models=CORE)
    remote.load(*EVENTS, models=CORE)
    assert remote.snapshot(CORE) == expected


def test_files_into_bigquery(local, service, expected):
    local.warehouse = service.new_dataset()
    local.build(models=CORE)
    assert local.snapshot(CORE) == expected


def test_old_schemas_load_beside_new_ones(remote):
    old = export_table([Event(1, "d1")]).drop_columns(["collected_traffic_source", "ecommerce", "batch_page_id"])
    remote.write_shard("events_20260101", old.set_column(old.column_names.index("stream_id"), "stream_id", [[7]]))
    remote.write_shard("users_20260101", pa.table({"user_id": ["A"]}))
    remote.load(Event(2, "d1", source="bing"), models=CORE[:1])
    assert remote.rows("raw_ga4_events", "stream_id, source") == [("100", "bing"), ("7", None)]


@pytest.mark.parametrize("is_warehouse_local", [False, True])
def test_a_crm_table(remote, service, is_warehouse_local):
    if is_warehouse_local:
        remote.warehouse = remote.folder / "local.duckdb"
    service.write_table(remote.source, "crm", pa.table({"user_id": [42], "email": ["x"]}))
    remote.configure(link_params="email", crm=f"{remote.source}/crm")
    remote.load(Event(1, "d1", params={"email": "x"}))
    assert remote.rows("identity_resolved", "resolved_user_id, customer_id") == [("d1", "42")]


def test_a_long_history_goes_in_batches(remote, service, expected, monkeypatch):
    monkeypatch.setattr(BigQuery, "days_per_statement", 1)
    monkeypatch.setattr(BigQuery, "days_per_repair", 1)
    monkeypatch.setattr("identity_assets.warehouse.engine._MAX_INLINE_ROWS", 1)
    remote.load(*EVENTS[:3], models=CORE)
    remote.load(EVENTS[3], models=CORE)
    assert remote.snapshot(CORE) == expected
    assert max(len(re.findall(r"\.events_\d+`", statement)) for statement, _ in service.jobs) == 1


def test_a_step_that_was_overtaken_publishes_nothing(remote):
    remote.load(Event(1, "first"), models=CORE[:1])
    with remote.open() as warehouse, warehouse.engine.transaction():
        slow = remote.step(warehouse, CORE[0])
        slow.prepare(Request([day(1)]))
        remote.load(Event(1, "second"), models=CORE[:1])
        with pytest.raises(WriteConflictError):
            slow.publish()
    assert remote.rows("raw_ga4_events", "user_pseudo_id") == ["second"]


def test_a_failed_publish_changes_nothing(remote):
    remote.load(Event(1, "first"), models=CORE[:1])
    remote.deliver(Event(1, "second"))
    with remote.open() as warehouse, warehouse.engine.transaction():
        step = remote.step(warehouse, CORE[0])
        step.prepare(Request([day(1)]))
        step.engine.write("SELECT ERROR('out of luck')")
        with pytest.raises(Exception, match="out of luck"):
            step.publish()
    assert remote.rows("raw_ga4_events", "user_pseudo_id") == ["first"]


def test_two_runs_at_once(remote, expected):
    remote.load(*EVENTS[:2], models=CORE)
    remote.deliver(*EVENTS[2:])
    with ThreadPoolExecutor(2) as pool:
        results = pool.map(lambda n: remote.run(first=day(n), last=day(n), select="*stitched_events"), [3, 9])
        assert [result.success for result in results] == [True, True]
    assert remote.snapshot(CORE) == expected
