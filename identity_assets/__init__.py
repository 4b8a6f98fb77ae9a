"""GA4 identity resolution as a Dagster asset graph.

The names of `identity_assets.api` can be imported from here. They load when first used, so that `--help` stays quick.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from identity_assets.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # `from identity_assets import runs` asks here first, and must then go on to import the module.
        if name.startswith("_") or find_spec(f"{__name__}.{name}"):
            raise AttributeError(name)
        return getattr(import_module("identity_assets.api"), name)
