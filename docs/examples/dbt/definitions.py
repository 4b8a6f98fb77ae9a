"""A dbt project that builds on the identity tables, in the same run."""

from pathlib import Path

import dagster as dg
from dagster_dbt import DbtCliResource, DbtProject, dbt_assets

from identity_assets import Settings, build_definitions

project = DbtProject(Path(__file__).parent)
project.prepare_if_dev()


@dbt_assets(manifest=project.manifest_path)
def dbt_models(context: dg.AssetExecutionContext, dbt: DbtCliResource):
    yield from dbt.cli(["build"], context=context).stream()


defs = dg.Definitions.merge(
    build_definitions(Settings.load(), name="shop", also_run=dg.AssetSelection.assets(dbt_models)),
    dg.Definitions([dbt_models], resources={"dbt": DbtCliResource(project)}),
)
