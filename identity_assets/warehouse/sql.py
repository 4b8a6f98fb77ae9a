"""Small pieces of GoogleSQL. Every value enters a query through `literal`."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import lru_cache

from sqlglot import exp, tokenize

Value = str | int | bool | date | None


def literal(value: Value) -> str:
    if isinstance(value, date):
        return f"DATE '{value}'"
    return exp.convert(value).sql("bigquery")


def one_of(expression: str, values: Iterable[Value]) -> str:
    listed = ", ".join(map(literal, values))
    return f"{expression} IN ({listed})" if listed else "FALSE"


def on_days(days: Iterable[date], column: str = "event_date") -> str:
    """A filter made of constants, the only kind by which BigQuery is sure to prune."""
    ordered = sorted(set(days))
    if not ordered:
        return "FALSE"
    bounds = f"{column} BETWEEN {literal(ordered[0])} AND {literal(ordered[-1])}"
    if (ordered[-1] - ordered[0]).days < len(ordered):
        return bounds
    return f"{bounds} AND {one_of(column, map(str, ordered))}"


def union(relations: Sequence[str]) -> str:
    return "(" + " UNION ALL ".join(f"SELECT * FROM {relation}" for relation in relations) + ")"


@lru_cache
def without_comments(sql: str) -> str:
    """The query's tokens as written, which neither comments nor layout change."""
    return " ".join(sql[token.start : token.end + 1] for token in tokenize(sql, "bigquery"))
