"""Several GA4 properties in one warehouse."""

import re
import shutil
from copy import copy

import pytest

from identity_assets_tests.support.events import Event, day
from identity_assets_tests.support.project import CORE, Project

RAW_ONLY = ["--select", "raw_ga4_events"]


def add_property(project, name, like=None):
    """Returns a project that delivers to the new property, in a source of the same kind as `like`'s."""
    other = copy(like or project)
    if service := getattr(other, "service", None):
        other.source = service.new_dataset()
    else:
        other.source = project.folder / name
        other.source.mkdir()
    project.configure(**{f"properties__{name}": other.source})
    return other


def devices(project):
    return project.rows("raw_ga4_events", "property, user_pseudo_id")


def test_people_are_shared_but_sessions_and_order_numbers_are_not(local):
    sale = {"name": "purchase", "transaction": "1001"}
    add_property(local, "blog").deliver(Event(1, "d1", at="09:00", stream="2", revenue=50.0, **sale))
    local.load(Event(1, "d1", revenue=30.0, **sale), Event(2, "d1", 2, "A"))
    assert local.rows("sessions", "session_id, property, stream_id, revenue")[:2] == [
        ("A_1", "main", "100", 30.0),
        ("A_1_blog", "blog", "2", 50.0),
    ]
    assert local.rows("customer_360", "customer_id, revenue") == [("A", 80.0)]
    assert re.findall(r"d1 +(main|blog) +(\d)", local.cli("explain", "A").stdout) == [
        ("blog", "1"),
        ("main", "1"),
        ("main", "2"),
    ]


def test_one_property_s_day_never_touches_another_s(local):
    blog = add_property(local, "blog")
    local.load(Event(1, "a"), Event(2, "b"), models=CORE[:1])
    assert "no shard of blog" in local.cli("run", *RAW_ONLY).stdout

    local.remove_shard("events_20260101")
    blog.deliver(Event(1, "late"), Event(3, "c"))
    result = local.cli("run", *RAW_ONLY)
    assert "Found no shard for 2026-01-02 of blog. " in result.stdout
    everything = [("blog", "c"), ("blog", "late"), ("main", "a"), ("main", "b")]
    assert devices(local) == everything

    del local.options["properties__blog"]
    local.deliver(Event(3, "d"))
    local.build(models=CORE[:1], full_refresh=True, days=[1, 2, 3])
    assert devices(local) == [*everything, ("main", "d")]


def test_a_renamed_property_is_not_counted_twice(local):
    blog = add_property(local, "blog")
    blog.deliver(Event(1, "reader", stream="2"))
    local.load(Event(1, "shopper"), models=CORE[:1])
    local.options = {"properties__news": shutil.copytree(blog.source, local.folder / "news")}
    result = local.cli("run", *RAW_ONLY)
    assert (result.exit_code, "would count twice" in result.stderr) == (2, True)
    assert local.cli(*re.findall("`identity-assets (.*)`", result.stderr)[0].split(), *RAW_ONLY).exit_code == 0
    assert devices(local) == [("main", "shopper"), ("news", "reader")]


def test_a_folder_of_one_source_that_becomes_a_property(local):
    blog = Project(local.source / "blog")
    blog.deliver(Event(1, "reader", stream="2"))
    local.load(Event(1, "shopper"), models=CORE[:1])
    local.configure(properties__blog=blog.source)
    assert "would count twice" in local.cli("run", *RAW_ONLY).stderr
    assert local.cli("run", "--from", day(1), "--to", day(1), "--accept-fewer", *RAW_ONLY).exit_code == 0
    assert devices(local) == [("blog", "reader"), ("main", "shopper")]


def test_a_file_that_is_moved_to_another_property_is_not_counted_twice(local):
    blog = add_property(local, "blog")
    blog.deliver(Event(2, "reader", stream="2"))
    local.load(Event(1, "misfiled", stream="2"), Event(2, "shopper"), models=CORE[:1])
    misfiled = min(local.source.iterdir())
    misfiled.rename(blog.source / misfiled.name)
    assert "would count twice" in local.cli("run", *RAW_ONLY).stderr
    assert devices(local) == [("blog", "reader"), ("main", "misfiled"), ("main", "shopper")]


def test_forty_properties(local):
    for number in range(39):
        add_property(local, f"site_{number}").deliver(Event(1, "d1", stream=str(number)))
    local.load(Event(1, "d1", user="A"), models=CORE)
    assert local.rows("stitched_events", "session_id") == sorted(["A_1", *(f"A_1_site_{n}" for n in range(39))])


@pytest.mark.bigquery
@pytest.mark.parametrize("is_warehouse_local", [False, True])
def test_files_and_bigquery_mixed(local, service, tmp_path, is_warehouse_local, monkeypatch):
    monkeypatch.setattr("identity_assets.warehouse.bigquery._MAX_GATHERED_QUERIES", 2)
    remote = service.new_project(tmp_path / "remote")
    if is_warehouse_local:
        remote.warehouse = remote.folder / "local.duckdb"
    app, blog = add_property(remote, "app"), add_property(remote, "blog", like=local)
    app.deliver(Event(1, "d1", stream="2"))
    app.deliver(Event(1, "superseded", stream="2"), kind="events_intraday")
    blog.deliver(Event(1, "d1", stream="3"))
    remote.load(Event(1, "d1"), models=CORE[:1])

    app.remove_shard("events_20260101")
    app.remove_shard("events_intraday_20260101")
    blog.deliver(Event(1, "d1", 2, stream="3"), Event(2, "d1", 3, "A", stream="3"))
    remote.deliver(Event(1, "another stream", stream="4"), kind="events_intraday")
    service.jobs.clear()
    result = remote.cli("run", "--select", "*stitched_events")
    assert result.exit_code == 0, result.output
    assert remote.rows("stitched_events", "session_id") == [
        "A_1",
        "A_1_app",
        "A_2_blog",
        "A_3_blog",
        "another stream_1",
    ]
    sql = "\n".join(statement for statement, _ in service.jobs)
    assert sql.count("__TABLES__") == 2
    if not is_warehouse_local:
        whole, shared = re.findall(r"DELETE FROM `[^`]+raw_ga4_events` WHERE (.*)", sql)
        assert ("property" in whole, "property" in shared) == (False, True)
