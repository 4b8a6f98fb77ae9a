"""What one copy of the definitions calls its parts, so that it can share a code location."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import dagster as dg

from identity_assets.errors import SettingError


@dataclass(frozen=True)
class Names:
    prefix: str | None = None

    def __post_init__(self) -> None:
        if self.prefix is not None and not re.fullmatch(r"[A-Za-z]\w*", self.prefix, re.ASCII):
            raise SettingError(f"{self.prefix!r} cannot be a name: use a letter, then letters, digits or _")

    def key(self, table: str) -> dg.AssetKey:
        return dg.AssetKey([self.prefix, table] if self.prefix else table)

    def op(self, table: str) -> str:
        return "__".join(self.key(table).path)

    def tables_in_run(self, tables: Iterable[str], context: dg.AssetExecutionContext) -> list[str]:
        ops = context.run.step_keys_to_execute or [node.name for node in context.job_def.nodes]
        return [table for table in tables if self.op(table) in ops]

    def of(self, part: str) -> str:
        return f"{self.prefix}_{part}" if self.prefix else part

    @property
    def job(self) -> str:
        return self.of("refresh_identity")

    @property
    def resource(self) -> str:
        return self.of("warehouse")
