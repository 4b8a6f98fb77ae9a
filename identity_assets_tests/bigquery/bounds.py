"""The rule that keeps bills small: no statement touches an event table without constant date bounds."""

import sqlglot
from sqlglot import exp

EVENT_TABLES = ("raw_ga4_events", "stitched_events")


def unbounded(sql):
    """The names of the tables that the statement reads or writes without them."""
    tables = sqlglot.parse_one(sql, read="bigquery").find_all(exp.Table)
    return [t.name for t in tables if "*" in t.name or (t.name in EVENT_TABLES and not _is_bounded(t))]


def _is_bounded(table):
    user = table.find_ancestor(exp.Select, exp.Delete, exp.Update, exp.Insert, exp.Create, exp.Alter)
    if isinstance(user, exp.Create | exp.Alter):
        return True
    if isinstance(user, exp.Insert):
        return any(map(_has_bounds, user.expression.find_all(exp.Select)))
    return _has_bounds(user)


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
