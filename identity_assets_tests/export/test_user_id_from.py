"""IDENTITY_USER_ID_FROM: a user ID that is sent as a parameter or a user property."""

from pathlib import Path

import pytest

from identity_assets.errors import SettingError
from identity_assets_tests.export.saving import as_csv, as_lines, flat, load, nested, save
from identity_assets_tests.support.events import Event
from identity_assets_tests.support.project import CORE


def users(project, **settings):
    project.configure(**settings)
    return {row["user_pseudo_id"]: row["user_id"] for row in load(project)}


def test_the_first_valid_id_fills_an_event_that_has_none(local):
    def row(device, user, member, crm):
        properties = [{"key": "crm", "value": {"string_value": crm}}]
        return nested([Event(1, device, user=user, params={"member": member})])[0] | {"user_properties": properties}

    rows = [
        row("own", "A", "B", "C"),
        row("property", "undefined", "B", "C"),
        row("parameter", None, 42, "(not set)"),
        row("none", "null", "guest", "none"),
    ]
    save(local, "nested.json", as_lines(rows))
    save(local, "flat.csv", as_csv(flat([Event(2, "flat", params={"user_property_crm": "007"})])))
    assert users(local, user_id_from="user_properties.crm,event_params.member") == {
        "own": "A",
        "property": "C",
        "parameter": "42",
        "none": "null",
        "flat": "007",
    }
    assert users(local, user_id_from="event_params.member,user_properties.crm")["property"] == "B"


def test_a_day_whose_shard_is_gone_follows_the_settings(project):
    events = [Event(1, "d", params={"member": "A"}), Event(1, "e", user="test", params={"member": "B"})]
    project.deliver(*events, Event(2, "f", params={"member": "C"}))
    assert users(project, event_params="member") == {"d": None, "e": "test", "f": None}
    project.remove_shard("events_20260101")
    filled = users(project, event_params="", user_id_from="event_params.member", blocked_user_ids="test")
    assert filled == {"d": "A", "e": "B", "f": "C"}
    assert users(project, user_id_from="", blocked_user_ids="") == {"d": None, "e": "test", "f": None}
    assert project.rows("raw_ga4_events", "member") == [None, "A", "B"]
    assert "_sent_user_id" not in project.table("raw_ga4_events")[0]


def test_the_setting_brings_no_forgotten_user_back(project):
    project.configure(event_params="member")
    events = [Event(1, "d", params={"member": "A"}), Event(1, "other"), Event(2, "e", user="A"), Event(2, "other")]
    project.load(*events, models=CORE)
    assert project.cli("forget", "A", "--yes").exit_code == 0
    project.remove_shard("events_20260101")
    # The day's only copy: a wrong setting would erase a stranger for good, so the run asks first.
    with pytest.raises(SettingError, match="--accept-fewer"):
        users(project, user_id_from="event_params.member")
    assert {row["user_pseudo_id"]: row["user_id"] for row in project.table("raw_ga4_events")} == {
        "d": None,
        "other": None,
    }
    assert project.cli("run", "--from", "2026-01-01", "--to", "2026-01-01", "--accept-fewer").exit_code == 0
    assert users(project) == {"other": None}


def test_audit_and_report_mention_the_setting_only_while_no_event_has_a_user(local):
    def mentions():
        local.build(models=CORE)
        assert local.cli("report", "--output", "report.html").exit_code == 0
        return [
            "IDENTITY_USER_ID_FROM" in text for text in (local.cli("audit").stdout, Path("report.html").read_text())
        ]

    local.deliver(Event(1, "d", params={"member": "A"}))
    assert mentions() == [True, True]
    local.configure(user_id_from="event_params.member")
    assert mentions() == [False, False]
