"""The code location that `workspace.yaml` names."""

import dagster as dg

from identity_assets.graph import build_definitions
from identity_assets.settings import Settings

# With the location to ourselves, runs from an asset's own page need not start a process for each table either.
defs = dg.Definitions.merge(build_definitions(Settings.load()), dg.Definitions(executor=dg.in_process_executor))
