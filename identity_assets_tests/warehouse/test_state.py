from itertools import count

import duckdb
import pytest

from identity_assets.assets import MODELS
from identity_assets.assets.model import catalog_of
from identity_assets.errors import IdentityError
from identity_assets_tests.benchmarks.generate import write_shard
from identity_assets_tests.support.events import Event, day
from identity_assets_tests.support.faults import CrashError, crash_after_write
from identity_assets_tests.support.project import CORE


def test_a_newer_format_is_refused(project):
    project.load(Event(1, "d1"), models=CORE[:1])
    assert project.rows("_warehouse", "format_version") == [2]
    project.tamper("_warehouse", "UPDATE {table} SET format_version = 3 WHERE TRUE")
    for command in ("run", "check"):
        result = project.cli(command)
        assert result.exit_code == 1
        assert "format version 3, from a newer identity-assets" in result.stderr


@pytest.mark.parametrize("name", ["_changes", "_warehouse", "_shards", "attribution"])
def test_a_taken_name_is_refused_before_anything_is_written(local, name):
    with duckdb.connect(local.warehouse) as connection:
        connection.execute(f"CREATE TABLE {name} AS SELECT 'mine' AS note")
    local.deliver(Event(1, "d1"))
    result = local.cli("run")
    assert result.exit_code == 1
    assert f"a table {name} that identity-assets did not write" in result.stderr
    with duckdb.connect(local.warehouse) as connection:
        assert connection.sql("SHOW TABLES").fetchall() == [(name,)]
        assert connection.table(name).fetchall() == [("mine",)]


@pytest.mark.parametrize(("kind", "rows"), [("TABLE", 1), ("TABLE", 0), ("VIEW", 1)])
def test_a_user_s_own_table_of_the_same_name_is_left_alone(local, kind, rows):
    with duckdb.connect(local.warehouse) as connection:
        connection.execute(f"CREATE {kind} sessions AS SELECT 'mine' AS note LIMIT {rows}")
    local.deliver(Event(1, "d1"))
    with pytest.raises(IdentityError, match="a table sessions that identity-assets did not write"):
        local.materialize()
    with local.open() as warehouse:
        assert warehouse.engine.columns("raw_ga4_events") == []
    local.materialize(models=CORE)
    assert local.cli("forget", "d1", "--yes").exit_code == 0
    assert local.rows("sessions", "note") == ["mine"] * rows


def test_a_dropped_table_is_built_again(local):
    local.configure(strategy="time_bounded", link_params="email", conversion_events="page_view")
    bought = {"name": "purchase", "revenue": 5.0, "params": {"email": "x"}}
    local.load(Event(1, "d1", 1, "B"), Event(2, "d1", 2, "A", **bought), Event(2, "d2", **bought), Event(9, "d3"))
    before = local.everything()
    catalog = catalog_of(MODELS, local.settings)
    for table in before:
        local.tamper(table, "DROP TABLE {table}")
        # That day has nothing to do with the others, so only a rebuild brings their rows back.
        needed = {node.asset for node in catalog.lineage([catalog.nodes[table].asset])}
        local.build(days=[9], models=[model for model in MODELS if model.name in needed])
        assert before[table]
        assert local.table(table) == before[table], table


def test_a_dropped_table_is_built_again_after_a_run_that_failed(local):
    local.load(Event(1, "d1", 1, "A"), Event(9, "d2"), models=CORE[:2])
    for number in count():
        local.tamper("_sign_ins", "DROP TABLE {table}")
        try:
            with crash_after_write(number):
                local.build(days=[9], models=CORE[1:2])
            break
        except CrashError:
            local.build(days=[9], models=CORE[1:2])
        assert local.rows("_sign_ins", "user_id") == ["A"]
    assert number > 2


def test_a_dropped_view_is_defined_again(local):
    local.configure(stitched_as="view")
    local.load(Event(1, "d1"), models=CORE)
    local.tamper("stitched_events", "DROP VIEW {table}")
    local.build(models=CORE)
    assert local.rows("stitched_events", "resolved_user_id") == ["d1"]


def test_a_run_says_which_settings_changed(local):
    local.load(Event(1, "d1"), models=CORE)
    local.configure(strategy="time_bounded", excluded_devices="kiosk", lock_wait_seconds=1)
    local.build(models=CORE)
    assert local.said == [
        "Changed since the last run: IDENTITY_STRATEGY, IDENTITY_EXCLUDED_DEVICES. "
        "History is derived again for identity_mapping, stitched_events and what is downstream."
    ]


def test_a_table_waits_for_its_inputs(local):
    local.load(Event(1, "d1"), models=CORE)
    local.load(Event(2, "d1", 2, "A"), models=CORE[:1])
    with pytest.raises(IdentityError, match="needs stale tables: identity_mapping"):
        local.build(days=[2], models=CORE[2:])
    assert local.rows("stitched_events", "resolved_user_id") == ["d1"]


def test_the_change_log_empties_once_everyone_has_seen_it(local):
    local.load(Event(1, "d1"))
    local.load(Event(9, "d1", 2, "A"), models=CORE)
    assert set(local.rows("_changes", "id")) >= {"A", "d1"}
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
