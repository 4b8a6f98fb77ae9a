"""The identity rules that the worked cases leave out."""

import hashlib

from identity_assets_tests.support.events import Event, day
from identity_assets_tests.support.project import CORE

PLACEHOLDERS = [
    *["", "null", "undefined", "none", "nil", "nan", "n/a", "na", "<na>", "unknown", "anonymous", "anon", "guest"],
    *["true", "false", "(not set)", "[object Object]", "[]", "{}", "-1"],
    *["0", "-", "00000000-0000-0000-0000-000000000000", "{{user_id}}", "{{ DLV - User ID }}"],
    *(
        hashlib.new(algorithm, text).hexdigest()
        for algorithm in ("md5", "sha1", "sha256")
        for text in (b"", b"null", b"undefined")
    ),
]


def owners(project):
    """Each event's person, by the name that the test gave the event."""
    return dict(project.rows("stitched_events", "event_name, resolved_user_id"))


def test_placeholders_are_nobody_in_any_case_or_quotes(project):
    project.configure(blocked_user_ids="Test User, o'neil\\")
    forms = ["{}", " {}\t", '"{}"', "'{}'"]
    texts = [*PLACEHOLDERS, "test user", "o'neil\\"]
    sent = [form.format(case(text)) for text in texts for form in forms for case in (str, str.upper)]
    project.load(*(Event(1, "d1", 1, user) for user in [*sent, "d1", " d1 "]), models=CORE)
    assert project.table("identity_mapping") == []
    assert project.rows("stitched_events", "user_id, resolved_user_id, is_identified") == [
        (user, "d1", False) for user in sorted([*sent, "d1", " d1 "])
    ]


def test_ids_are_trimmed_and_otherwise_exact(project):
    kept = ["A", "a", '"A"', "A B", "007", "7", "10", "-2", "nullable", "guest1", "{{a}}b", "O'Neil\\", "Юля 🙂", "d0"]
    trimmed = [" A", "A\n", "\tA\r\n", "\u00a0A\u3000"]
    events = [Event(1, f"d{n}", 1, user) for n, user in enumerate([*kept, *trimmed], 1)]
    project.load(Event(1, "d0"), *events, models=CORE)
    assert dict(project.rows("identity_mapping", "user_pseudo_id, resolved_user_id")) == {
        event.device: event.user if event.user in kept else "A" for event in events
    }


def test_session_ids_and_devices_in_their_several_forms(project):
    sessions = {"int": 2**33, "digits": "12", "cookie": "s1747075570$o5$g1", "text": "12x", "float": 1.5}
    project.load(*(Event(1, name, value) for name, value in sessions.items()), Event(1, "", 3), models=CORE)
    assert dict(project.rows("raw_ga4_events", "user_pseudo_id, ga_session_id")) == {
        "int": 2**33,
        "digits": 12,
        "cookie": 1747075570,
        "text": None,
        "float": None,
        None: 3,
    }


def test_who_gets_an_event_on_a_shared_device_under_each_strategy(project):
    project.load(
        Event(1, "d1", 1, "B", at="10:00", name="B's own"),
        Event(1, "d1", 1, at="11:59", name="in B's session, next to A"),
        Event(1, "d1", 2, at="09:00", name="before both"),
        Event(1, "d1", 3, at="10:59:59.999999", name="nearer to B"),
        Event(1, "d1", 4, at="11:00", name="half way"),
        Event(1, "d1", None, at="10:01", name="no session, next to B"),
        Event(1, "d1", 5, "A", at="12:00", name="A's own"),
        Event(2, "d2", 1, "C", at="10:00", name="C's own"),
        Event(2, "d2", 1, "D", at="10:00", name="D's own"),
        Event(2, "d2", 1, at="10:01", name="in a session of two, who tie"),
        Event(2, "d2", 2, "C", at="18:00", name="C's own"),
        models=CORE,
    )
    always = {"A's own": "A", "B's own": "B", "C's own": "C", "D's own": "D", "in B's session, next to A": "B"}
    assert owners(project) == always | {
        "before both": "A",
        "nearer to B": "A",
        "half way": "A",
        "no session, next to B": "A",
        "in a session of two, who tie": "C",
    }

    project.configure(strategy="time_bounded")
    project.build(models=CORE)
    assert owners(project) == always | {
        "before both": "B",
        "nearer to B": "B",
        "half way": "A",
        "no session, next to B": "B",
        "in a session of two, who tie": "D",
    }


def test_excluding_and_blocking_reach_all_history_and_can_be_undone(project):
    project.load(
        Event(1, "kiosk", 1),
        Event(50, "kiosk", 2, at="10:00"),
        Event(50, "kiosk", 2, "A", at="11:00"),
        Event(1, "d1", 3),
        Event(50, "d1", 4, "tester"),
        models=CORE,
    )
    before = project.snapshot(CORE)
    assert project.rows("stitched_events", "session_id") == ["A_1", "A_2", "A_2", "tester_3", "tester_4"]

    project.configure(excluded_devices="kiosk", blocked_user_ids="tester")
    project.build(models=CORE)
    assert project.table("identity_mapping") == []
    assert project.rows("stitched_events", "session_id, is_identified, is_backstitched, is_shared_device") == [
        ("A_2", True, False, True),
        ("d1_3", False, False, False),
        ("d1_4", False, False, False),
        ("kiosk_1", False, False, True),
        ("kiosk_2", False, False, True),
    ]

    project.configure(excluded_devices="", blocked_user_ids="")
    project.build(models=CORE)
    assert project.snapshot(CORE) == before


def test_a_new_parameter_is_filled_in_wherever_the_shard_is_still_there(project):
    project.load(
        *(Event(n, "d1", params={"plan": plan}) for n, plan in [(1, "gone"), (2, "free"), (3, 7)]), models=CORE
    )
    project.remove_shard("events_20260101")
    project.configure(event_params="plan")
    project.build(models=CORE)
    assert project.rows("stitched_events", "event_date, plan") == [(day(1), None), (day(2), "free"), (day(3), "7")]
