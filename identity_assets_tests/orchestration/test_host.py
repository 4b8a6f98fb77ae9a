"""Inside someone else's project."""

import shutil
import subprocess
import sys
from pathlib import Path

import dagster as dg
import duckdb
import pytest
import yaml
from dagster_duckdb import DuckDBResource

from identity_assets.assets import MODELS
from identity_assets.errors import WriteConflictError
from identity_assets.graph import build_definitions
from identity_assets.orchestration.tags import range_tags
from identity_assets.runtime.step import Step
from identity_assets.settings import Settings
from identity_assets_tests.orchestration.launching import days, failures, launch
from identity_assets_tests.support.events import Event, day
from identity_assets_tests.support.project import CORE, Project

TYPE = "identity_assets.component.IdentityComponent"
DAY_1 = range_tags([day(1)])


@pytest.fixture
def from_yaml(tmp_path, monkeypatch):
    """Loads a project with a component for each set of attributes."""
    package = tmp_path / f"host_{tmp_path.name}"
    (package / "defs/identity").mkdir(parents=True)
    for folder in (package, package / "defs"):
        (folder / "__init__.py").touch()
    (package / "variables.py").write_text(
        "import dagster as dg, dagster_duckdb\n"
        "@dg.template_var\n"
        "def lake(): return dagster_duckdb.DuckDBResource(database=dg.EnvVar('LAKE'))\n"
    )
    (tmp_path / "pyproject.toml").write_text(
        f"[tool.dg]\ndirectory_type = 'project'\n[tool.dg.project]\nroot_module = '{package.name}'\n"
    )
    monkeypatch.syspath_prepend(tmp_path)

    def load(*copies):
        common = {"type": TYPE, "template_vars_module": f"{package.name}.variables"}
        documents = [common | {"attributes": attributes} for attributes in copies]
        (package / "defs/identity/defs.yaml").write_text(yaml.safe_dump_all(documents))
        return dg.load_from_defs_folder(path_within_project=package)

    return load


def test_two_copies_share_a_file_with_a_host_that_uses_the_same_names(tmp_path, from_yaml, monkeypatch):
    shop, blog, file = Project(tmp_path / "s"), Project(tmp_path / "b"), tmp_path / "shop.duckdb"
    shop.deliver(Event(1, "d1"), Event(1, "d1", 2, "A"), Event(1, "12.50", 3, "A"))
    blog.deliver(Event(1, "d1"))
    monkeypatch.setenv("LAKE", str(file))

    @dg.asset(partitions_def=dg.MonthlyPartitionsDefinition("2026-01-01"))
    def sessions(warehouse: DuckDBResource):
        with warehouse.get_connection() as connection:
            connection.execute("CREATE TABLE sessions AS SELECT 'theirs' AS session_id")

    @dg.asset(deps=[["shop", "customer_360"]])
    def customers():
        count = f"import duckdb; print(duckdb.connect({str(file)!r}).sql('FROM shop.shop.customer_360').shape[0])"
        return int(subprocess.run([sys.executable, "-c", count], capture_output=True, check=True).stdout)

    host = dg.Definitions(
        [sessions, customers],
        jobs=[dg.define_asset_job("monthly", [sessions])],
        resources={"warehouse": DuckDBResource(database=str(file))},
        executor=dg.multiprocess_executor,
    )
    ours = from_yaml(
        {"name": "shop", "source": str(shop.source), "duckdb": "{{ lake }}", "duckdb_schema": "shop"}
        | {"excluded_devices": ["12.50"], "lookback_days": 5, "stitched_as": "view", "also_run": "customers"},
        {"name": "blog", "source": str(blog.source), "warehouse": "{{ env.LAKE }}", "duckdb_schema": "blog"},
    )
    definitions = dg.Definitions.merge(host, ours)
    dg.Definitions.validate_loadable(definitions)
    assert definitions.resolve_job_def("monthly").executor_def.name == "multiprocess"
    assert definitions.resolve_schedule_def("blog_daily_window").job_name == "blog_refresh_identity"
    assert definitions.resolve_sensor_def("shop_changed_shards").job_name == "shop_refresh_identity"

    definitions.resolve_job_def("monthly").execute_in_process(partition_key="2026-01-01")
    result = definitions.resolve_job_def("shop_refresh_identity").execute_in_process(tags=DAY_1)
    assert result.output_for_node("customers") == 1
    result = definitions.resolve_job_def("blog_refresh_identity").execute_in_process(tags=DAY_1)
    assert {event.asset_key.path[0] for event in result.get_asset_materialization_events()} == {"blog"}

    with duckdb.connect(shutil.copy(file, tmp_path / "copy.duckdb")) as copy:
        found = [
            copy.sql(f"SELECT session_id FROM {s}.sessions ORDER BY 1").fetchall() for s in ("main", "shop", "blog")
        ]
        assert found == [[("theirs",)], [("A_1",), ("A_2",), ("A_3",)], [("d1_1",)]]
        assert copy.sql("SELECT count(*) FROM shop.stitched_events WHERE is_shared_device").fetchall() == [(1,)]


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"warehouse": "{{ env.NOT_SET }}"}, "no value for warehouse"),
        ({"excluded_devices": [1234567890.123456789]}, "excluded_devices"),
        ({"timezone": "Mars"}, "IDENTITY_TIMEZONE"),
        ({"name": "my shop"}, "cannot be a name"),
    ],
)
def test_a_wrong_attribute_is_named(from_yaml, attributes, message):
    with pytest.raises(Exception) as raised:
        from_yaml(attributes)
    assert message in f"{raised.value} {raised.value.__cause__}"


def test_the_host_s_resource_must_agree_with_the_settings(local, tmp_path):
    local.deliver(Event(1, "d1"))

    def run(settings, **resource):
        made = build_definitions(settings, CORE[:1], duckdb=DuckDBResource(**resource))
        return made.resolve_job_def("refresh_identity").execute_in_process(tags=DAY_1, raise_on_error=False)

    assert "Make them agree" in failures(run(local.settings, database="other.duckdb"))[0]
    assert "must name a local file" in failures(run(local.settings, database=":memory:"))[0]
    # One process can open a file twice only with equal options.
    resource = {"database": str(tmp_path / "lake.duckdb"), "connection_config": {"memory_limit": "2GiB"}}
    with DuckDBResource(**resource).get_connection() as connection:
        assert run(Settings.load(source=local.source), **resource).success
        shown = "SELECT current_setting('memory_limit'), count(*) FROM raw_ga4_events"
        assert connection.sql(shown).fetchall() == [("2.0 GiB", 1)]


def test_a_step_whose_publish_fails_lets_go_of_the_file(local, monkeypatch):
    publish, conflicts = Step.publish, [WriteConflictError()]

    def conflicting(step):
        if conflicts:
            raise conflicts.pop()
        publish(step)

    monkeypatch.setattr(Step, "publish", conflicting)
    monkeypatch.setattr("random.uniform", lambda *_: 0)
    local.deliver(Event(1, "d1"))
    assert launch(local, days(1)).success
    assert local.rows("stitched_events", "user_pseudo_id") == ["d1"]


def job_in_many_processes():
    ours = build_definitions(Settings.load(), MODELS[:4], name="shop")
    job = dg.define_asset_job("theirs", executor_def=dg.multiprocess_executor.configured({"max_concurrent": 2}))
    return dg.Definitions.merge(ours, dg.Definitions(jobs=[job])).resolve_job_def("theirs")


@pytest.mark.host
def test_steps_in_parallel_processes_take_turns(local, instance, monkeypatch):
    local.configure(lock_wait_seconds=0)
    local.deliver(Event(1, "d1"), Event(1, "d1", 2, "A"))
    for name, value in local.environment.items():
        monkeypatch.setenv(name, value)
    root = str(Path(__file__).parents[2])
    job = dg.build_reconstructable_job(__name__, job_in_many_processes.__name__, reconstructor_working_directory=root)
    with dg.execute_job(job, instance, tags=DAY_1) as result:
        assert result.success
    assert local.rows("stitched_events", "resolved_user_id") == ["A", "A"]
    assert local.rows("visits", "event_count") == [1, 1]
