"""What the manual shows of dbt, `dg` and automation conditions. `make test-host` installs the first two."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import dagster as dg
import duckdb
import pytest

from identity_assets.orchestration.tags import range_tags
from identity_assets_tests.orchestration.launching import days, launch
from identity_assets_tests.support.events import Event, day

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
BIN = Path(sys.executable).parent


@pytest.fixture
def configured(local, monkeypatch):
    local.deliver(Event(1, "d1"), Event(2, "d2", 2, "A"), Event(9, "d1", 3, "A"))
    for name, value in local.environment.items():
        monkeypatch.setenv(name, value)
    return local


@pytest.mark.host
@pytest.mark.parametrize("name", ["my_definitions.py", "follow_repairs.py"])
def test_dagster_loads_the_file(configured, name):
    subprocess.run([BIN / "dagster", "definitions", "validate", "-f", EXAMPLES / name], check=True)


def test_the_condition_follows_a_repaired_day(configured, instance):
    definitions = runpy.run_path(str(EXAMPLES / "follow_repairs.py"))["defs"]
    launch(configured, days(1, 2), instance)
    before = dg.evaluate_automation_conditions(definitions, instance)
    launch(configured, days(9), instance)
    after = dg.evaluate_automation_conditions(definitions, instance, cursor=before.cursor)
    assert after.get_requested_partitions(dg.AssetKey("daily_people")) == {"2026-01-01", "2026-01-09"}


@pytest.mark.host
def test_dbt_builds_on_the_tables_in_the_same_run(configured, tmp_path, monkeypatch):
    project = shutil.copytree(EXAMPLES / "dbt", tmp_path / "dbt")
    monkeypatch.setenv("IDENTITY_DUCKDB_SCHEMA", "identity")
    monkeypatch.setenv("PATH", str(BIN), prepend=":")
    subprocess.run(["dbt", "parse"], cwd=project, check=True)
    job = runpy.run_path(str(project / "definitions.py"))["defs"].resolve_job_def("shop_refresh_identity")
    assert job.execute_in_process(tags=range_tags([day(1), day(9)])).success
    with duckdb.connect(configured.warehouse) as connection:
        assert connection.sql("FROM analytics.cross_device_customers").fetchall() == [("A", 2)]


@pytest.mark.host
def test_dg_lists_and_scaffolds_the_component(tmp_path):
    (tmp_path / "host/defs").mkdir(parents=True)
    for package in ("host", "host/defs"):
        (tmp_path / package / "__init__.py").touch()
    (tmp_path / "pyproject.toml").write_text(
        "[tool.dg]\ndirectory_type = 'project'\n[tool.dg.project]\nroot_module = 'host'\n"
    )

    def dg_says(*arguments):
        done = subprocess.run([BIN / "dg", *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    component = "identity_assets.component.IdentityComponent"
    assert component in dg_says("list", "components", "--json")
    dg_says("scaffold", "defs", component, "shop")
    assert f"type: {component}" in (tmp_path / "host/defs/shop/defs.yaml").read_text()
