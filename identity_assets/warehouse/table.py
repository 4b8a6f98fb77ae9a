"""A table's one declaration, which gives its DDL, its schema in the UI and its docs."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum


class Type(StrEnum):
    STRING = "STRING"
    STRINGS = "ARRAY<STRING>"
    INT = "INT64"
    FLOAT = "FLOAT64"
    BOOL = "BOOL"
    DATE = "DATE"
    TIMESTAMP = "TIMESTAMP"


@dataclass(frozen=True)
class Struct:
    fields: tuple["Column", ...]

    def __str__(self) -> str:
        return "STRUCT<" + ", ".join(f"{field.name} {field.type}" for field in self.fields) + ">"


@dataclass(frozen=True)
class Array:
    element: Struct

    def __str__(self) -> str:
        return f"ARRAY<{self.element}>"


# `str` gives each in GoogleSQL.
AnyType = Type | Struct | Array


@dataclass(frozen=True)
class Column:
    name: str
    type: AnyType
    description: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    columns: Sequence[Column]
    partition_by: str | None = None
    cluster_by: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def column_list(self) -> str:
        return ", ".join(f"`{name}`" for name in self.names)

    @property
    def column_definitions(self) -> str:
        return ", ".join(f"`{column.name}` {column.type}" for column in self.columns)

    @property
    def nothing(self) -> str:
        """A relation with this table's columns and no rows."""
        columns = ", ".join(f"CAST(NULL AS {c.type}) AS `{c.name}`" for c in self.columns)
        return f"(SELECT {columns} LIMIT 0)"

    def pick(self, *names: str) -> list[Column]:
        """The named columns, for another table that carries them on."""
        by_name = {column.name: column for column in self.columns}
        return [by_name[name] for name in names]

    def typed(self, select: str) -> str:
        """The query's columns, matched by name, in this table's order and types."""
        columns = ", ".join(f"CAST(`{c.name}` AS {c.type}) AS `{c.name}`" for c in self.columns)
        return f"SELECT {columns} FROM (\n{select}\n)"
