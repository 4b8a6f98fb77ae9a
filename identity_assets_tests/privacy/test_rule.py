"""What goes with a user, whether an event was loaded before the request or after it."""

from dataclasses import replace
from unittest.mock import patch

import pytest

from identity_assets.assets import MODELS
from identity_assets.warehouse.duckdb import DuckDB
from identity_assets_tests.reference import Rules, core
from identity_assets_tests.reference.privacy import Erasure, Request
from identity_assets_tests.support.events import Event, export_table
from identity_assets_tests.support.project import Project

RAW = MODELS[:1]
ASKED = Event(5, None).timestamp
RULES = Rules(link_params=("email", "lead"), excluded_devices=("kiosk",))
ANN, BOB, COMMON = {"email": "ann"}, {"email": "bob"}, {"lead": "everyone"}

GO = {
    "signed in": Event(2, "laptop", 2, "ann", params=ANN | COMMON),
    "signed in later": Event(9, "tablet", 90, " ann "),
    "signed in on a kiosk": Event(2, "kiosk", 2, "ann", params={"email": "null"}),
    "signed in with no device": Event(3, None, None, "ann"),
    "signed in beside a housemate": Event(9, "tablet", 92, "ann"),
    "in their later session, the day before": Event(8, "tablet", 90, at="23:55"),
    "earlier on their device": Event(1, "laptop", 1, "undefined"),
    "on a device that a later day reveals": Event(1, "tablet", 1, params=BOB),
    "their value, later, on a shared device": Event(9, "tablet", 93, params=ANN),
    "a guest with their value": Event(3, "phone", 3, params=ANN),
    "that guest's other visit": Event(1, "phone", 1),
    "that guest's later visit": Event(9, "phone", 9),
    "their value on a kiosk": Event(3, "kiosk", 3, params=ANN),
    "their value with no device": Event(8, None, None, params=ANN),
    "a guest with their value from the CRM": Event(1, "work", 1, params={"lead": "crm"}),
    "a guest whose device is handed on": Event(3, "sold", 3, params=ANN),
}
STAY = {
    "a housemate's sign-in": Event(3, "tablet", 20, "bob", at="00:05"),
    "their session, the day before": Event(2, "tablet", 20, at="23:55", params=ANN),
    "a housemate who shares the value": Event(3, "bob's", 3, "bob", params=ANN),
    "on that housemate's own device": Event(1, "bob's", 1, params=ANN),
    "the housemate in a later session of both": Event(9, "tablet", 92, "bob"),
    "anonymous in that session": Event(9, "tablet", 92),
    "later on their device": Event(8, "laptop", 8),
    "in their session on a kiosk": Event(2, "kiosk", 2, params={"lead": "stranger"}),
    "with a value from that kiosk": Event(1, "stranger", 1, params={"lead": "stranger"}),
    "a guest with a value from the shared device": Event(1, "bob's phone", 1, params=BOB),
    "with a placeholder that they sent too": Event(1, "other", 1, params={"email": "null"}),
    "with their value under another name": Event(1, "another", 1, params={"lead": "ann"}),
    "with no device": Event(3, None, None),
    "the new owner": Event(9, "sold", 9, "cy"),
    **{f"with a common value {n}": Event(1 + n % 3, f"v{n}", 1, params=COMMON) for n in range(10)},
}
EVENTS = [replace(event, page=name) for name, event in (GO | STAY).items()]


def forget(project, *arguments, at=ASKED):
    with patch("time.time_ns", lambda: at * 1000):
        result = project.cli("forget", *arguments, "--yes")
    assert result.exit_code == 0, result.output


def pages(project):
    return project.rows("raw_ga4_events", "page_location")


def test_the_model_has_the_same_table():
    raw = [core.raw_row(event, RULES) for event in EVENTS]
    erasure = Erasure(raw, [Request("ann", ASKED)], RULES, [{"user_id": "ann", "lead": "crm"}])
    assert {row["page_location"] for row in raw if erasure.goes(row)} == set(GO)


def play(project, before, after):
    (crm := project.folder / "crm.csv").write_text("user_id,lead\nann,crm\n")
    project.configure(**RULES.options, crm=crm)
    project.load(*(event for event in EVENTS if event.day in before), models=RAW)
    forget(project, "ann")
    for days in after:
        project.load(*(event for event in EVENTS if event.day in days), models=RAW)
    assert pages(project) == sorted(STAY)


def test_the_table(project):
    play(project, [1, 2, 9], [[3, 8]])


@pytest.mark.parametrize(
    ("before", "after"), [([1, 2, 3, 8, 9], [[1, 2]]), ([1], [[2], [3], [8], [9]]), ([9], [[8], [3], [2], [1]])]
)
def test_the_table_in_other_orders(local, before, after):
    play(local, before, after)


def test_links_are_followed_to_the_end_unless_they_meet_another_account(local):
    local.configure(link_params="email,lead")
    for_each = [
        event
        for user in ("ann", "bob")
        for event in (
            Event(1, f"{user} 1", 1, user, params={"email": user}),
            Event(1, f"{user} 2", params={"email": user, "lead": user}),
            Event(1, f"{user} 3", params={"lead": user}),
        )
    ]
    local.load(*for_each, Event(1, "cy 1", 1, "cy", params={"lead": "bob"}), models=RAW)
    forget(local, "ann", "bob")
    assert local.rows("raw_ga4_events", "user_pseudo_id") == ["bob 3", "cy 1"]


def test_a_wrong_clock_moves_nothing(local):
    table = export_table([Event(1, "d1", 1, "ann"), Event(1, "d1", 2), Event(1, "d2", 3)])
    local.write_shard("events_20260101", table.set_column(1, "event_timestamp", [[Event(4000, None).timestamp] * 3]))
    local.build(models=RAW)
    forget(local, "ann")
    local.load(Event(9, "d1", 9), models=RAW)
    assert local.rows("raw_ga4_events", "ga_session_id") == [3, 9]


def test_a_session_is_of_one_property(local):
    blog = Project(local.folder / "blog")
    blog.deliver(Event(1, "d1", 1, page="earlier"), Event(9, "d1", 9, page="same number"))
    local.configure(properties__blog=blog.source)
    local.load(Event(9, "d1", 9, "ann"), Event(9, "d1", 9), models=RAW)
    forget(local, "ann")
    assert pages(local) == ["same number"]


def test_the_proof_outlives_the_shards_and_the_person_s_removal_from_the_export(local):
    local.configure(link_params="email")
    local.load(
        Event(1, "d1", 1, "ann"), Event(1, "d1", 1, params=ANN), Event(1, "x"), Event(2, "d2", 2, "ann"), models=RAW
    )
    forget(local, "ann")
    local.remove_shard("events_20260102")
    local.load(
        Event(1, "x"), Event(3, "d1", 3), Event(3, "d2", 3), Event(9, "d2", 2), Event(9, "g", params=ANN), models=RAW
    )
    assert local.rows("raw_ga4_events", "user_pseudo_id") == ["x"]


def test_changed_settings_apply_to_history(local):
    local.load(
        Event(1, "kiosk", 1, "ann"),
        Event(1, "kiosk", 2),
        Event(2, "d1", 3, "ann"),
        Event(3, "d1", 4, "nobody"),
        models=RAW,
    )
    forget(local, "ann")
    assert local.rows("raw_ga4_events", "ga_session_id") == [4]
    local.configure(excluded_devices="kiosk", blocked_user_ids="nobody,ann")
    local.build(models=RAW)
    assert local.rows("raw_ga4_events", "ga_session_id") == [2]


def test_a_kiosk_that_is_not_excluded_yet_keeps_its_strangers(local):
    local.configure(max_users_per_device=2)
    signed_in = [Event(1, "kiosk", n, user) for n, user in enumerate(["ann", "bob", "cy", "dee"])]
    local.load(*signed_in, Event(1, "kiosk", 9), models=RAW)
    forget(local, "ann")
    assert local.rows("raw_ga4_events", "ga_session_id") == [1, 2, 3, 9]
    local.configure(max_users_per_device=3)
    local.build(models=RAW)
    assert local.rows("raw_ga4_events", "ga_session_id") == [1, 2, 3]


def test_an_unseen_id_is_a_device_only_if_it_is_no_user(local):
    local.load(Event(1, "x"), models=RAW)
    forget(local, "7", "8")
    local.load(Event(2, "d1", 1, "7"), Event(2, "7", 1, "bob"), Event(2, "8"), models=RAW)
    assert local.rows("raw_ga4_events", "user_pseudo_id") == ["7", "x"]


def test_a_load_reads_history_only_for_something_new(local, monkeypatch):
    local.load(Event(1, "d1", 1, "ann"), Event(1, "d2"), models=RAW)
    forget(local, "ann")
    sent, run = [], DuckDB.run
    monkeypatch.setattr(DuckDB, "run", lambda engine, sql: sent.append(sql) or run(engine, sql))

    def reads_history(*events):
        sent.clear()
        local.load(*events, models=RAW)
        return any('FROM "raw_ga4_events"' in sql and "2026-01-01" in sql for sql in sent)

    assert not reads_history(Event(7, "d3"))
    assert not reads_history(Event(8, "d1", 8, "ann"), Event(8, "d1", 9, "bob"))
    assert reads_history(Event(9, "d2", 9, "ann"))
