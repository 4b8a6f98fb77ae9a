import subprocess
import sys
from pathlib import Path

import pytest

from identity_assets.settings import DEMO_WAREHOUSE, OWN_WAREHOUSE, BigQueryPath, Settings
from identity_assets_tests.support.events import Event


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("timezone", "Mars/Olympus"),
        ("schedule", "at noon"),
        ("strategy", "best"),
        ("lookback_days", "-1"),
        ("start_date", "2026-02-30"),
        ("start_date", "2999-01-01"),
        ("event_params", "a`; DROP TABLE x"),
        ("event_params", "plan,Plan"),
        ("crm", "crm.csv"),
        ("source", "bigquery://project/`x`"),
        ("source", "/no/such/export"),
        ("warehouse", "s3://bucket/file"),
        ("max_bytes_billed", "lots"),
    ],
)
def test_a_wrong_setting_is_named(local, name, value):
    local.deliver(Event(1, "d1"))
    local.configure(**{name: value})
    result = local.cli("run")
    assert result.exit_code == 2
    assert f"IDENTITY_{name.upper()}" in result.stderr


def test_dot_env_as_windows_saves_it(monkeypatch):
    lines = ["IDENTITY_BLOCKED_USER_IDS= b , a,,", "IDENTITY_SOURCE=bigquery://my-project/analytics_1", "OTHER=1"]
    Path(".env").write_bytes("\r\n".join([*lines, "IDENTITY_LOOKBACK_DAYS=9"]).encode("utf-8-sig"))
    monkeypatch.setenv("IDENTITY_LOOKBACK_DAYS", "5")
    settings = Settings.load()
    assert settings.blocked_user_ids == ("a", "b")
    assert settings.source == BigQueryPath("my-project", "analytics_1")
    assert settings.lookback_days == 5


def test_the_default_warehouse_is_the_demo_s_until_there_is_another():
    assert Settings.load().warehouse == DEMO_WAREHOUSE
    assert Settings.load(source="mine").warehouse == OWN_WAREHOUSE
    OWN_WAREHOUSE.touch()
    assert Settings.load().warehouse == OWN_WAREHOUSE


def test_a_dot_env_that_is_not_utf_8(local):
    Path(".env").write_text("IDENTITY_LOOKBACK_DAYS=9", encoding="utf-16")
    done = subprocess.run([sys.executable, "-m", "identity_assets", "audit"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "Error: Cannot read .env: save it as UTF-8.\n")
