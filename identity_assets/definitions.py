"""The code location that `workspace.yaml` names."""

from identity_assets.graph import build_definitions
from identity_assets.settings import Settings

defs = build_definitions(Settings.load())
