"""The user's own channels: a CSV of `source`, `medium`, `campaign` and `channel`."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import duckdb

from identity_assets.errors import SettingError
from identity_assets.export.export_file import version
from identity_assets.export.readers import cursor
from identity_assets.supplied.small_table import read_table

_MATCHED = ("source", "medium", "campaign")


class Rule(NamedTuple):
    patterns: dict[str, str]  # By column, ready for REGEXP_CONTAINS. An empty cell has none.
    channel: str


def channel_rules(path: Path | None) -> list[Rule]:
    if path is None:
        return []
    if not path.is_file():
        raise SettingError(f"IDENTITY_CHANNEL_RULES: there is no file {path}.")
    return _read(path.absolute(), version(path))


def rules_version(path: Path | None) -> str | None:
    return version(path) if path and path.is_file() else None


@lru_cache(maxsize=1)
def _read(path: Path, version: str) -> list[Rule]:
    table = read_table(path, "channel", *_MATCHED)
    if missing := [name for name in (*_MATCHED, "channel") if name not in table.column_names]:
        raise SettingError(
            f"IDENTITY_CHANNEL_RULES: {path} lacks {', '.join(missing)}. "
            "Its first line must be source,medium,campaign,channel."
        )
    rows = [{name: (row[name] or "").strip() for name in (*_MATCHED, "channel")} for row in table.to_pylist()]
    filled = [row for row in rows if any(row.values())]
    return [_rule(row, f"IDENTITY_CHANNEL_RULES: {path}, rule {n}") for n, row in enumerate(filled, 1)]


def _rule(row: dict[str, str], where: str) -> Rule:
    if not row["channel"]:
        raise SettingError(f"{where} names no channel.")
    patterns = {name: f"(?is)^(?:{row[name]})$" for name in _MATCHED if row[name]}
    with cursor() as connection:
        for name, pattern in patterns.items():
            try:
                # DuckDB and BigQuery share RE2, which is stricter than Python. Brackets must also pair up alone.
                connection.execute("SELECT regexp_matches('', ?), regexp_matches('', ?)", [row[name], pattern])
            except duckdb.Error as error:
                reason = str(error).partition("Error: ")[2]
                raise SettingError(f"{where}: {name} '{row[name]}' is not a regular expression ({reason}).") from None
    return Rule(patterns, " ".join(row["channel"].split()))
