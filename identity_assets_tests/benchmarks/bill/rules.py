"""Google's on-demand billing rules, for one statement."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from identity_assets_tests.benchmarks.bill.pruning import matching
from identity_assets_tests.benchmarks.bill.reads import Walk, column_numbers
from identity_assets_tests.benchmarks.bill.tree import resolve

MINIMUM = 10 * 2**20
_NOT_MATCHED_BY_SOURCE = 1


@dataclass
class Bill:
    read: Counter = field(default_factory=Counter)  # Bytes, by table.
    rewritten: float = 0
    doubtful: float = 0  # Whole partitions deleted from a clustered table, which may not be free.
    cells: dict = field(default_factory=dict)  # The bytes of each table, column and day that it reads.

    @property
    def total(self):
        return self.read.total() + self.rewritten


def bill(sql, catalog):
    """`catalog` gives the `Stored` of a name, as it is just before the statement."""
    if re.search(r"INFORMATION_SCHEMA|__TABLES__", sql):
        return Bill(Counter(metadata=MINIMUM))
    statement, walk = resolve(sql, catalog), Walk(catalog)
    match statement["kind"]:
        case "DeleteStmt" | "UpdateStmt" | "MergeStmt":
            return _change(statement, walk, catalog)
        case "QueryStmt" | "CreateTableAsSelectStmt" | "InsertStmt" if "query" in statement:
            walk.query(statement)
        case "InsertStmt" | "AssertStmt":
            walk.uses([statement.get("row_list"), statement.get("expression")])
    return _reading(walk.reads, catalog)


def _reading(reads, catalog):
    charged = Bill()
    passes = defaultdict(lambda: defaultdict(set))
    for number, read in enumerate(reads):
        # References to an unclustered table share one pass over it.
        columns_by_day = passes[read.table, number if catalog(read.table).is_clustered else None]
        for day in read.days:
            columns_by_day[day] |= read.columns
    for (name, _), columns_by_day in passes.items():
        table = catalog(name)
        for day, columns in columns_by_day.items():
            charged.read[name] += table.bytes(day, columns)
            charged.cells |= {(name, column, day): table.bytes(day, [column]) for column in columns}
    charged.read = Counter({name: max(size, MINIMUM) for name, size in charged.read.items()})
    return charged


def _change(statement, walk, catalog):
    """At full size, every partition that the condition leaves has a row to change."""
    target = statement["table_scan"]
    table = catalog(target["table"]["name"])
    condition = statement.get("where_expr") or statement["merge_expr"]
    # A MERGE that acts on the rows that do not match reaches every partition.
    if any(clause["match_type"] == _NOT_MATCHED_BY_SOURCE for clause in statement.get("when_clause_list", [])):
        condition = {"kind": "Unknown", "of": condition}
    partition = column_numbers(target, table).get(table.partition_by)
    changed, whole = matching(condition, partition, set(table.sizes))
    size = sum(table.bytes(day, table.schema.names) for day in changed)
    if statement["kind"] == "DeleteStmt" and partition and changed == whole:
        return Bill(doubtful=size if table.is_clustered else 0)

    used, filters = walk.condition(condition)
    for clause in [statement, *statement.get("when_clause_list", [])]:
        values = [item["set_value"] for item in clause.get("update_item_list", [])]
        used |= walk.uses([values, clause.get("match_expr"), clause.get("insert_row")])
    walk.scan(target, used, filters)
    if "from_scan" in statement:
        walk.scan(statement["from_scan"], used, filters)
    charged = _reading(walk.reads, catalog)
    charged.rewritten = size if charged.read or not size else max(size, MINIMUM)
    return charged
