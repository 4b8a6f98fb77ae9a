"""A warehouse of format 1 opens whole."""

import runpy
import subprocess
import sys
from itertools import count

import pytest

from identity_assets.assets.migrations import open_state
from identity_assets.orchestration.tags import range_tags
from identity_assets_tests.migration import format_1
from identity_assets_tests.support.events import day
from identity_assets_tests.support.faults import CrashError, crash_after_write
from identity_assets_tests.support.project import Project


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    """The tables of a new warehouse, had no shard expired and nobody to be forgotten."""
    project = Project(tmp_path_factory.mktemp("rebuilt"))
    project.configure(**format_1.SETTINGS)
    project.load(*format_1.KEPT_EVENTS)
    return project.snapshot()


def in_any_column_order(tables):
    return {name: sorted(repr(sorted(row.items())) for row in rows) for name, rows in tables.items()}


def assert_equal(project, rebuilt):
    assert in_any_column_order(project.snapshot()) == in_any_column_order(rebuilt)


def test_the_first_run_migrates_it(project, rebuilt):
    format_1.restore(project)
    before = [row for row in project.table("raw_ga4_events") if row["event_date"] <= day(2)]
    refused = project.cli("explain", "ann")
    assert (refused.exit_code, "`identity-assets run` upgrades it" in refused.stderr) == (2, True)

    result = project.cli("run")

    assert result.exit_code == 0, result.output
    assert project.rows("_warehouse", "format_version") == [2]
    after = [row | {"property": row["param_property"]} for row in project.table("raw_ga4_events")]
    expired = [{column: row[column] for column in before[0]} for row in after if row["event_date"] <= day(2)]
    assert sorted(expired, key=repr) == before
    assert {"villa", "flat"} <= {row["property"] for row in before}
    for name, rows in project.snapshot().items():
        assert len(rows) == len(rebuilt[name]), name
        assert [row for row in rebuilt[name] if row not in rows] == [], name


def test_it_opens_even_if_every_shard_has_expired(local, rebuilt):
    format_1.restore(local)
    for path in local.source.iterdir():
        path.unlink()
    result = local.cli("run")
    assert result.exit_code == 0, result.output
    assert local.table("customer_360") == rebuilt["customer_360"]
    assert "holds no events" in local.cli("run").stderr


def test_a_table_of_ones_own_with_a_new_name_stops_it_before_any_write(project):
    format_1.restore(project)
    project.tamper("conversions", "CREATE TABLE {table} AS SELECT 'mine' AS note")
    result = project.cli("run")
    assert (result.exit_code, "your tables: conversions. Rename" in result.stderr) == (1, True)
    assert project.rows("_warehouse", "format_version") == [1]
    assert project.rows("conversions", "note") == ["mine"]


def test_a_crash_after_any_write_of_the_migration(tmp_path):
    project = Project(tmp_path)
    format_1.restore(project)
    frozen = project.warehouse.read_bytes()
    migrated = []
    for number in count():
        project.warehouse.write_bytes(frozen)
        try:
            with crash_after_write(number), project.open() as warehouse:
                open_state(warehouse)
            break
        except CrashError:
            with project.open() as warehouse:
                state = open_state(warehouse)
            migrated.append((state, project.table("raw_ga4_events"), project.table("_shards")))
    with project.open() as warehouse:
        state = open_state(warehouse)
    assert len(migrated) > 20
    assert migrated == [(state, project.table("raw_ga4_events"), project.table("_shards"))] * number


def test_kill_9_in_the_middle_of_the_migration(local, rebuilt):
    format_1.restore(local)
    program = """
import os
from identity_assets.cli import main
from identity_assets.warehouse.duckdb import DuckDB
write = DuckDB.write
def die_after_the_update(engine, statement):
    write(engine, statement)
    if "SET property" in statement:
        os.kill(os.getpid(), 9)
DuckDB.write = die_after_the_update
main()
"""
    assert subprocess.run([sys.executable, "-c", program, "run"], env=local.process_environment).returncode == -9
    local.build()
    assert_equal(local, rebuilt)


def test_the_released_example_runs_unchanged(local, monkeypatch):
    format_1.restore(local)
    for name, value in local.environment.items():
        monkeypatch.setenv(name, value)
    job = runpy.run_path(str(format_1.EXAMPLE))["defs"].resolve_job_def("refresh_identity")
    assert job.execute_in_process(tags=range_tags([day(6)])).success
    assert ("dee", 4) in local.rows("loyalty", "resolved_user_id, active_days")
