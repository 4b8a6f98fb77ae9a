"""Which files make up a day."""

import shutil
from dataclasses import replace
from random import Random
from unittest.mock import patch

import pytest

from identity_assets.export import first_day
from identity_assets.warehouse.duckdb import DuckDB
from identity_assets_tests.export.saving import EVENTS, as_csv, as_lines, as_shard, flat, load, nested, refusal, save
from identity_assets_tests.support.events import Event, day, export_table

DAY = [Event(1, f"d{hour % 3}", at=f"{hour:02}:00:00.123456") for hour in range(24)]


def test_a_day_in_many_parts_and_forms_is_loaded_once(local):
    for number in range(8):
        save(local, f"2026/01/events_20260101-{number:012}", as_shard(DAY[number:16:8]))
    save(local, "2026/01/export-000000000008.parquet", as_shard([]))
    save(local, "Evening [a]/more.json", as_lines(nested(DAY[16:20])))
    save(local, "night.csv", as_csv(flat(DAY[20:])))
    assert [row["event_timestamp"] for row in load(local)] == [event.timestamp for event in DAY]
    assert first_day(local.settings) == day(1)


def test_contents_say_which_days_a_file_holds(local):
    save(local, "events_20260301.json", as_lines(nested([Event(number, "d") for number in range(1, 41)])))
    assert [row["event_date"] for row in load(local)].count(day(40)) == 1
    assert local.rows("raw_ga4_events", "event_date") == [day(number) for number in range(1, 41)]


def test_parts_that_each_hold_other_days_are_read_together(local):
    """As a query's result is saved. A scan for each of thousands would run out of memory."""
    parts = [[Event(number, f"d{part}") for number in Random(part).sample(range(1, 61), 8)] for part in range(20)]
    for number, events in enumerate(parts):
        save(local, f"part-{number:05}.parquet", as_shard(events))
    with patch.object(DuckDB, "view", autospec=True, side_effect=DuckDB.view) as view:
        load(local)
    assert max(call.args[1].count("read_parquet(") for call in view.call_args_list) <= 2
    expected = sorted((day(event.day), event.device) for events in parts for event in events)
    assert local.rows("raw_ga4_events", "event_date, user_pseudo_id") == expected


def test_one_file_can_be_the_source(local):
    local.configure(source=save(local, "a*.parquet", as_shard(DAY[:1])))
    save(local, "ab.parquet", as_shard(DAY[1:]))
    assert len(load(local)) == 1


def test_what_is_not_events_is_passed_over(local):
    local.deliver(*DAY)
    others = [".DS_Store", "._events_20260101.parquet", ".git/HEAD", "_SUCCESS", "~$events.csv", "Thumbs.db"]
    others += ["identity-report.html", "identity-access.json"]
    for name in [*others, "users_20260101.json", "PSEUDONYMOUS_USERS_20260101/part-0.parquet"]:
        save(local, name, "not events")
    local.configure(warehouse=local.source / "warehouse.db")
    assert len(load(local)) == len(DAY)


CLICK = Event(1, "d", name="click")
PARTS = {
    "clicks split unevenly": ([CLICK] * 7, [CLICK] * 6),
    "clicks among other events": ([*DAY[:12], *[CLICK] * 6], [*[CLICK] * 6, *DAY[12:]]),
    "told apart by batch": ([replace(e, batch_index=1) for e in DAY], [replace(e, batch_index=2) for e in DAY]),
    "told apart by page": ([replace(e, page="/a") for e in DAY], [replace(e, page="/b") for e in DAY]),
}


@pytest.mark.parametrize("case", PARTS)
def test_look_alike_events_in_different_parts_are_all_loaded(local, case):
    one, other = PARTS[case]
    save(local, "events_20260101-000000000000.parquet", as_shard(one))
    save(local, "events_20260101-000000000001.parquet", as_shard(other))
    assert len(load(local)) == len(one) + len(other)


LATE = [Event(1, f"late{n}", at=f"{n % 24:02}:30") for n in range(30)]
DUPLICATES = {
    "events_20260101 (1).json": lambda: as_lines(nested(DAY)),
    "events_20260101.parquet": lambda: as_shard(DAY[::-1]),
    "with more columns.csv": lambda: as_csv(flat([replace(event, page="/", batch_index=1) for event in DAY])),
    "in milliseconds.csv": lambda: as_csv(flat([replace(event, at=event.at[:-3]) for event in DAY])),
    "with late events.json": lambda: as_lines(nested(DAY + LATE)),
    "the morning.json": lambda: as_lines(nested(DAY[:6])),
    "two days.json": lambda: as_lines(nested([*DAY, Event(2, "d")])),
}


@pytest.mark.parametrize("name", DUPLICATES)
def test_a_day_saved_twice_is_refused(local, name):
    first = save(local, "events_20260101.json", as_lines(nested(DAY)))
    load(local)
    second = save(local, name, DUPLICATES[name]())
    message = refusal(local)
    assert str(first) in message
    assert str(second) in message
    assert "the same events of 2026-01-01" in message


def test_duplicates_of_one_event_are_refused(local):
    save(local, "a.json", as_lines(nested([CLICK])))
    save(local, "b.parquet", as_shard([CLICK]))
    assert "the same events" in refusal(local)


def test_an_intraday_file_gives_way_to_the_daily_one_and_is_no_duplicate(local):
    save(local, "EVENTS_INTRADAY_20260101/part-0.json", as_lines(nested(DAY[:20])))
    assert len(load(local)) == 20
    local.deliver(*DAY)
    assert len(load(local)) == 24


@pytest.mark.parametrize("lost", ["day 1/b.parquet", "day 1"])
def test_what_disappears_removes_no_rows(local, lost):
    save(local, "day 1/a.parquet", as_shard(DAY[:12]))
    save(local, "day 1/b.parquet", as_shard(DAY[12:]))
    save(local, "events_intraday_20260101.parquet", as_shard(DAY[:2]))
    local.deliver(Event(2, "d"))
    before = load(local)
    shutil.move(local.source / lost, local.folder)
    assert len(before) == 25
    assert load(local, days=[1, 2]) == before
    assert load(local, days=[1, 2], full_refresh=True) == before


def test_nor_does_a_lost_part_when_the_others_are_touched_or_joined(local):
    kept = save(local, "a.parquet", as_shard(DAY[:12]))
    lost = save(local, "b.parquet", as_shard(DAY[12:]))
    before = load(local)
    lost.unlink()
    kept.touch()
    assert load(local) == before
    kept.rename(kept.with_name("moved.parquet"))
    assert load(local) == before
    save(local, "c.parquet", as_shard([Event(1, "another")]))
    assert load(local) == before
    assert "Kept 2026-01-01 as it was loaded" in local.said[-1]


def test_a_file_s_name_tells_its_kind_before_its_folder_s(local):
    save(local, "daily and intraday/events_20260101.parquet", as_shard([Event(1, "daily")]))
    save(local, "daily and intraday/events_intraday_20260101.parquet", as_shard([Event(1, "intraday")]))
    load(local)
    assert local.rows("raw_ga4_events", "user_pseudo_id") == ["daily"]


def test_a_renamed_file_replaces_itself(local):
    path = save(local, "a.parquet", as_shard(EVENTS))
    before = load(local)
    path.rename(path.with_name("b.parquet"))
    assert load(local) == before


def test_a_header_without_rows_empties_the_day_in_its_name(local):
    local.deliver(*DAY, Event(2, "d"))
    load(local)
    local.write_shard("events_20260101", export_table([]))
    assert [row["event_date"] for row in load(local)] == [day(2)]
