import shlex
import subprocess
import sys
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import duckdb
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from identity_assets.cli import cli
from identity_assets.demo import events, shards
from identity_assets.demo.environment import demo_settings, shell_line
from identity_assets.settings.demo import DEMO_EXPORT, DEMO_LINK_PARAM, DEMO_WAREHOUSE
from identity_assets_tests.support.events import Event

UTC = ZoneInfo("UTC")
DAY = date(2026, 3, 10)


def call(*arguments):
    return CliRunner().invoke(cli, arguments, catch_exceptions=False)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def short(monkeypatch):
    monkeypatch.setattr(shards, "DAYS", 2)


def test_in_an_empty_folder_it_builds_everything_and_its_advice_works():
    result = call("demo")

    assert result.exit_code == 0
    assert "in 60 days" in result.stdout
    assert "WARN" not in result.stdout
    assert "Stitching raises identified sessions" in result.stdout
    assert "\n  dagster dev -m identity_assets.definitions\n" in result.stdout
    assert names(Path()) == ["identity-demo"]
    assert "Stitching raises" in Path("identity-demo/identity-report.html").read_text(encoding="utf-8")
    with duckdb.connect(DEMO_WAREHOUSE, read_only=True) as connection:
        count, last, links = connection.execute(
            """SELECT count(*), max(event_date), (SELECT count(*) FROM identity_resolved WHERE link_status = 'linked')
            FROM stitched_events"""
        ).fetchone()
        (best,) = connection.execute("SELECT max_by(customer_id, revenue) FROM customer_360 WHERE is_known").fetchone()
    assert 80_000 < count < 120_000
    assert (DEMO_EXPORT / f"events_intraday_{last:%Y%m%d}.parquet").exists()
    assert links
    assert best in result.stdout

    (advice,) = [line for line in result.stdout.splitlines() if "identity-assets explain" in line]
    explained = call(*shlex.split(advice)[1:])
    assert "Backstitched to" in explained.stdout
    assert DEMO_LINK_PARAM in explained.stdout
    assert explained.stderr == ""
    audited = call("audit").stdout
    assert "IDENTITY_BLOCKED_USER_IDS=logged_out\n" in audited
    assert "IDENTITY_IGNORED_REFERRERS=secure.bank.example\n" in audited


def test_the_export_has_the_awkward_cases():
    rows = [row for _, table in events.by_day(DAY, DAY + timedelta(9), UTC) for row in table.to_pylist()]
    people, devices = defaultdict(set), defaultdict(set)
    for row in rows:
        row["params"] = {param["key"]: param["value"]["string_value"] for param in row["event_params"]}
        if device := row["user_pseudo_id"]:
            people[device].add(row["params"][events.TRUTH_PARAM])
            devices[row["params"][events.TRUTH_PARAM]].add(device)
    purchases = [row for row in rows if row["event_name"] == "purchase"]

    assert max(map(len, people.values())) > 1
    assert max(map(len, devices.values())) > 1
    assert {"undefined", "null"} <= {row["user_id"] for row in rows}
    assert any(row["user_pseudo_id"] is None and "ga_session_id" not in row["params"] for row in rows)
    assert any((row["collected_traffic_source"] or {}).get("gclid") for row in rows)
    assert max(Counter(row["ecommerce"]["transaction_id"] for row in purchases).values()) == 2
    assert any(row["user_id"] is None and row["params"][DEMO_LINK_PARAM] for row in purchases)
    assert any((row["collected_traffic_source"] or {}).get("manual_source") == "paypal.com" for row in purchases)
    assert {"first_open", "screen_view", "in_app_purchase", "refund"} <= {row["event_name"] for row in rows}


def test_a_day_is_the_same_whenever_it_is_made_and_lies_in_its_zone():
    zone = ZoneInfo("Asia/Tokyo")
    alone = dict(events.by_day(DAY, DAY, zone))[DAY]

    assert alone == dict(events.by_day(DAY - timedelta(2), DAY + timedelta(1), zone))[DAY]
    assert {datetime.fromtimestamp(t // 10**6, zone).date() for t in alone["event_timestamp"].to_pylist()} == {DAY}


def test_a_later_demo_only_adds_days_and_leaves_no_gap(short, tmp_path):
    shards.write(tmp_path, DAY, UTC)
    intraday = pq.read_table(tmp_path / "events_intraday_20260310.parquet")

    assert shards.write(tmp_path, DAY, UTC) == []
    added = shards.write(tmp_path, DAY + timedelta(4), UTC)

    later = [*(f"events_202603{day}.parquet" for day in range(10, 14)), "events_intraday_20260314.parquet"]
    assert [path.name for path in added] == later
    assert names(tmp_path) == [".demo", "events_20260309.parquet", *later]
    assert pq.read_table(tmp_path / "events_20260310.parquet") == intraday


@pytest.mark.parametrize(
    ("option", "environment", "expected"),
    [
        (None, {}, DEMO_WAREHOUSE),
        (None, {"IDENTITY_WAREHOUSE": "w.duckdb"}, "w.duckdb"),
        (None, {"IDENTITY_WAREHOUSE": "w.duckdb", "IDENTITY_SOURCE": "mine"}, DEMO_WAREHOUSE),
        ("o.duckdb", {"IDENTITY_WAREHOUSE": "w.duckdb", "IDENTITY_SOURCE": "mine"}, "o.duckdb"),
    ],
)
def test_which_warehouse_it_uses(monkeypatch, option, environment, expected):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)

    assert demo_settings(option).warehouse == Path(expected)


def test_settings_for_own_data_break_neither_the_demo_nor_its_advice(short):
    Path(".env").write_text(
        "IDENTITY_SOURCE=mine\nIDENTITY_WAREHOUSE=mine.duckdb\nIDENTITY_START_DATE=2999-01-01\n"
        "IDENTITY_CRM=crm.csv\nIDENTITY_LINK_PARAMS=lead_id\nIDENTITY_STRATEGY=time_bounded\n"
    )
    result = call("demo")

    assert result.exit_code == 0
    assert "in 2 days" in result.stdout
    assert not Path("mine.duckdb").exists()
    line = shell_line(f"{shlex.quote(sys.executable)} -m identity_assets audit", demo_settings(None))
    audited = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert (audited.returncode, audited.stderr) == (0, "")
    assert "undefined" in audited.stdout


def test_it_stays_out_of_a_warehouse_with_own_events(short, local):
    local.load(Event(1, "d1"))

    result = local.cli("demo", "--warehouse", local.warehouse)

    assert result.exit_code == 2
    assert "is for your own events" in result.stderr
    assert local.rows("raw_ga4_events", "user_pseudo_id") == ["d1"]


def test_it_leaves_a_folder_of_other_files_alone():
    DEMO_EXPORT.mkdir(parents=True)
    (DEMO_EXPORT / "mine.parquet").touch()

    result = call("demo")

    assert result.exit_code == 2
    assert "not the demo's" in result.stderr
    assert names(DEMO_EXPORT) == ["mine.parquet"]
