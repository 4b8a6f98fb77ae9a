"""The columns and partitions that a query reads, found by walking from its result down to its tables.

The walk carries what is `needed` (columns that something above uses) and `filters` (conditions from above that
still apply), as BigQuery does when it prunes.
"""

from dataclasses import dataclass, replace

from identity_assets_tests.benchmarks.bill.pruning import is_never_met, matching
from identity_assets_tests.benchmarks.bill.tree import resolve

_UNION_ALL = 0
_EXISTS = 2
_INNER, _LEFT, _RIGHT = range(3)


@dataclass(frozen=True)
class Read:
    """One reference to a table."""

    table: str
    columns: set
    days: set


@dataclass(frozen=True)
class Filter:
    condition: dict
    column: int  # As the condition knows it.
    here: int  # As the scan that the walk has reached knows it.


class Walk:
    def __init__(self, catalog):
        self.reads = []
        self._catalog = catalog
        self._with = {}

    def query(self, statement):
        self.scan(statement["query"], set(statement["query"]["column_list"]), [])

    def uses(self, part):
        """The columns that an expression uses. Its subqueries are walked on the way."""
        if isinstance(part, list):
            return set().union(*map(self.uses, part))
        if not isinstance(part, dict):
            return set()
        if part["kind"] == "ColumnRef":
            return {part["column"]}
        if subquery := part.get("subquery"):
            self.scan(subquery, set() if part["subquery_type"] == _EXISTS else set(subquery["column_list"]), [])
        return self.uses([value for name, value in part.items() if name != "subquery"])

    def condition(self, condition):
        """The columns that it uses, and a filter for each, since any may turn out to partition a table."""
        used = self.uses(condition)
        return used, [Filter(condition, column, column) for column in used]

    def scan(self, node, needed, filters):
        match node["kind"]:
            case "TableScan":
                self._table(node, needed, filters)
            case "WithScan":
                self._with |= {entry["with_query_name"]: entry["with_subquery"] for entry in node["with_entry_list"]}
                self.scan(node["query"], needed, filters)
            case "WithRefScan":
                body = self._with[node["with_query_name"]]
                self._renumbered(body, node["column_list"], body["column_list"], needed, filters)
            case "SetOperationScan":
                compared = set() if node["op_type"] == _UNION_ALL else set(node["column_list"])
                for item in node["input_item_list"]:
                    outer, inner = node["column_list"], item["output_column_list"]
                    self._renumbered(item["scan"], outer, inner, needed | compared, filters)
            case "FilterScan":
                if not is_never_met(node["filter_expr"]):
                    used, own = self.condition(node["filter_expr"])
                    self.scan(node["input_scan"], needed | used, filters + own)
            case "JoinScan":
                used, own = self.condition(node.get("join_expr"))
                for side, outer_join in (("left_scan", _RIGHT), ("right_scan", _LEFT)):
                    is_filtered = node["join_type"] in (_INNER, outer_join)
                    self.scan(node[side], needed | used, filters + own if is_filtered else filters)
            case "ProjectScan" | "AggregateScan":
                optional = node.get("expr_list", []) + node.get("aggregate_list", [])
                computed = node.get("group_by_list", []) + [each for each in optional if each["column"] in needed]
                aliases = {c["column"]: c["expr"]["column"] for c in computed if c["expr"]["kind"] == "ColumnRef"}
                self.scan(node["input_scan"], needed | self.uses(computed), _moved(filters, aliases))
            case "AnalyticScan":
                for window in node["function_group_list"]:
                    if computed := [each for each in window["analytic_function_list"] if each["column"] in needed]:
                        keys = self.uses(window.get("partition_by"))
                        needed = needed | keys | self.uses([computed, window.get("order_by")])
                        filters = [each for each in filters if each.here in keys]
                self.scan(node["input_scan"], needed, filters)
            case "ArrayScan" | "OrderByScan":
                used = self.uses([node.get(name) for name in ("array_expr_list", "join_expr", "order_by_item_list")])
                if "input_scan" in node:
                    self.scan(node["input_scan"], needed | used, filters)
            case "LimitOffsetScan":
                if node["limit"]["value"]["value"]["int64_value"]:
                    self.scan(node["input_scan"], needed, [])
            case "SingleRowScan":
                pass
            case kind:
                raise NotImplementedError(f"The meter has no rule for a {kind}")

    def _renumbered(self, node, outer, inner, needed, filters):
        numbers = dict(zip(outer, inner, strict=True))
        kept = [each for each in filters if each.here in numbers]
        self.scan(node, {numbers[column] for column in needed & numbers.keys()}, _moved(kept, numbers))

    def _table(self, node, needed, filters):
        name = node["table"]["name"]
        table = self._catalog(name)
        if table.view:
            body, inside = resolve(table.view, self._catalog), Walk(self._catalog)
            outputs = [output["column"] for output in body["output_column_list"]]
            inside._renumbered(body["query"], node["column_list"], outputs, needed, filters)
            self.reads += inside.reads
            return
        numbers = column_numbers(node, table)
        if columns := {column for column, number in numbers.items() if number in needed}:
            days = set(table.sizes)
            for each in filters:
                if each.here == numbers.get(table.partition_by):
                    days = matching(each.condition, each.column, days)[0]
            self.reads.append(Read(name, columns, days))


def column_numbers(table_scan, table):
    return dict(zip(table.schema.names, table_scan["column_list"], strict=True))


def _moved(filters, numbers):
    return [replace(each, here=numbers.get(each.here, each.here)) for each in filters]
