"""How a table tells its followers who changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from identity_assets.runtime.context import Template
from identity_assets.warehouse.table import Table


@dataclass(frozen=True)
class Watch:
    """Logs IDs from the rows that a write removes, adds or alters."""

    keys: Mapping[str, Sequence[str]]  # For each kind of key, the expressions that give its IDs.
    columns: Sequence[str] | None = None  # Those that count, if not all. BigQuery cannot compare arrays.

    def differences(self, table: Table, old: str, new: str) -> str:
        columns = ", ".join(f"`{name}`" for name in self.columns or table.names)
        both = f"SELECT {columns}, -1 AS _side FROM {old} UNION ALL SELECT {columns}, 1 FROM {new}"
        return f"SELECT {columns} FROM ({both}) GROUP BY {columns} HAVING SUM(_side) != 0"

    def ids(self, key: str, differences: str) -> str:
        ids = ", ".join(self.keys[key])
        return f"(SELECT _id AS id FROM {differences} AS _rows, UNNEST([{ids}]) AS _id WHERE _id IS NOT NULL)"


@dataclass(frozen=True)
class Lookup:
    """How a table turns one kind of key into another, for any table downstream of it."""

    source: str
    target: str
    select: Template  # Gives `id`s of the target kind for those in `{{ ids }}`.
