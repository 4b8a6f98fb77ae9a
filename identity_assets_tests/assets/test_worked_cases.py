"""The cases in docs/rules.md. Each day arrives in a run of its own."""

import pytest

from identity_assets_tests.support.events import Event, day
from identity_assets_tests.support.project import CORE

SHARED = [
    Event(1, "d1", 1, at="10:00"),
    Event(1, "d1", 1, "A", at="10:05"),
    Event(2, "d1", 2),
    Event(30, "d1", 3, "B"),
]


def arrive(project, *events):
    for number in dict.fromkeys(event.day for event in events):
        project.load(*(event for event in events if event.day == number), models=CORE)


def stitched(project, columns="resolved_user_id, session_id"):
    return project.rows("stitched_events", columns)


def test_01_a_sign_in_reaches_back_past_the_window(project):
    arrive(project, Event(1, "d1", 1), Event(40, "d1", 2, "A"))
    assert stitched(project, "event_date, resolved_user_id, session_id, is_identified, is_backstitched") == [
        (day(1), "A", "A_1", True, True),
        (day(40), "A", "A_2", True, False),
    ]


def test_02_signing_in_does_not_split_a_session(project):
    arrive(project, Event(1, "d1", 1, at="10:00"), Event(1, "d1", 1, "A", at="10:05"))
    assert stitched(project) == [("A", "A_1")] * 2


def test_03_nor_does_midnight(project):
    arrive(project, Event(1, "d1", 1, at="23:55"), Event(2, "d1", 1, "A", at="00:05"))
    assert stitched(project) == [("A", "A_1")] * 2


@pytest.mark.parametrize("events", [SHARED, SHARED[2:] + SHARED[:2]], ids=["in order", "day 1 last"])
@pytest.mark.parametrize(("strategy", "owner"), [("most_recent", "B"), ("time_bounded", "A")])
def test_04_05_a_shared_device(project, events, strategy, owner):
    project.configure(strategy=strategy)
    arrive(project, *events)
    assert stitched(project, "ga_session_id, resolved_user_id, is_shared_device") == [
        (1, "A", True),
        (1, "A", True),
        (2, owner, True),
        (3, "B", True),
    ]
    assert project.table("identity_mapping") == [
        {
            "user_pseudo_id": "d1",
            "resolved_user_id": "B",
            "all_user_ids": ["A", "B"],
            "user_id_count": 2,
            "has_multiple_users": True,
            "first_seen_at": SHARED[1].moment,
            "last_seen_at": SHARED[3].moment,
            "last_seen_date": day(30),
        }
    ]


def test_06_placeholders_are_nobody(project):
    arrive(
        project,
        Event(1, "d1", 1, "undefined"),
        Event(1, "d2", 1, " NULL "),
        Event(1, "d3", 1, "[object Object]"),
    )
    assert stitched(project, "resolved_user_id, is_identified") == [
        ("d1", False),
        ("d2", False),
        ("d3", False),
    ]
    assert project.table("identity_mapping") == []


def test_07_consent_denied(project):
    arrive(project, Event(1, None, None), Event(1, None, None, "A"))
    assert stitched(project, "resolved_user_id, is_identified") == [(None, False), ("A", True)]
    assert project.table("identity_mapping") == []


def test_08_no_session(project):
    arrive(project, Event(1, "d1", None))
    assert stitched(project) == [("d1", None)]


def test_09_one_source_a_day(project):
    project.deliver(Event(1, "old intraday"), Event(9, "intraday"), kind="events_intraday")
    project.build(models=CORE)
    project.deliver(Event(9, "fresh"), kind="events_fresh")
    project.build(models=CORE)
    assert stitched(project, "user_pseudo_id") == ["fresh", "old intraday"]
    arrive(project, Event(9, "daily"))
    assert stitched(project, "user_pseudo_id") == ["daily", "old intraday"]


def test_10_look_alike_events_all_stay(project):
    arrive(project, *[Event(1, "d1", name="click")] * 13)
    assert stitched(project) == [("d1", "d1_1")] * 13
    arrive(project, Event(9, "d1", 2, "A"))
    assert stitched(project) == [("A", "A_1")] * 13 + [("A", "A_2")]


def test_11_a_rewritten_day_is_reloaded(project):
    arrive(project, Event(5, "before"), Event(60, "d2"))
    project.deliver(Event(5, "after"), Event(5, "late"))
    assert project.run(select="*stitched_events").success
    assert stitched(project, "event_date, user_pseudo_id") == [
        (day(5), "after"),
        (day(5), "late"),
        (day(60), "d2"),
    ]


def test_12_a_sign_in_that_is_taken_back(project):
    arrive(project, Event(1, "d1", 1), Event(5, "d1", 2, "A"), Event(60, "d1", 3))
    arrive(project, Event(5, "d1", 2))
    assert project.table("identity_mapping") == []
    assert stitched(project, "session_id, is_identified") == [
        ("d1_1", False),
        ("d1_2", False),
        ("d1_3", False),
    ]


def test_13_session_ids_repeat_across_devices(project):
    arrive(project, Event(1, "d1", 7), Event(1, "d2", 7))
    assert stitched(project) == [("d1", "d1_7"), ("d2", "d2_7")]


def test_14_the_users_of_a_device_add_up_over_months(project):
    arrive(project, *(Event(1 + 40 * (n % 3), "d1", n, f"user{n}") for n in range(100)))
    assert project.rows("identity_mapping", "user_id_count") == [100]
    project.deliver(Event(150, "d1", 100, "one too many"))
    result = project.cli("run")
    assert result.exit_code == 1
    assert "device 'd1' with 101 users" in result.stderr
    assert project.rows("identity_mapping", "user_id_count") == [100]


def test_15_a_tie_goes_to_the_greater_id(project):
    arrive(project, Event(1, "d1", 1, "B"), Event(1, "d1", 1, "A"))
    assert project.rows("identity_mapping", "resolved_user_id") == ["B"]


def test_16_a_parameter_sent_twice_counts_at_its_first(project):
    arrive(
        project,
        Event(1, "d1", 5, params=[("ga_session_id", 9)]),
        Event(1, "d2", 9, params=[("ga_session_id", 5)]),
    )
    assert stitched(project, "session_id") == ["d1_5", "d2_9"]
