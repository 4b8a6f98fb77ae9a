"""IDENTITY_GUARD, with a kiosk and a user ID that a broken tag sends for everyone."""

from identity_assets_tests.assets.test_any_order import History
from identity_assets_tests.support.events import Event
from identity_assets_tests.support.project import CORE

LIMITS = {"max_users_per_device": 2, "max_devices_per_user": 2}
EARLY = [
    Event(1, "kiosk", 1, params={"email": "e1"}),
    Event(1, "kiosk", 2, "A"),
    Event(1, "kiosk", 3, "B", at="13:00"),
    Event(1, "home", 4, "A", params={"email": "e1"}),
    Event(1, "home", 5, "shop", at="14:00", name="purchase", revenue=5.0),
    Event(1, "d2", 6, " shop "),
    Event(1, None, 7, "shop"),
]
OVER = [Event(2, "kiosk", 8, "C"), Event(2, "d3", 9, "shop")]


def test_the_tables_equal_the_model_as_ids_enter_and_leave(project):
    history = History(project, guard="quarantine", link_params=("email",), **LIMITS)
    history.crm = [{"user_id": "shop", "email": "e1"}]

    def owners():
        rows = project.rows("stitched_events", "ga_session_id, resolved_user_id")
        return [owner for session, owner in rows if session in (1, 5, 6, 7)]

    history.deliver(*EARLY)
    history.run()
    assert owners() == ["B", "shop", "shop", "shop"]

    history.deliver(*OVER)
    history.run(tables=2)  # The tables left behind must still hear of it.
    history.deliver(Event(3, "d4", 11))
    history.run()
    assert owners() == ["kiosk", "A", "d2", None]

    history.deliver(Event(2, "kiosk", 8))
    history.run()
    assert owners() == ["B", "shop", "shop", "shop"]


def test_it_warns_rebuilds_only_when_an_id_crosses_and_never_decides_an_erasure(local):
    local.configure(guard="quarantine", **LIMITS)
    local.load(*EARLY, *OVER, models=CORE)
    local.deliver(Event(3, "kiosk", 10, "D"))
    result = local.cli("run", "--select", "*stitched_events")
    assert result.exit_code == 0
    assert "1 event in 1 day, " in result.stdout
    for shown in (result.stdout, local.cli("check").stdout):
        assert "WARN identity_mapping.user_id_count_in_range: Found device 'kiosk' with 4 users. Each is in" in shown
        assert "WARN identity_mapping.devices_per_user_in_range: Found user 'shop' on 3 devices. Each is in" in shown
    assert "identifies nobody" in local.cli("explain", "shop").stdout

    # Erasure cannot be undone, so it spares the events of an ID in quarantine until that ID is blocked.
    assert local.cli("forget", "A", "--yes").exit_code == 0
    assert ("home", "shop") in local.rows("raw_ga4_events", "user_pseudo_id, user_id")
    local.configure(blocked_user_ids="shop")
    assert local.cli("run", "--select", "*stitched_events").exit_code == 0
    assert "home" not in local.rows("raw_ga4_events", "user_pseudo_id")


def test_after_a_block_check_names_the_culprits(project):
    project.configure(**LIMITS)
    project.deliver(*EARLY, *OVER)
    assert project.cli("run", "--select", "*identity_mapping").exit_code == 1
    result = project.cli("check")
    assert result.exit_code == 1
    assert "FAIL identity_mapping.user_id_count_in_range: Found device 'kiosk' with 3 users" in result.stdout
    assert "FAIL identity_mapping.devices_per_user_in_range: Found user 'shop' on 3 devices" in result.stdout
