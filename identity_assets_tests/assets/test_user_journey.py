from identity_assets.assets import MODELS
from identity_assets_tests.support.events import Event, day

UP_TO_JOURNEY = MODELS[:6]
SEARCH = {"source": "google", "medium": "organic"}
EMAIL = {"source": "newsletter", "medium": "email"}


def test_sessions_are_numbered_across_devices_and_renumbered_by_a_late_day(project):
    project.load(
        Event(3, "laptop", 30),
        Event(5, "phone", 20, at="09:00", **EMAIL),
        Event(5, "phone", 20, "A", at="09:05"),
        Event(8, "laptop", 10, "A"),
        Event(8, "stranger", 2),
        Event(8, "stranger", 1),
        models=UP_TO_JOURNEY,
    )
    columns = "resolved_user_id, session_number, session_id, is_before_sign_in, days_since_first_touch"
    stranger = [("stranger", 1, "stranger_1", False, 0), ("stranger", 2, "stranger_2", False, 0)]
    assert project.rows("user_journey", columns) == [
        ("A", 1, "A_30", True, 0),
        ("A", 2, "A_20", False, 2),
        ("A", 3, "A_10", False, 5),
        *stranger,
    ]
    assert set(project.rows("user_journey", "first_touch_source, first_touch_channel")) == {("(direct)", "Direct")}

    project.load(Event(1, "phone", 40, at="23:59", **SEARCH), models=UP_TO_JOURNEY)
    assert project.rows("user_journey", columns) == [
        ("A", 1, "A_40", True, 0),
        ("A", 2, "A_30", True, 2),
        ("A", 3, "A_20", False, 4),
        ("A", 4, "A_10", False, 7),
        *stranger,
    ]
    assert project.rows("user_journey", "resolved_user_id, first_touch_source, first_touch_channel") == [
        *[("A", "google", "Organic Search")] * 4,
        *[("stranger", "(direct)", "Direct")] * 2,
    ]


def test_a_direct_session_inherits_the_last_other_source_for_90_days(project):
    project.load(
        Event(1, "laptop", 1, "A"),
        Event(2, "laptop", 2, **SEARCH),
        Event(3, "phone", 3, "A"),
        Event(10, "phone", 4, **EMAIL),
        Event(100, "laptop", 5),
        Event(101, "laptop", 6),
        models=UP_TO_JOURNEY,
    )
    assert project.rows("user_journey", "session_date, channel, last_non_direct_source, last_non_direct_channel") == [
        (day(1), "Direct", "(direct)", "Direct"),
        (day(2), "Organic Search", "google", "Organic Search"),
        (day(3), "Direct", "google", "Organic Search"),
        (day(10), "Email", "newsletter", "Email"),
        (day(100), "Direct", "newsletter", "Email"),
        (day(101), "Direct", "(direct)", "Direct"),
    ]
