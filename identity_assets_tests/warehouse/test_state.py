import duckdb
import pytest

from identity_assets.errors import IdentityError
from identity_assets_tests.benchmarks.generate import write_shard
from identity_assets_tests.support.events import Event, day
from identity_assets_tests.support.project import CORE


def test_a_newer_format_is_refused(project):
    project.load(Event(1, "d1"), models=CORE[:1])
    assert project.rows("_warehouse", "format_version") == [1]
    project.tamper("_warehouse", "UPDATE {table} SET format_version = 2 WHERE TRUE")
    for command in ("run", "check"):
        result = project.cli(command)
        assert result.exit_code == 1
        assert "format version 2, from a newer identity-assets" in result.stderr


@pytest.mark.parametrize(("kind", "rows"), [("TABLE", 1), ("TABLE", 0), ("VIEW", 1)])
def test_a_user_s_own_table_of_the_same_name_is_left_alone(local, kind, rows):
    with duckdb.connect(local.warehouse) as connection:
        connection.execute(f"CREATE {kind} sessions AS SELECT 'mine' AS note LIMIT {rows}")
    with pytest.raises(IdentityError, match="a table sessions that identity-assets did not write"):
        local.load(Event(1, "d1"))
    assert local.cli("forget", "d1", "--yes").exit_code == 0
    assert local.rows("sessions", "note") == ["mine"] * rows


@pytest.mark.parametrize("table", ["raw_ga4_events", "_device_days", "_sign_ins", "stitched_events"])
def test_a_dropped_table_is_built_again(local, table):
    local.load(Event(1, "d1", 1), Event(2, "d1", 2, "A"), models=CORE)
    before = local.snapshot(CORE)
    local.tamper(table, "DROP TABLE {table}")
    local.build(days=[1], models=CORE)
    assert local.snapshot(CORE) == before


def test_a_table_waits_for_its_inputs(local):
    local.load(Event(1, "d1"), models=CORE)
    local.load(Event(2, "d1", 2, "A"), models=CORE[:1])
    with pytest.raises(IdentityError, match="identity_mapping has work left"):
        local.build(days=[2], models=CORE[2:])
    assert local.rows("stitched_events", "resolved_user_id") == ["d1"]


def test_the_change_log_empties_once_everyone_has_seen_it(local):
    local.load(Event(1, "d1"))
    local.load(Event(9, "d1", 2, "A"), models=CORE)
    assert local.rows("_changes", "table_name, id") == [("stitched_events", None), ("stitched_events", "d1")]
    local.build()
    assert local.table("_changes") == []


def test_a_parameter_s_column_goes_unless_its_shard_is_gone(project):
    project.configure(event_params="kept,dropped")
    project.load(Event(1, "d1", params={"kept": "x"}), Event(2, "d1", params={"dropped": "y"}), models=CORE)
    project.remove_shard("events_20260101")
    project.configure(event_params="added")
    project.build(models=CORE)
    asked_for = {"kept", "dropped", "added"}
    assert asked_for.intersection(project.table("raw_ga4_events")[0]) == {"kept", "added"}
    assert asked_for.intersection(project.table("stitched_events")[0]) == {"added"}
    assert project.rows("raw_ga4_events", "kept") == [None, "x"]


def test_the_rows_that_reloads_delete_do_not_pile_up(local):
    with duckdb.connect(local.warehouse) as connection:
        connection.execute('CREATE SCHEMA theirs; CREATE TABLE theirs.t (x INT); CREATE TABLE "a.b ""c""" (x INT)')
    for number in range(1, 11):
        write_shard(local.source / f"{number}.parquet", day(number), number, events=30_000)
        local.build(days=range(max(1, number - 3), number + 1), models=CORE[:1])
    with duckdb.connect(local.warehouse) as connection:
        (stored,) = connection.execute("SELECT max(estimated_size) FROM duckdb_tables()").fetchone()
    # Ten days are live, and 34 were written.
    assert 300_000 <= stored < 600_000
