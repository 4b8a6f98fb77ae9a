"""Writes the frozen warehouses, with the released code. There should be no need to run it again.

git worktree add ../released ae26038
PYTHONPATH=../released python identity_assets_tests/migration/write_format_1.py
"""

import gzip
import json
import os
import runpy
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import format_1
from identity_assets.assets.tags import range_tags
from identity_assets.warehouse.state import FORMAT_VERSION

from identity_assets_tests.bigquery import service
from identity_assets_tests.support.events import day
from identity_assets_tests.support.project import Project


def live_through_the_story(project):
    def command(*arguments):
        result = project.cli(*arguments)
        assert result.exit_code == 0, result.output

    project.configure(**format_1.SETTINGS)
    project.deliver(*(event for event in format_1.EVENTS if event.day < format_1.PENDING_DAY))
    command("run")
    for number in format_1.EXPIRED_DAYS:
        project.remove_shard(f"events_{day(number):%Y%m%d}")
    for person in format_1.FORGOTTEN:
        command("forget", person, "--yes")
    with mock.patch.dict(os.environ, project.environment):
        job = runpy.run_path(str(format_1.EXAMPLE))["defs"].resolve_implicit_global_asset_job_def()
        loyalty = [key for key in job.asset_layer.executable_asset_keys if key.path == ["loyalty"]]
        job.execute_in_process(asset_selection=loyalty, tags=range_tags([day(format_1.PENDING_DAY - 1)]))
    project.deliver(*(event for event in format_1.EVENTS if event.day == format_1.PENDING_DAY))
    command("run", "--select", "*identity_mapping")


def freeze_duckdb(folder):
    project = Project(folder)
    live_through_the_story(project)
    format_1.DUCKDB.write_bytes(gzip.compress(project.warehouse.read_bytes(), mtime=0))


def freeze_bigquery(folder):
    folder.mkdir()
    service.EMULATOR_PYTHON = Path(__file__).parents[2] / ".venv-emulator/bin/python"
    with service.start(folder) as emulator:
        project = emulator.new_project(folder)
        live_through_the_story(project)
        tables = {}
        for listed in emulator.admin.list_tables(project.warehouse.rpartition("/")[2]):
            table = emulator.admin.get_table(listed)
            layout = {k: v for k, v in table.to_api_repr().items() if k in ("schema", "timePartitioning", "clustering")}
            tables[table.table_id] = {"layout": layout, "rows": [dict(row) for row in emulator.admin.list_rows(table)]}
    # A line for each row.
    text = json.dumps(tables, default=str).replace('"rows": [', '\n"rows": [\n').replace('}, {"', '},\n{"')
    format_1.BIGQUERY.write_text(text + "\n")


if __name__ == "__main__":
    assert FORMAT_VERSION == 1, "Put a checkout of ae26038 on PYTHONPATH."
    with TemporaryDirectory() as temporary:
        freeze_duckdb(Path(temporary, "duckdb"))
        freeze_bigquery(Path(temporary, "bigquery"))
