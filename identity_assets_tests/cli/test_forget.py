import hashlib
from contextlib import suppress
from unittest.mock import patch

import duckdb
import pytest

from identity_assets.assets import MODELS, sessions
from identity_assets.assets.model import Model
from identity_assets.errors import IdentityError
from identity_assets.privacy import clearing
from identity_assets.runtime.kinds import Whole
from identity_assets.runtime.step import Step
from identity_assets.warehouse.table import Column, Table, Type
from identity_assets_tests.migration import format_1
from identity_assets_tests.orchestration.launching import days, launch
from identity_assets_tests.support.events import Event
from identity_assets_tests.support.project import CORE, Project

RAW = MODELS[:1]
FORM = {"email": "hash-of-erased"}
THEIRS = [
    Event(1, "erased-laptop", 1),
    Event(2, "erased-laptop", 2, " erased-user ", params=FORM),
    Event(2, None, None, "erased-user"),
    Event(3, "erased-phone", 3, name="purchase", transaction="erased-order", revenue=10.0, params=FORM),
    Event(1, "tablet", 4, page="/erased-page", source="erased-source"),
    Event(2, "tablet", 5, "erased-user"),
    Event(3, "tablet", 6, "undefined"),
]
OTHERS = [Event(3, "tablet", 7, "housemate", at="18:00"), Event(1, "stranger", 8), Event(2, None, None)]


def own_mart(name, column):
    select = f"SELECT DISTINCT resolved_user_id AS {column} FROM {{{{ ref('sessions') }}}}"
    return Model(Table(name, [Column(column, Type.STRING)]), "Mine.", Whole(select), follows=sessions)


def prepare(project, models=MODELS, **options):
    project.configure(link_params="email", **options)
    project.load(*THEIRS, *OTHERS, models=models)


def tables_naming(project, text):
    """It searches whatever the warehouse has, so a new table cannot be overlooked."""
    if hasattr(project, "service"):
        names = [table.table_id for table in project.service.admin.list_tables(project.warehouse.rpartition("/")[2])]
    else:
        with duckdb.connect(project.warehouse) as connection:
            names = [name for (name,) in connection.sql("SHOW TABLES").fetchall()]
    return [name for name in names if text in repr(project.table(name))]


def is_in_the_file(project, text):
    return any(text.encode() in path.read_bytes() for path in project.folder.glob("warehouse.duckdb*"))


def forget(project, *arguments):
    result = project.cli("forget", *arguments, "--yes")
    assert result.exit_code == 0, result.output
    return result.output


def test_a_user_is_gone_from_every_table_and_the_file(local):
    prepare(local, stitched_as="view")
    assert {"raw_ga4_events", "_sign_ins", "customer_360", "conversions"} <= {*tables_naming(local, "erased")}
    assert is_in_the_file(local, "erased-user")
    moved = local.source.rename(local.folder / "moved")

    said = forget(local, "erased-user")

    lines = [line.split() for line in said.splitlines()]
    assert "removes 7 events, from 2026-01-01 to 2026-01-03" in said
    assert ["erased-phone", "1", "0"] in lines
    assert ["tablet", "3", "1"] in lines
    assert tables_naming(local, "erased") == []
    assert local.rows("customer_360", "customer_id, event_count") == [("housemate", 1), ("stranger", 1)]
    assert local.rows("_forgotten", "id_hash") == [hashlib.sha256(b"erased-user").hexdigest()]
    moved.rename(local.source)
    local.build(days=[1, 2, 3], full_refresh=True, models=RAW)
    assert not is_in_the_file(local, "erased-")


def test_a_run_that_erases_stored_events_says_so_and_clears_the_file(local):
    local.load(Event(1, "erased-later", 1), Event(1, "erased-later", 2), Event(1, "stranger"), models=CORE)
    assert "erased-user: matches nothing, and is kept out from now on" in (said := forget(local, "erased-user"))
    assert "Forgotten" not in said
    local.deliver(Event(5, "erased-later", 3, "erased-user"))
    assert "Erased 2 stored events" in local.cli("run", "--select", "*stitched_events").output
    assert not is_in_the_file(local, "erased-")
    assert local.rows("stitched_events", "resolved_user_id") == ["stranger"]


@pytest.mark.parametrize("only", [None, ["raw_ga4_events"]], ids=["blocked", "raw events alone"])
def test_a_run_from_dagster_clears_what_it_erases_however_it_ends(local, only):
    local.configure(max_users_per_device=1)
    local.load(Event(1, "erased-later", 1), Event(1, "stranger"), models=CORE)
    forget(local, "erased-user")
    local.deliver(Event(2, "erased-later", 3, "erased-user"), Event(2, "kiosk", 1, "A"), Event(2, "kiosk", 2, "B"))
    assert launch(local, days(2), only=only).success == bool(only)
    assert not is_in_the_file(local, "erased-")
    assert local.rows("stitched_events", "resolved_user_id") == ["stranger"]


def test_a_blocked_pipeline_does_not_hold_them(project):
    prepare(project, max_users_per_device=2)
    kiosk = [Event(4, "kiosk", n, f"k{n}") for n in range(3)]
    with suppress(IdentityError):
        project.load(*kiosk)
    assert "The pipeline is blocked" in forget(project, "erased-user")
    assert tables_naming(project, "erased-user") == tables_naming(project, "erased-p") == []
    assert tables_naming(project, "erased-laptop") == tables_naming(project, "erased-order") == []
    assert project.rows("identity_mapping", "user_pseudo_id, all_user_ids") == [("tablet", ["housemate"])]
    assert project.rows("sessions", "session_id") == ["housemate_7", "stranger_8"]
    assert project.rows("customer_360", "customer_id") == ["housemate", "stranger"]
    if hasattr(project, "service"):
        return  # The rest is the same on both engines, and slow on the emulator.

    project.configure(max_users_per_device=3)
    project.materialize()
    assert not is_in_the_file(project, "erased-")
    rebuilt = Project(project.folder / "rebuilt")
    rebuilt.configure(link_params="email")
    rebuilt.load(*OTHERS, *kiosk)
    assert project.snapshot() == rebuilt.snapshot()


def test_users_own_marts_are_cleared_or_named(local):
    models = [*MODELS[: MODELS.index(sessions) + 1], own_mart("members", "customer_id"), own_mart("odd", "who")]
    prepare(local, models)
    said = forget(local, "erased-user")
    assert "Could not reach odd:" in said
    assert "every table" not in said
    assert tables_naming(local, "erased") == ["odd"]
    assert local.rows("members", "customer_id") == ["housemate", "stranger"]
    local.build(models=models)
    assert tables_naming(local, "erased") == []


def test_straight_after_an_upgrade(local):
    format_1.restore(local)
    forget(local, "ann")
    assert not any(is_in_the_file(local, text) for text in ("ann-phone", "gone-phone", "a1" * 32))
    assert "ann" not in local.rows("loyalty", "resolved_user_id")
    local.build(days=[3, 4, 5, 6])
    devices = set(local.rows("stitched_events", "user_pseudo_id"))
    assert devices == {None, "family", "stranger", "late-laptop"}


def test_an_interrupted_forget_is_finished_by_the_next_run(local):
    prepare(local, CORE)
    # First Ctrl-C with only the raw events erased, then a full disk in the second attempt.
    for owner, name, fault in [(Step, "prepare", KeyboardInterrupt), (clearing, "rewrite", OSError)]:
        with patch.object(owner, name, side_effect=fault):
            result = local.cli("forget", "erased-user", "--yes")
        assert result.exit_code
        assert "not yet every copy" in result.stderr
        assert is_in_the_file(local, "erased-")
    assert local.cli("run", "--select", "*stitched_events").exit_code == 0
    assert not is_in_the_file(local, "erased-")
    assert local.rows("stitched_events", "resolved_user_id") == [None, "housemate", "stranger"]


def test_a_device_takes_along_a_customer_without_an_account_only(local):
    local.configure(link_params="email")
    local.load(
        *(Event(1, device, params={"email": "x"}) for device in ("erased-1", "erased-2")),
        *(Event(1, device, params={"email": "y"}) for device in ("phone", "other phone")),
        Event(1, "laptop", 1, "account", params={"email": "y"}),
        Event(1, "work", 2, "account"),
        models=RAW,
    )
    forget(local, "erased-2", "phone", "work")
    assert local.rows("raw_ga4_events", "user_pseudo_id") == ["laptop", "other phone"]


def test_a_setting_that_goes_missing_erases_no_only_copy(project):
    project.configure(excluded_devices="kiosk")
    project.load(Event(1, "kiosk", 1), Event(2, "kiosk", 2, "erased-user"), Event(2, "other"), models=RAW)
    forget(project, "erased-user")
    project.remove_shard("events_20260101")
    project.configure(excluded_devices="")

    refused = project.cli("run", "--select", "raw_ga4_events")

    assert (refused.exit_code, "1 stored event would be erased" in refused.stderr) == (2, True)
    assert project.rows("raw_ga4_events", "user_pseudo_id") == ["kiosk", "other"]
    accept = refused.stderr.partition("`identity-assets ")[2].partition("`")[0].split()
    assert project.cli(*accept, "--select", "raw_ga4_events").exit_code == 0
    assert project.rows("raw_ga4_events", "user_pseudo_id") == ["other"]


def test_a_user_who_was_deleted_from_the_crm_first(project):
    (crm := project.folder / "crm.csv").write_text("user_id,email\nerased-user,x\nother,y\n")
    project.configure(link_params="email", crm=crm)
    project.load(Event(1, "erased-phone", params={"email": "x"}), Event(1, "stranger", params={"email": "y"}))
    crm.write_text("user_id,email\nother,y\n")
    assert "Forgotten in every table" in forget(project, "erased-user")
    assert project.rows("raw_ga4_events", "user_pseudo_id") == ["stranger"]


def test_a_user_given_as_a_device_is_pointed_out(local):
    local.load(Event(1, "d1", 1, "A"), models=RAW)
    assert "A: is a user, whose events stay. To erase them, leave out --device." in forget(local, "A", "--device")
    assert local.rows("raw_ga4_events", "user_id") == ["A"]


def test_a_user_whom_only_the_crm_knows(local):
    (crm := local.folder / "crm.csv").write_text("user_id,email\nerased-user,x\nerased-user,y\n")
    local.configure(link_params="email", crm=crm)
    local.load(Event(1, "erased-phone", params={"email": "x"}), Event(1, "stranger"), models=RAW)
    assert "Forgotten in every table" in forget(local, "erased-user")
    local.load(Event(2, "erased-tablet", params={"email": "y"}), models=RAW)
    assert tables_naming(local, "erased") == []


def test_ids_as_arguments_and_in_files_as_people_save_them(local, tmp_path):
    awkward = "x' OR TRUE; -- \\ {{ 1 }} 名"
    users = [awkward, "a", "b", "c", "d, e", "é", "f", "x"]
    local.load(*(Event(1, f"d{n}", 1, user) for n, user in enumerate(users)), models=RAW)
    (tmp_path / "excel.csv").write_bytes(
        'sep=,\r\nuser_id,\r\nb,\r\n\r\n c \r\n"d, e"\r\nnot, loaded'.encode("utf-8-sig")
    )
    (tmp_path / "shell.txt").write_bytes("é\rf\rf\r".encode("utf-16"))
    said = forget(local, awkward, "a", "--file", "excel.csv", "--file", "shell.txt")
    assert local.rows("raw_ga4_events", "user_id") == ["x"]
    assert "every table: 7 IDs" in said
    assert [line for line in said.splitlines() if "kept out" in line] == [
        "not, loaded: matches nothing, and is kept out from now on."
    ]


def test_refusals_change_nothing(local, tmp_path):
    assert local.cli("forget", "A", "--yes").exit_code == 2
    assert not local.warehouse.exists()
    local.load(Event(1, "d1", 1, "7"), Event(1, "7", 1, "A"), Event(1, "d2", 1, "undefined"), models=RAW)
    for name, content in {"ids": b"A", "two.csv": b"A,ann@example.org", "empty": b"\n", "latin": b"\xe9"}.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "table.csv").write_text("name;user_id\nAnn;not loaded")
    refusals = {
        ("--file", "table.csv"): "several columns",
        ("A", "undefined"): "is a placeholder",
        ("7",): "--user or --device",
        ("7", "--user", "--device"): "not both",
        ("A,7",): "--file",
        ("u1 u2",): "--file",
        ("ids",): "--file",
        ("missing.txt",): "--file",
        ("--file", "two.csv"): "one bare ID a line",
        ("--file", "empty"): "has no IDs",
        ("--file", "latin"): "UTF-8",
        ("1.23457E+15",): "A spreadsheet has rounded it",
        ("caf\udce9",): "not UTF-8",
        (" ",): "empty",
        (): "Give an ID",
    }
    for arguments, cause in refusals.items():
        result = local.cli("forget", *arguments, "--yes")
        assert (result.exit_code, cause in result.stderr) == (2, True), result.output
    assert local.cli("forget", "A", input="n\n").exit_code == 1
    local.configure(excluded_devices="7")
    assert "other settings (IDENTITY_EXCLUDED_DEVICES)" in local.cli("forget", "A", "--yes").stderr
    assert (local.table("_forgotten"), len(local.table("raw_ga4_events"))) == ([], 3)

    local.options.clear()
    assert local.cli("forget", "7", "--user", input="y\n").exit_code == 0
    assert local.rows("raw_ga4_events", "user_pseudo_id") == ["7", "d2"]
