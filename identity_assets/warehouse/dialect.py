"""GoogleSQL to DuckDB: sqlglot, plus rewrites where its answer is wrong or slow."""

from functools import lru_cache

import sqlglot
from sqlglot import exp


@lru_cache(maxsize=512)
def to_duckdb(sql: str) -> str:
    tree = sqlglot.parse_one(sql, read="bigquery")
    # Innermost first, so that a rewrite moves parts that are already rewritten.
    for node in reversed(list(tree.find_all(exp.Subquery, exp.Bracket, exp.CountIf, exp.UnixToTime))):
        rewritten = _rewrite(node)
        if rewritten:
            node.replace(rewritten)
    return tree.sql("duckdb", copy=False, unsupported_level=sqlglot.ErrorLevel.RAISE)


def _rewrite(node: exp.Expr) -> exp.Expr | None:
    match node:
        case exp.CountIf():  # count_if() is NULL where COUNTIF is 0.
            return exp.Count(this=exp.case().when(node.this, "1", copy=False))
        case exp.UnixToTime() if node.args.get("scale") == exp.UnixToTime.MICROS:  # Keep the zone.
            return _call("make_timestamptz", node.this)
        case exp.Bracket(this=exp.ArrayAgg(this=exp.Limit(this=exp.Order() as ordered))):
            # ARRAY_AGG(x ORDER BY y LIMIT 1)[OFFSET(0)]: DuckDB has no LIMIT in an aggregate.
            return _call("first", ordered) if node.expressions[0].name == "0" else None
        case exp.Subquery(this=exp.Select() as select):
            return _lookup(select)
    return None


def _lookup(select: exp.Select) -> exp.Expr | None:
    """Index into an array of key-value pairs, where a correlated subquery would become a join.

    Matches (SELECT p.value FROM UNNEST(pairs) AS p WITH OFFSET AS n WHERE p.key = 'k' ORDER BY n LIMIT 1).
    """
    match select.args:
        case {
            "expressions": [exp.Column(name="value")],
            "from_": exp.From(this=exp.Unnest(expressions=[pairs], args={"offset": exp.Identifier() as n})),
            "where": exp.Where(this=exp.EQ(this=exp.Column(name="key"), expression=exp.Literal() as key)),
            "order": exp.Order(expressions=[order]),
            "limit": exp.Limit(expression=exp.Literal(name="1")),
        } if order.this.name == n.name and not order.args.get("desc"):
            array = pairs.sql("duckdb")
            position = f"list_position(list_transform({array}, lambda p: p.key), {key.sql('duckdb')})"
            return exp.Var(this=f"{array}[{position}].value")
    return None


def _call(function: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=function, expressions=list(arguments))
