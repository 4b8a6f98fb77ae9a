import hashlib

import duckdb
import pytest

from identity_assets import forgetting
from identity_assets.assets.step import Step
from identity_assets.errors import IdentityError
from identity_assets_tests.support.events import Event
from identity_assets_tests.support.project import CORE, Project

FORM = {"email": "hash-of-erased"}
THEIRS = [
    Event(1, "erased-laptop", 1),
    Event(2, "erased-laptop", 2, " erased-user ", params=FORM),
    Event(2, None, None, "erased-user"),
    Event(3, "erased-phone", 3, name="purchase", transaction="t1", revenue=10.0, params=FORM),
    Event(1, "tablet", 4),
    Event(2, "tablet", 5, "erased-user"),
    Event(3, "tablet", 6, "undefined"),
]
OTHERS = [Event(3, "tablet", 7, "housemate", at="18:00"), Event(1, "stranger", 8), Event(2, None, None)]
ALL_TABLES = [
    *["raw_ga4_events", "identity_mapping", "stitched_events", "sessions", "user_journey", "identity_resolved"],
    *["customer_360", "_activity", "_changes", "_device_days", "_forgotten", "_shards", "_sign_ins", "_warehouse"],
]


def prepare(project):
    project.configure(link_params="email")
    project.load(*THEIRS, *OTHERS)


def tables_naming(project, text):
    return [name for name in ALL_TABLES if text in repr(project.table(name))]


@pytest.fixture
def without_them(tmp_path):
    expected = Project(tmp_path / "expected")
    expected.configure(link_params="email")
    expected.load(*OTHERS)
    return expected.snapshot()


def test_the_search_covers_every_table(local):
    prepare(local)
    with duckdb.connect(local.warehouse) as connection:
        assert sorted(name for (name,) in connection.sql("SHOW TABLES").fetchall()) == sorted(ALL_TABLES)
    assert len(tables_naming(local, "erased")) == 10


def test_a_user_is_gone_and_stays_gone(project, without_them):
    prepare(project)
    result = project.cli("forget", "erased-user", "--yes")
    assert result.exit_code == 0, result.output
    lines = [line.split() for line in result.stdout.splitlines()]
    assert "removes 7 events, from 2026-01-01 to 2026-01-03" in result.stdout
    assert ["erased-phone", "1", "0"] in lines
    assert ["tablet", "3", "1"] in lines
    assert tables_naming(project, "erased") == []
    assert project.snapshot() == without_them
    assert hashlib.sha256(b"erased-user").hexdigest() in project.rows("_forgotten", "id_hash")

    project.build(days=[1, 2, 3], full_refresh=True)
    assert tables_naming(project, "erased") == []
    assert project.snapshot() == without_them


def test_a_late_shard_shows_another_of_their_devices(project):
    project.load(Event(1, "erased-later", 1), Event(1, "stranger"), Event(2, "erased-laptop", 2, "erased-user"))
    assert project.cli("forget", "erased-user", "--yes").exit_code == 0
    project.load(Event(5, "erased-later", 3, "erased-user"), Event(5, "erased-later", 4))
    assert tables_naming(project, "erased") == []
    assert project.rows("customer_360", "customer_id") == ["stranger"]


def test_a_device_s_later_events_belong_to_whoever_uses_it_then(local, monkeypatch):
    prepare(local)
    monkeypatch.setattr("time.time_ns", lambda: Event(4, None).timestamp * 1000)
    assert local.cli("forget", "erased-user", "--yes").exit_code == 0
    local.load(Event(9, "tablet", 9), Event(9, "tablet", 10, "erased-user"))
    assert local.rows("sessions", "session_id") == ["housemate_7", "housemate_9", "stranger_8"]


def test_a_device_takes_along_a_customer_without_an_account_only(local):
    local.configure(link_params="email")
    local.load(
        *(Event(1, device, params={"email": "x"}) for device in ("erased-1", "erased-2")),
        Event(1, "phone", params={"email": "y"}),
        Event(1, "laptop", 1, "account", params={"email": "y"}),
        Event(1, "work", 2, "account"),
    )
    for device in ("erased-2", "phone", "work"):
        assert local.cli("forget", device, "--yes").exit_code == 0
    assert local.rows("stitched_events", "user_pseudo_id, resolved_user_id") == [("laptop", "account")]
    assert tables_naming(local, "erased") == []


def test_the_crm_does_not_bring_them_back(local):
    crm = local.folder / "crm.csv"
    crm.write_text("user_id,email\nerased-user,x\n")
    local.configure(link_params="email", crm=crm)
    local.load(Event(1, "erased-phone", params={"email": "x"}), Event(1, "stranger"))
    assert local.cli("forget", "erased-user", "--yes").exit_code == 0
    local.load(Event(2, "new", params={"email": "x"}))
    assert tables_naming(local, "erased") == []


def test_it_asks_first(local):
    prepare(local)
    before = local.snapshot()
    assert local.cli("forget", "erased-user", input="n\n").exit_code == 1
    assert local.snapshot() == before
    assert local.table("_forgotten") == []
    assert local.cli("forget", "erased-user", input="y\n").exit_code == 0
    assert tables_naming(local, "erased") == []


@pytest.mark.parametrize("table", ["raw_ga4_events", "identity_mapping", "sessions", "customer_360"])
def test_an_interrupted_forget_is_finished_by_the_next(local, without_them, table):
    prepare(local)
    publish = Step.publish

    def interrupted(step):
        if step.model.name == table:
            raise IdentityError("Interrupted")
        publish(step)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Step, "publish", interrupted)
        assert local.cli("forget", "erased-user", "--yes").exit_code == 1
    assert tables_naming(local, "erased")
    assert local.cli("forget", "erased-user", "--yes").exit_code == 0
    assert tables_naming(local, "erased") == []
    assert local.snapshot() == without_them


def test_an_id_is_only_text(local):
    awkward = "x' OR TRUE; -- \\ {{ 1 }} 名"
    local.load(Event(1, "d1", 1, awkward), Event(1, "d2", 1, "x"))
    with local.open() as warehouse:
        assert forgetting.Erasure(warehouse, awkward).losses == [forgetting.DeviceLoss("d1", 1, 0)]


def test_it_refuses_other_settings_and_a_missing_warehouse(local):
    assert local.cli("forget", "A", "--yes").exit_code == 2
    assert not local.warehouse.exists()
    prepare(local)
    local.configure(link_params="")
    result = local.cli("forget", "erased-user", "--yes")
    assert (result.exit_code, "built with other settings" in result.stderr) == (2, True)


def test_a_placeholder_is_refused(local):
    local.load(Event(1, "d1", 1, "undefined"))
    result = local.cli("forget", "undefined", "--yes")
    assert (result.exit_code, "is a placeholder" in result.stderr) == (2, True)
    assert local.rows("raw_ga4_events", "user_pseudo_id") == ["d1"]


def test_the_crm_is_read_as_it_is_now(local):
    crm = local.folder / "crm.csv"
    crm.write_text("user_id,email\nother,y\n")
    local.configure(link_params="email", crm=crm)
    local.load(Event(1, "erased-phone", params={"email": "x"}), Event(1, "stranger"))
    crm.write_text("user_id,email\nerased-user,x\n")
    assert local.cli("forget", "erased-user", "--yes").exit_code == 0
    assert tables_naming(local, "erased") == []
    del local.options["crm"]
    assert local.cli("forget", "stranger", "--yes").exit_code == 2


def test_an_id_that_is_blocked_later_is_not_handed_to_the_housemate(project):
    project.load(Event(1, "d1", 1, "A"), Event(1, "d1", 2, "nobody"), Event(2, "d1", 3, "B"), models=CORE)
    assert project.cli("forget", "A", "--yes").exit_code == 0
    project.configure(blocked_user_ids="nobody")
    project.build(models=CORE)
    assert project.rows("stitched_events", "session_id") == ["B_3"]
