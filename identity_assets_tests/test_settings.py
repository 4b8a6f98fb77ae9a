import subprocess
import sys
from pathlib import Path

import pytest

from identity_assets.errors import SettingError
from identity_assets.settings import BigQueryPath, Settings
from identity_assets.settings.demo import DEMO_WAREHOUSE, OWN_WAREHOUSE
from identity_assets_tests.support.events import Event


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("timezone", "Mars/Olympus"),
        ("strategy", "best"),
        ("lookback_days", "-1"),
        ("start_date", "2026-02-30"),
        ("start_date", "2999-01-01"),
        ("event_params", "a`; DROP TABLE x"),
        ("event_params", "plan,Plan"),
        ("crm", "crm.csv"),
        ("ignored_referrers", "pay.example|'"),
        ("currency", "euros"),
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


@pytest.mark.parametrize(
    ("variable", "value", "complaint"),
    [
        ("IDENTITY_STRATGY", "x", "Did you mean IDENTITY_STRATEGY?"),
        ("IDENTITY_LOOKBACK", "x", "Did you mean IDENTITY_LOOKBACK_DAYS?"),
        ("IDENTITY_CMR", "x", "Did you mean IDENTITY_CRM?"),
        ("INDENTITY_SOURCE", "x", "Did you mean IDENTITY_SOURCE?"),
        ("IDENTITY_ASSETS_SOURCE", "x", "Did you mean IDENTITY_SOURCE?"),
        ("IDENTITY_PROPERTIES_BLOG", "x", "Did you mean IDENTITY_PROPERTIES__BLOG?"),
        ("IDENTITY_PROPERTY__MY_BLOG", "x", "Did you mean IDENTITY_PROPERTIES__MY_BLOG?"),
        ("IDENTITY_PROPERTIES", "blog=x", "as in IDENTITY_PROPERTIES__BLOG=SOURCE"),
        ("IDENTITY_PROPERTIES__MAIN", "x", "is IDENTITY_SOURCE"),
        ("IDENTITY_PROPERTIES__A.B", "x", "not a property name"),
        ("IDENTITY_PROPERTIES__BLOG", "s3://x", "IDENTITY_PROPERTIES__BLOG: expected a local path"),
        ("IDENTITY_PROPERTIES__BLOG", "./shop/", "would count twice"),
    ],
)
def test_a_wrong_variable_is_refused(variable, value, complaint):
    Path(".env").write_text(f"IDENTITY_SOURCE=shop\n{variable}={value}")
    with pytest.raises(SettingError) as refusal:
        Settings.load()
    assert complaint in str(refusal.value)


def test_other_software_s_variables_are_left_alone(monkeypatch):
    for name in ["ENDPOINT", "HEADER", "SERVER_THUMBPRINT", "API_VERSION", "SERVICE_HOST", "PORT", "POOL_ID", "SCOPE"]:
        monkeypatch.setenv(f"IDENTITY_{name}", "x")
    assert Settings.load().strategy == "most_recent"


def test_properties_come_from_both_the_environment_and_the_file(monkeypatch):
    Path(".env").write_text("IDENTITY_PROPERTIES__BLOG=2026\nIDENTITY_PROPERTIES__OLD=\n")
    monkeypatch.setenv("IDENTITY_PROPERTIES__MY_APP", "bigquery://p/analytics_1")
    others = {"blog": Path("2026"), "my_app": BigQueryPath("p", "analytics_1")}
    assert (Settings.load().sources, Settings.load().warehouse) == (others, OWN_WAREHOUSE)
    assert Settings.load(source="shop").sources == {"main": Path("shop"), **others}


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
