"""No reload may cost a day events unasked."""

import pytest

from identity_assets.errors import SettingError
from identity_assets.export import files
from identity_assets.export.inventory import take_inventory
from identity_assets.runtime.context import Request
from identity_assets_tests.export.saving import as_shard, save
from identity_assets_tests.migration import format_1
from identity_assets_tests.support.events import Event, day
from identity_assets_tests.support.project import CORE

RAW_ONLY = ["--select", "raw_ga4_events"]


def crowd(number, size, prefix="v", stream="100"):
    return [Event(number, f"{prefix}{n}", at=f"{n:02}:00", stream=stream) for n in range(size)]


def put(project, contents):
    """Each file gets these events, or goes."""
    for name, events in contents.items():
        if events is None:
            (project.source / name).unlink()
        else:
            save(project, name, as_shard(events))


def sizes(project):
    dates = project.rows("raw_ga4_events", "event_date")
    return {(date - day(0)).days: dates.count(date) for date in dates}


def held_back(project):
    with project.open() as warehouse:
        return {(s.day.event_date - day(0)).days: (s.has, s.would_have) for s in take_inventory(warehouse).shortfalls()}


# Each gives the files of a day, then how they change. DAY is its date, and a file is a count or (count, stream).
# Then come the events that the day must end with, and those that the warning says a reload would leave.
CASES = {
    "changed in place": ({"events_DAY": 9}, {"events_DAY": 4}, 4, None),
    "one part changed in place": ({"DAY/a": 9, "DAY/b": 5}, {"DAY/a": 4}, 9, None),
    "daily after intraday": ({"events_intraday_DAY": 9}, {"events_intraday_DAY": None, "events_DAY": 4}, 4, None),
    "a half-written part": ({"DAY-0": 9, "DAY-1.part": 2}, {"DAY-1.part": None, "DAY-1": 8}, 17, None),
    "split": ({"events_DAY": 9}, {"events_DAY": None, "DAY-0": 5, "DAY-1": 4}, 9, None),
    "expired": ({"events_DAY": 9}, {"events_DAY": None}, 9, None),
    "a part expired": ({"DAY-0": 9, "DAY-1": 5}, {"DAY-1": None, "DAY-0": 9}, 14, None),
    "only the intraday is left": ({"events_DAY": 9, "events_intraday_DAY": 5}, {"events_DAY": None}, 9, None),
    "another stream's intraday": ({"events_DAY": 9}, {"events_intraday_DAY": (5, "2")}, 14, None),
    "a rolling file": ({"rolling": 9}, {"rolling": 4}, 9, 4),
    "a range of days": ({"DAY_20261231": 9}, {"DAY_20261231": 4}, 9, 4),
    "a stray row on an expired day": ({"events_DAY": 9}, {"events_DAY": None, "stray": 1}, 9, 1),
    "renamed and cut": ({"events_DAY": 9}, {"events_DAY": None, "events_DAY (1)": 4}, 9, 4),
    "a part expired and one came": ({"DAY-0": 9, "DAY-1": 5}, {"DAY-0": None, "DAY-2": 2}, 14, 7),
    "a named file is no excuse for another": ({"events_DAY": 5, "more": 9}, {"events_DAY": 4, "more": 2}, 14, 6),
    "a stray row after the intraday": ({"events_intraday_DAY": 9}, {"stray": 1, "events_intraday_DAY": 11}, 11, 1),
    "a stray row before the intraday": ({"stray": 1}, {"events_intraday_DAY": 9}, 9, 1),
    "no longer in its file": ({"corrected": 9}, {"corrected": 0}, 9, 0),
}


@pytest.mark.parametrize("is_from_format_1", [False, True])
def test_what_a_change_of_files_does_to_their_day(local, is_from_format_1):
    """Each case has a day of its own, so that three loads try them all."""

    def write(stage):
        for number, case in enumerate(CASES.values(), 1):
            for name, size in case[stage].items():
                size, stream = size if isinstance(size, tuple) else (size, "100")
                path = f"case {number}/{name.replace('DAY', f'{day(number):%Y%m%d}')}"
                put(local, {path: None if size is None else crowd(number, size, name, stream)})

    write(0)
    local.build(models=CORE[:1])
    if is_from_format_1:
        local.tamper("_shards", "UPDATE {table} SET events = NULL, streams = NULL WHERE TRUE")
    write(1)
    numbers = range(1, len(CASES) + 1)
    local.build(models=CORE[:1], full_refresh=True, days=numbers)
    found, warned = sizes(local), held_back(local)
    outcomes = {name: (found[n], warned.get(n, (0, None))[1]) for n, name in zip(numbers, CASES, strict=True)}
    assert outcomes == {name: case[2:] for name, case in CASES.items()}
    assert [has for has, _ in warned.values()] == [found[number] for number in warned]

    assert local.cli("run", "--from", day(1), "--to", day(99), "--accept-fewer", *RAW_ONLY).exit_code == 0
    after = sizes(local)
    assert {number: after.get(number, 0) for number in warned} == {n: fewer for n, (_, fewer) in warned.items()}
    assert after[1 + list(CASES).index("expired")] == 9
    local.build(models=CORE[:1], days=numbers)
    assert (sizes(local), held_back(local)) == (after, {})


@pytest.mark.parametrize("name", ["since_2026-01-01.parquet", "2026-01-01/last48h.parquet"])
def test_a_rolling_file_with_a_date_in_its_name(local, name):
    for events in ([*crowd(1, 9), *crowd(2, 9)], [*crowd(1, 4), *crowd(2, 9), *crowd(3, 9)]):
        put(local, {name: events})
        local.cli("run", *RAW_ONLY)
    assert (sizes(local), held_back(local)) == ({1: 9, 2: 9, 3: 9}, {1: (9, 4)})


def test_the_warning_gives_the_command_that_accepts_it(local):
    put(local, {"all": crowd(1, 3) + crowd(11, 2)})
    local.build()
    put(local, {"all": crowd(1, 3) + crowd(2, 2)})
    result = local.cli("run")
    assert result.exit_code == 0
    assert "2026-01-11 held back at 2 events, as a reload would leave 0" in result.stdout
    assert "2026-01-11 held back" in local.cli("check").stdout
    command = result.stdout.partition("`identity-assets run --from")[2].partition("`")[0]
    result = local.cli("run", "--from", *command.split())
    assert (result.exit_code, "held back" in result.output) == (0, False)
    assert set(local.rows("stitched_events", "event_date")) == {day(1), day(2)}
    assert sum(local.rows("sessions", "event_count")) == 5
    assert local.cli("run", "--accept-fewer").exit_code == 2


def test_erased_events_are_no_loss(local):
    theirs = [Event(number, "theirs", user="A", at=f"23:0{n}") for number in (1, 2, 3) for n in range(3)]
    put(local, {"all": crowd(1, 5) + crowd(2, 5) + crowd(3, 5) + theirs})
    local.build(models=CORE)
    assert local.cli("forget", "A", "--yes").exit_code == 0
    # Day 1 is as it was, day 2 has lost only their events, and day 3 only other people's.
    put(local, {"all": crowd(1, 5) + crowd(2, 5, "new") + crowd(3, 3) + [e for e in theirs if e.day != 2]})
    result = local.cli("run", *RAW_ONLY)
    assert "Found 2026-01-03 held back at 5 events, as a reload would leave 3. " in result.stdout
    assert "shards_are_loaded" not in result.stdout
    assert sizes(local) == {1: 5, 2: 5, 3: 5}
    assert (day(2), "new0") in local.rows("raw_ga4_events", "event_date, user_pseudo_id")


def test_shards_of_another_stream_do_not_replace_a_day(project):
    project.load(*crowd(1, 2), models=CORE[:1])
    project.load(*crowd(2, 1, stream="9"), models=CORE[:1])
    project.deliver(*crowd(1, 5, stream="9"))
    result = project.cli("run", *RAW_ONLY)
    assert (result.exit_code, "IDENTITY_PROPERTIES__NAME" in result.stderr) == (2, True)
    assert project.rows("raw_ga4_events", "stream_id") == ["100", "100", "9"]


def test_days_of_format_1_know_their_events_and_streams(local):
    format_1.restore(local)
    local.build(models=[])
    before = sizes(local)
    (local.source / "events_20260103.parquet").rename(local.source / "renamed")
    put(local, {"stray": crowd(1, 1, stream="9")})
    with pytest.raises(SettingError, match="loaded with events of stream 100"):
        local.build(models=CORE[:1])
    put(local, {"stray": crowd(1, 1)})
    local.build(models=CORE[:1])
    assert (sizes(local), held_back(local)) == (before, {1: (before[1], 1)})
    assert "renamed" in local.rows("_shards", "name")


def test_a_load_that_is_tried_again_starts_afresh(local):
    put(local, {"all": crowd(1, 1) + crowd(2, 1)})
    local.build(models=CORE[:1])
    put(local, {"all": crowd(1, 1)})
    with local.open() as warehouse:
        for end in (lambda step: step.engine.rollback(), lambda step: step.publish()):
            step = local.step(warehouse, CORE[0])
            step.prepare(Request([day(2)], accept_fewer=True))
            end(step)
    assert sizes(local) == {1: 1}


def test_a_shard_that_is_not_loaded_is_warned_of(local):
    local.load(Event(1, "d"), Event(3, "d"), models=CORE[:1])
    local.deliver(Event(1, "changed"), Event(2, "new"))
    result = local.cli("run", "--from", day(3), *RAW_ONLY)
    assert "events_20260101.parquet for 2026-01-01; events_20260102.parquet for 2026-01-02." in result.stdout
    assert "shards_are_loaded" not in local.cli("run", *RAW_ONLY).stdout


def test_a_file_that_shrinks_after_it_was_listed(local, monkeypatch):
    put(local, {"rolling": crowd(1, 5)})
    local.build(models=CORE[:1])
    put(local, {"rolling": crowd(1, 6)})
    relation = files.FileExport.relation
    monkeypatch.setattr(files.FileExport, "relation", lambda *a: put(local, {"rolling": crowd(1, 2)}) or relation(*a))
    with pytest.raises(Exception, match="changed while it was being read"):
        local.build(models=CORE[:1])
    assert sizes(local) == {1: 5}


def test_shards_that_were_away_in_a_rebuild_are_read_when_they_return(local):
    local.load(Event(1, "d1", params={"plan": "old"}), Event(9, "d1", params={"plan": "new"}), models=CORE[:1])
    (recent := local.folder / "recent").mkdir()
    (local.source / "events_20260109.parquet").rename(recent / "events_20260109.parquet")
    local.configure(source=recent, event_params="plan")
    local.build(models=CORE[:1])
    assert local.rows("raw_ga4_events", "plan") == [None, "new"]
    local.configure(source=local.source)
    local.build(models=CORE[:1])
    assert local.rows("raw_ga4_events", "plan") == ["new", "old"]


def test_a_day_that_was_given_up_is_not_the_latest(local):
    sale = Event(1, "d1", name="purchase", transaction="1", revenue=10.0)
    put(local, {"dump.json": [sale, Event(200, "d2")]})
    local.build(models=CORE[:1])
    put(local, {"dump.json": [sale]})
    local.run(first=day(200), last=day(200), accept_fewer=True).raise_failure()
    assert local.rows("markov_attribution", "channel, revenue") == [("Direct", 10.0)]
