"""The figures of metered runs, their budgets, and the itemised bill."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from tabulate import tabulate

CORE = {None, "raw_ga4_events", "identity_mapping", "stitched_events"}
STATEMENTS_PER_ASSET = 10
# Gigabytes: daily core, daily whole graph, first build.
BUDGETS = {"table": (130, 200, 850), "view": (8, 75, 600)}
# Of a first build. Each batch of days must read the identity tables, so this cannot be nothing.
SHARE_READ_AGAIN = 0.02


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    budget: float
    unit: str = " GB"
    remark: str = ""

    @property
    def is_over(self):
        return self.value > self.budget


def gigabytes(statements):
    return sum(statement.bill.total for statement in statements) / 1e9


def read_again(statements):
    """The gigabytes that one statement, sent for batch after batch of days, reads more than once.

    There are more batches and more history as days are added, so this part grows with their square.
    """
    seen, again = defaultdict(set), 0
    for statement in statements:
        shape = re.sub(r"`[^`]*`|'\d{4}-\d\d-\d\d[^']*'(, )?", "", statement.sql)
        cells = seen[statement.asset, shape]
        again += sum(size for cell, size in statement.bill.cells.items() if cell in cells)
        cells.update(statement.bill.cells)
    return again / 1e9


def figures(mode, first_build, daily):
    def cost(name, statements, budget):
        worst = gigabytes(statements) + sum(statement.bill.doubtful for statement in statements) / 1e9
        return Figure(name, gigabytes(statements), budget, remark=f"{worst:,.1f} GB if clustered days cost to delete")

    core, whole, first = BUDGETS[mode]
    assets = {statement.asset for statement in daily} - {None}
    brackets = sum(statement.is_bracket for statement in daily)
    return [
        cost("Daily run, three core tables", [statement for statement in daily if statement.asset in CORE], core),
        cost("Daily run, whole graph", daily, whole),
        cost("First build, whole graph", first_build, first),
        Figure("Of that, quadratic in days", read_again(first_build), SHARE_READ_AGAIN * gigabytes(first_build)),
        Figure(
            f"Statements in a daily run of {len(assets)} assets",
            len(daily) - brackets,
            STATEMENTS_PER_ASSET * len(assets),
            unit="",
            remark=f"{len(daily)} with BEGIN and COMMIT",
        ),
    ]


def summary(title, measured):
    def amount(number, unit):
        return f"{number:,.{1 if unit else 0}f}{unit}"

    rows = [
        (f.name, amount(f.value, f.unit), amount(f.budget, f.unit), "OVER" if f.is_over else "", f.remark)
        for f in measured
    ]
    return tabulate(rows, [title, "Metered", "Budget", "", ""], colalign=["left", "right", "right"])


def itemised(title, statements, unscaled, *, with_sql):
    """A line for each statement, then one for each asset. Tables with generated names are numbered."""
    names = {}

    def short(table):
        name = table.rpartition(".")[2]
        if re.search(r"[0-9a-f]{16}", name):
            return names.setdefault(name, f"#{len(names) + 1}")
        return re.sub(r"^events_\d{8}", "export", name)

    lines = [f"{title}\n{'GB':>8}  {'Asset':20} Statement, and the gigabytes of each part (* not scaled)"]
    by_asset = defaultdict(list)
    for statement in (statement for statement in statements if not statement.is_bracket):
        by_asset[statement.asset or "-"].append(statement)
        action, parts = f"{statement.verb} {short(statement.target or '')}".strip(), Counter()
        for table, size in statement.bill.read.items():
            parts[short(table) + "*" * (table in unscaled)] += size
        parts += Counter({"rewritten": statement.bill.rewritten, "(perhaps charged)": statement.bill.doubtful})
        details = ", ".join(f"{name} {size / 1e9:.2f}" for name, size in parts.most_common())
        lines.append(f"{gigabytes([statement]):8.2f}  {statement.asset or '-':20} {action:30} {details}".rstrip())
        if with_sql:
            sql = re.sub(r"`([^`]*\.[^`]*)`", lambda match: short(match[1]), statement.sql)
            lines += [f"{'':12}{line}" for line in sql.splitlines() if line.strip()]
    lines.append("")
    lines += [f"{gigabytes(own):8.2f}  {asset:20} {len(own)} statements" for asset, own in by_asset.items()]
    return "\n".join(lines)
