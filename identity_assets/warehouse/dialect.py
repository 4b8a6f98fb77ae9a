"""GoogleSQL to DuckDB: sqlglot, plus rewrites where its answer is wrong or slow."""

from functools import lru_cache

import sqlglot
from sqlglot import exp


@lru_cache(maxsize=2048)
def to_duckdb(sql: str) -> str:
    tree = sqlglot.parse_one(sql, read="bigquery")
    # Innermost first, so that a rewrite moves parts that are already rewritten.
    kinds = exp.Subquery, exp.Bracket, exp.CountIf, exp.IntDiv, exp.UnixToTime, exp.SafeConvertBytesToString, exp.Where
    for node in reversed(list(tree.find_all(*kinds))):
        rewritten = _rewrite(node)
        if rewritten:
            node.replace(rewritten)
    return tree.sql("duckdb", copy=False, unsupported_level=sqlglot.ErrorLevel.RAISE)


def _rewrite(node: exp.Expr) -> exp.Expr | None:
    match node:
        case exp.CountIf():  # count_if() is NULL where COUNTIF is 0.
            return exp.Count(this=exp.case().when(node.this, "1", copy=False))
        case exp.IntDiv():  # Some releases write DIV(a - b, c) as a - b // c.
            return _call("divide", node.this, node.expression)
        case exp.UnixToTime() if node.args.get("scale") == exp.UnixToTime.MICROS:  # Keep the zone.
            return _call("make_timestamptz", node.this)
        case exp.SafeConvertBytesToString():
            return _call("try", _call("decode", node.this))
        case exp.Bracket(this=exp.ArrayAgg(this=exp.Limit(this=exp.Order() as ordered))):
            # ARRAY_AGG(x ORDER BY y LIMIT 1)[OFFSET(0)]: DuckDB has no LIMIT in an aggregate.
            return _call("first", ordered) if node.expressions[0].name == "0" else None
        case exp.Subquery(this=exp.Select() as select):
            return _lookup(select) or _concatenation(select)
        case exp.Where(parent=exp.Select(comments=[" few rows "]) as select) if node.find(exp.Select):
            # SELECT /* few rows */ * FROM table WHERE key IN (...) would decompress every row, and then keep a few.
            return exp.Where(this=exp.column("rowid").isin(query=select.select("rowid", append=False)))
    return None


def _lookup(select: exp.Select) -> exp.Expr | None:
    """Index into an array of key-value pairs, where a correlated subquery would become a join.

    Matches (SELECT p.value FROM UNNEST(pairs) AS p WITH OFFSET AS n WHERE p.key = 'k' ORDER BY n LIMIT 1).
    """
    match select.args:
        case {
            "expressions": [exp.Column(name="value")],
            "from_": exp.From(
                this=exp.Unnest(expressions=[exp.Column() as pairs], args={"offset": exp.Identifier() as n})
            ),
            "where": exp.Where(this=exp.EQ(this=exp.Column(name="key"), expression=exp.Literal() as key)),
            "order": exp.Order(expressions=[order]),
            "limit": exp.Limit(expression=exp.Literal(name="1")),
        } if order.this.name == n.name and not order.args.get("desc"):
            sought = f"{_keys_of(pairs, select)}, {key.sql('duckdb')}"
            # Most keys are absent, and finding that out is much quicker than indexing by NULL.
            value = f"{pairs.sql('duckdb')}[list_position({sought})].value"
            return exp.Var(this=f"CASE WHEN list_contains({sought}) THEN {value} END")
    return None


def _keys_of(pairs: exp.Column, lookup: exp.Select) -> str:
    """The array's keys: if it can be, a column that all lookups share, added to the relation that they read."""
    keys, query = f"list_transform({pairs.sql('duckdb')}, lambda p: p.key)", lookup.parent_select
    if not query or query.args.get("joins") or not (source := query.args.get("from_")):
        return keys
    column = f"_keys_of_{pairs.name}"
    if column not in source.meta:
        source.meta[column] = True
        widened = exp.Select(expressions=[exp.Star(), exp.Var(this=f"{keys} AS {column}")]).from_(source.this)
        source.set("this", widened.subquery(source.this.alias_or_name or None, copy=False))
    return column


def _concatenation(select: exp.Select) -> exp.Expr | None:
    """Map an array and join the results, for the same reason.

    Matches (SELECT STRING_AGG(f(x), '' ORDER BY n) FROM UNNEST(array) AS x WITH OFFSET AS n).
    """
    match select.args:
        case {
            "expressions": [exp.GroupConcat(this=exp.Order(this=value, expressions=[order])) as joined],
            "from_": exp.From(this=exp.Unnest(expressions=[array], args={"offset": exp.Identifier() as n}) as unnest),
        } if order.this.name == n.name and not order.args.get("desc") and not select.args.get("where"):
            mapped = (
                f"list_transform({array.sql('duckdb')}, lambda {unnest.alias_column_names[0]}: {value.sql('duckdb')})"
            )
            return _call(
                "list_aggregate", exp.Var(this=mapped), exp.Literal.string("string_agg"), joined.args["separator"]
            )
    return None


def _call(function: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=function, expressions=list(arguments))
