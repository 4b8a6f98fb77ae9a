import json
import subprocess
import sys
from pathlib import Path

from identity_assets.assets import MODELS
from identity_assets.assets.model import catalog_of
from identity_assets_tests.cli.test_forget import OTHERS, THEIRS, forget, own_mart, prepare, tables_naming
from identity_assets_tests.support.events import Event

ANSWER = Path("identity-access.json")


def test_it_holds_all_that_forget_would_erase_and_nothing_of_a_housemate_s(project):
    project.configure(link_params="email")
    secret = Event(3, "tablet", 7, page="/housemate-page", name="purchase", transaction="housemate-order", revenue=5.0)
    project.load(*THEIRS, *OTHERS, secret)

    result = project.cli("access", "erased-user")

    assert result.exit_code == 0, result.output
    text = ANSWER.read_text()
    held = json.loads(text)
    assert "housemate" not in text
    assert "stranger" not in text
    for name in ("raw_ga4_events", "stitched_events"):
        assert sorted(row["ga_session_id"] or 0 for row in held[name]) == [0, 1, 2, 3, 4, 5, 6]
    assert [row["all_user_ids"] for row in held["identity_mapping"]] == [["erased-user"]] * 2
    assert [(row["customer_id"], row["revenue"]) for row in held["customer_360"]] == [("erased-user", 10.0)]
    assert {name for name, rows in held.items() if rows} >= {*tables_naming(project, "erased-user")}
    assert ANSWER.stat().st_mode & 0o077 == 0

    assert "removes 7 events" in forget(project, "erased-user")
    assert tables_naming(project, "erased") == []
    assert project.rows("customer_360", "customer_id, revenue") == [("housemate", 5.0), ("stranger", 0.0)]


def test_a_guest_s_orders_are_theirs_in_the_tables_that_lack_link_values(local):
    local.configure(link_params="email", excluded_devices="kiosk", max_users_per_device=1)
    theirs, sale = {"params": {"email": "x"}}, {"name": "purchase", "revenue": 5.0}
    local.load(
        Event(1, "phone", 1, "ann", **theirs),
        Event(1, None, None, at="13:00", transaction="guest-1", **sale, **theirs),
        Event(1, "kiosk", 2, at="14:00", transaction="guest-2", **sale, **theirs),
        Event(1, None, None, at="15:00", transaction="stranger-1", **sale),
        Event(1, "kiosk", 3, at="16:00", transaction="stranger-2", **sale),
    )
    tables = ("visits", "_purchases", "_orders", "conversions")

    assert local.cli("access", "ann").exit_code == 0
    held = json.loads(ANSWER.read_text())
    for name in tables:
        assert {row["transaction_id"] for row in held[name]} - {None} == {"guest-1", "guest-2"}, name

    local.deliver(Event(2, "shared", 4, "bob"), Event(2, "shared", 5, "cy"))
    assert local.run(select="*identity_mapping").error
    assert "The pipeline is blocked" in local.cli("forget", "ann", "--yes").output
    for name in tables:
        assert {*local.rows(name, "transaction_id")} - {None} == {"stranger-1", "stranger-2"}, name
    assert {*local.rows("touchpoints", "conversion_id")} == {*local.rows("conversions", "conversion_id")}


def test_a_user_and_a_device_with_one_id_get_nothing_of_each_other_s(local):
    sale = {"name": "purchase", "revenue": 5.0}
    local.load(
        Event(1, "user-s-phone", 1, "7", page="/user-s", transaction="user-s", source="user-s", **sale),
        Event(1, "7", 2, page="/device-s", transaction="device-s", source="device-s", **sale),
    )
    for kind, other in [("user", "device"), ("device", "user")]:
        result = local.cli("access", "7", f"--{kind}")
        held = json.loads(ANSWER.read_text())
        assert f"{other}-s" not in repr(held)
        assert [row["page_location"] for row in held["stitched_events"]] == [f"/{kind}-s"]
        assert "customer_360" in result.stdout.partition("Could not search")[2]


def test_every_table_about_people_has_a_column_that_leads_to_them(local):
    prepare(local, [*MODELS, own_mart("members", "customer_id"), own_mart("odd", "who")])
    result = local.cli("access", "erased-phone", "--output", "answers/phone.json")
    held = json.loads(Path("answers/phone.json").read_text())
    assert "Could not search odd:" in result.stdout
    assert [row["transaction_id"] for row in held["raw_ga4_events"]] == ["erased-order"]
    assert "erased-user" not in repr(held)
    totals = catalog_of(MODELS, local.settings).nodes.keys() - held.keys()
    assert [name for name in totals if "erased-" in repr(local.table(name)).replace("erased-source", "")] == []

    # In a process of its own, where nothing has been imported yet.
    command = [sys.executable, "-m", "identity_assets", "access", "someone"]
    assert b"No row is held" in subprocess.check_output(command, env=local.process_environment)
    assert not any(json.loads(ANSWER.read_text()).values())
    assert "several people use" in local.cli("access", "tablet").stderr
    assert "names the warehouse" in local.cli("access", "stranger", "--output", local.warehouse).stderr
