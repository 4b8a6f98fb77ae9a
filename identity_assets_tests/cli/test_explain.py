import json
import subprocess
import sys

import pytest

from identity_assets.insights.explanation import example_id
from identity_assets_tests.support.events import Event
from identity_assets_tests.support.project import CORE

HOUSEHOLD = [
    Event(1, "d1", 1, at="10:00"),
    Event(1, "d1", 1, "A", at="10:05"),
    Event(2, "d1", 2),
    Event(30, "d1", 3, "B"),
]


def explain(project, id):
    result = project.cli("explain", id, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def timeline(found, columns="ga_session_id resolved_user_id rule"):
    return [tuple(stretch[column] for column in columns.split()) for stretch in found["timeline"]]


def words(output):
    return [" ".join(line.split()) for line in output.splitlines()]


def test_a_user_across_devices_with_a_linked_guest(project):
    project.configure(link_params="lead", timezone="Europe/Paris")
    project.load(
        Event(1, "laptop", 1, source="google", medium="organic"),
        Event(1, "laptop", 1, at="12:01"),
        Event(2, "laptop", 2, "undefined"),
        Event(2, "laptop", 2, "A", at="12:05", params={"lead": "L1"}),
        Event(2, "phone", 3, at="13:00", params={"lead": "L1"}),
        Event(2, None, None, "A", at="14:00"),
        Event(2, None, None, "B", at="14:00"),
        Event(2, "other", 4),
    )

    found = explain(project, "A")

    assert found["kind"] == "user"
    assert found["devices"] == [{"id": "laptop", "users": ["A"], "event_count": 4}]
    assert timeline(found, "started_at device channel event_count rule") == [
        ("2026-01-01T13:00:00+01:00", "laptop", "Organic Search", 2, "only_user"),
        ("2026-01-02T13:00:00+01:00", "laptop", "Direct", 1, "same_session"),
        ("2026-01-02T13:05:00+01:00", "laptop", "Direct", 1, "own_user_id"),
        ("2026-01-02T15:00:00+01:00", None, None, 1, "own_user_id"),
    ]
    assert [(link["resolved_user_id"], link["customer_id"], link["evidence"]) for link in found["links"]] == [
        ("A", "A", ["lead=L1"]),
        ("phone", "A", ["lead=L1"]),
    ]
    assert found["not_stitched"] == ["1 event sent the user ID 'undefined', which is a placeholder and was ignored."]
    assert found["caveats"] == []
    assert {
        "User 'A'",
        "laptop 4 A",
        "2026-01-01 13:00 laptop 1 Organic Search 2 only_user",
        "only_user Backstitched to the one user who ever signed in on the device.",
        "phone A linked lead=L1",
    } <= {*words(project.cli("explain", " A ").stdout)}
    assert explain(project, "undefined")["kind"] == "placeholder"


def test_the_demo_s_example_is_a_user_with_several_devices(project):
    project.load(Event(1, "d1", 1, "A"), Event(1, "d2", 2, "B"), Event(1, "d3", 3, "B"))

    with project.open(write=False) as warehouse:
        assert example_id(warehouse) == "B"


@pytest.mark.parametrize(("strategy", "owner"), [("most_recent", "B"), ("time_bounded", "A")])
def test_a_shared_device(local, strategy, owner):
    local.configure(strategy=strategy)
    local.load(*HOUSEHOLD, models=CORE)

    found = explain(local, "d1")

    assert found["kind"] == "device"
    assert found["devices"] == [{"id": "d1", "users": ["A", "B"], "event_count": 4}]
    assert timeline(found) == [
        (1, "A", "same_session"),
        (1, "A", "own_user_id"),
        (2, owner, strategy),
        (3, "B", "own_user_id"),
    ]
    (other,) = {"A", "B"} - {owner}
    lost = f"1 event on 'd1' went to another of its users, by the rule {strategy}."
    assert lost in explain(local, other)["not_stitched"]


def test_a_session_with_two_accounts_is_cut_into_stretches(local):
    users = [None, "A", "A", None, "B", "A"]
    local.load(*(Event(1, "d1", 1, user, at=f"10:0{minute}") for minute, user in enumerate(users)), models=CORE)

    found = explain(local, "d1")

    assert timeline(found, "resolved_user_id event_count rule") == [
        ("A", 1, "most_recent"),
        ("A", 2, "own_user_id"),
        ("A", 1, "most_recent"),
        ("B", 1, "own_user_id"),
        ("A", 1, "own_user_id"),
    ]
    assert found["not_stitched"] == ["2 events could not go by session: 2 accounts signed in during session 1 on 'd1'."]


def test_why_events_stayed_anonymous(local):
    local.configure(excluded_devices="kiosk")
    local.load(Event(1, "kiosk", 1, "A"), Event(2, "kiosk", 2), Event(1, "d2", 1, "d2"))

    excluded = ["1 event on 'kiosk' stayed anonymous, as it is in IDENTITY_EXCLUDED_DEVICES."]
    assert explain(local, "A")["not_stitched"] == excluded
    assert timeline(explain(local, "kiosk")) == [(1, "A", "own_user_id"), (2, "kiosk", "excluded_device")]
    assert explain(local, "d2")["not_stitched"] == [
        "1 event sent the user ID 'd2', which is the device's own ID and was ignored.",
        "1 event on 'd2' stayed anonymous, as nobody has signed in there.",
    ]


def test_conflicting_accounts_and_a_customer_known_only_to_the_crm(local):
    crm = local.folder / "crm.csv"
    crm.write_text("user_id,lead\nC,L2\n")
    local.configure(link_params="lead", crm=crm)
    local.load(
        Event(1, "d1", 1, "A", params={"lead": "L1"}),
        Event(1, "d2", 1, "B", params={"lead": "L1"}),
        Event(1, "d3", params={"lead": "L2"}),
    )

    conflict = words(local.cli("explain", "A").stdout)
    assert {"A A conflict lead=L1", "B B conflict lead=L1"} <= {*conflict}
    assert "Two accounts never merge" in conflict[-1]
    customer = words(local.cli("explain", "C").stdout)
    assert (customer[0], customer[-1]) == ("Customer 'C'", "d3 C linked lead=L2")


def test_an_unknown_id(local):
    local.load(Event(1, "d1", 1, "A"), models=CORE)

    result = local.cli("explain", "a")

    assert (result.exit_code, result.stdout) == (1, "")
    assert "No user or device has the ID 'a'" in result.stderr


def test_it_says_when_tables_are_missing_behind_or_from_other_settings(local):
    assert "There is no warehouse" in local.cli("explain", "A").stderr
    local.load(Event(1, "d1", 1, "A"), models=CORE[:1])
    result = local.cli("explain", "A")
    assert (result.exit_code, "stitched_events has not been built" in result.stderr) == (2, True)

    local.build(models=CORE)
    assert "Not built yet: visits, sessions, user_journey" in local.cli("explain", "A").stderr

    local.build()
    local.load(Event(2, "d2", 2, "A"), models=CORE)
    found = explain(local, "A")
    assert [device["id"] for device in found["devices"]] == ["d1", "d2"]
    assert found["caveats"] == ["visits is behind its inputs. `identity-assets run` brings it up to date."]

    local.configure(strategy="time_bounded")
    assert "identity_mapping was built with other settings" in local.cli("explain", "A").stderr


def test_odd_text_stays_text(local):
    user, device = "o'\\ {{ 1 + 1 }} \x1b[2J", "d\n\x1b[31m"
    local.load(Event(1, device, 1, user), models=CORE)

    assert explain(local, user)["devices"] == [{"id": device, "users": [user], "event_count": 1}]
    assert r"d\n\x1b[31m 1 o'\ {{ 1 + 1 }} \x1b[2J" in words(local.cli("explain", user).stdout)


def test_commands_import_no_heavy_library(local):
    local.load(Event(1, "d1", 1, "A"))
    script = """
import sys
from identity_assets.cli import cli
for command in (["run"], ["check"], ["explain", "A"], ["audit"], ["report"]):
    cli(command, standalone_mode=False)
    print(*sorted({"dagster", "pandas", "plotly"} & {*sys.modules}), file=sys.stderr)
"""
    result = subprocess.run(
        [sys.executable, "-c", script], env=local.process_environment, capture_output=True, text=True
    )

    assert result.stderr.splitlines() == ["", "", "", "", "plotly"]
