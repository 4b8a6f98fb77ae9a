"""Imports point one way, and the runtime knows no table."""

import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import identity_assets
from identity_assets.assets import MODELS
from identity_assets.assets.model import catalog_of
from identity_assets.settings import Settings

ROOT = Path(identity_assets.__file__).parent
SOURCES = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in ROOT.rglob("*.py")}


def imports(path):
    """The project's modules that it imports anywhere, lazily or for typing too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "identity_assets":
            module = node.module.removeprefix("identity_assets")
            for alias in node.names:
                candidates = (f"{module}.{alias.name}", f"{module}.{alias.name}.__init__", module, f"{module}.__init__")
                yield next(name[1:] for name in candidates if name[1:] in SOURCES)


def test_there_is_no_import_circle():
    order = list(TopologicalSorter({name: set(imports(path)) for name, path in SOURCES.items()}).static_order())
    assert order.index("runtime.step") < order.index("orchestration.assets")


def test_the_lower_layers_import_nothing_from_above():
    used = defaultdict(set)
    for name, path in SOURCES.items():
        used[name.partition(".")[0]] |= {module.partition(".")[0] for module in imports(path)}
    basics = {"days", "errors", "settings", "wording", "warehouse"}
    assert used["warehouse"] <= basics
    assert used["runtime"] <= basics | {"runtime"}


def test_the_runtime_names_no_table():
    tables = "|".join(catalog_of(MODELS, Settings.load()).nodes)
    named = {path.name: re.findall(rf"\b(?:{tables})\b", path.read_text()) for path in ROOT.glob("runtime/*.py")}
    assert "step.py" in named
    assert {name: found for name, found in named.items() if found} == {}
