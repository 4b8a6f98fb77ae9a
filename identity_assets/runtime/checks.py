"""What a check is."""

from collections.abc import Callable
from dataclasses import dataclass

from identity_assets.runtime.context import Context, Template
from identity_assets.warehouse.engine import Row


@dataclass(frozen=True)
class Finding:
    passed: bool
    message: str = ""


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    judge: Callable[[Context, list[Row]], Finding]
    # Gives the few rows to judge. It reads `{{ rows }}`: those about to be published, or else the whole table.
    select: Template | None = None
    blocking: bool = True
    needs_table: bool = True  # Otherwise it can say why a table could not be built. `{{ is_built }}` tells which.
