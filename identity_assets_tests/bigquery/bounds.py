"""The rule that keeps bills small: no statement touches an event table without constant date bounds."""

import sqlglot
from sqlglot import exp

EVENT_TABLES = ("raw_ga4_events", "stitched_events")


def unbounded(sql):
    """The names of the tables that the statement reads or writes without them."""
    statement = sqlglot.parse_one(sql, read="bigquery")
    # These read nothing. The bounds of a view are up to whoever reads it.
    if isinstance(statement, exp.Drop | exp.TruncateTable | exp.Alter) or statement.args.get("kind") == "VIEW":
        return []
    tables = statement.find_all(exp.Table)
    return [t.name for t in tables if "*" in t.name or (t.name in EVENT_TABLES and not _is_bounded(t))]


def _is_bounded(table):
    user = table.find_ancestor(exp.Select, exp.Delete, exp.Update, exp.Insert, exp.Create)
    if isinstance(user, exp.Create):
        return True
    if isinstance(user, exp.Insert):
        return any(map(_has_bounds, user.expression.find_all(exp.Select)))
    return _has_bounds(user) or _is_bounded_from_outside(user)


def _is_bounded_from_outside(select):
    """BigQuery moves a filter into each branch of a UNION ALL, as for a table with pending writes."""
    is_plain = isinstance(select, exp.Select) and {k for k, v in select.args.items() if v} <= {
        "expressions",
        "from_",
        "where",
    }
    if not (is_plain and all(isinstance(column, exp.Column | exp.Star) for column in select.expressions)):
        return False
    reader = select.find_ancestor(exp.From, exp.Select)
    return isinstance(reader, exp.From) and (_has_bounds(reader.parent) or _is_bounded_from_outside(reader.parent))


def _has_bounds(statement):
    where = statement.args.get("where")
    terms = [] if not where else list(where.this.flatten()) if isinstance(where.this, exp.And) else [where.this]
    return any(term == exp.false() or _is_date_range(term) for term in terms)


def _is_date_range(term):
    return (
        isinstance(term, exp.Between)
        and isinstance(term.this, exp.Column)
        and term.this.name == "event_date"
        and all(isinstance(end, exp.Cast) and end.this.is_string for end in (term.args["low"], term.args["high"]))
    )
