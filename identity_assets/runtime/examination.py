"""Running a table's checks and counting its figures, in one round trip."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from identity_assets.runtime.catalog import Node
from identity_assets.runtime.checks import Check, Finding
from identity_assets.runtime.context import Context, Template
from identity_assets.runtime.kinds import ByKey
from identity_assets.warehouse.engine import Row
from identity_assets.warehouse.sql import on_days

_ROW_COUNT = "SELECT COUNT(*) AS written FROM {{ rows }}"


@dataclass(frozen=True)
class Examination:
    findings: dict[Check, Finding]
    by_day: dict[date, Counter[str]]  # What the model's `figures` count.
    rows_written: int = 0  # For a table without figures.


def examine(node: Node, context: Context, checks: Sequence[Check]) -> Examination:
    """Of the rows that the context has staged, or else of the published table."""
    queries = [check.select for check in checks if check.select]
    if context.written:
        queries.append(node.figures or _ROW_COUNT)
    results = iter(context.engine.query_all([_sql(node, context, query) for query in queries]))
    findings = {check: check.judge(context, next(results) if check.select else []) for check in checks}
    counts = next(results, [])
    if node.figures:
        return Examination(findings, _by_day(counts))
    return Examination(findings, {}, sum(row["written"] for row in counts))


def published_figures(node: Node, context: Context) -> dict[date, Counter[str]]:
    """For the plan's days."""
    return _by_day(context.engine.query(_sql(node, context, node.figures))) if node.figures else {}


def _sql(node: Node, context: Context, template: Template) -> str:
    written = context.written
    days = written.days if written and written.days is not None else context.plan.days
    rows = context.engine.name(node.name)
    if written:
        rows = written.rows
    elif node.table.partition_by:
        rows = f"(SELECT * FROM {rows} WHERE {on_days(days, node.table.partition_by)})"
    scope = context.plan.among(node.kind.key) if isinstance(node.kind, ByKey) else "TRUE"
    return context.sql(
        template,
        table=node.name,
        rows=rows,
        days=days,
        scope=scope,
        is_staged=bool(written),
        is_built=context.state.has(node.name),
    )


def _by_day(rows: Iterable[Row]) -> dict[date, Counter[str]]:
    return {row.pop("event_date"): Counter(row) for row in rows}
