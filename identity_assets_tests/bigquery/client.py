"""Google's real client, with every statement vetted before it is sent."""

import re
import threading

import pyarrow as pa
import sqlglot
from google.api_core.exceptions import NotFound
from google.cloud import bigquery
from sqlglot import exp

from identity_assets_tests.bigquery import zeta
from identity_assets_tests.bigquery.bounds import unbounded

_ARROW_TYPES = {
    "STRING": pa.string(),
    "INTEGER": pa.int64(),
    "FLOAT": pa.float64(),
    "BOOLEAN": pa.bool_(),
    "DATE": pa.date32(),
    "TIMESTAMP": pa.timestamp("us", "UTC"),
}
_TABLES = pa.schema({"table_id": pa.string(), "row_count": pa.int64(), "last_modified_time": pa.int64()})
_ANALYZER = threading.Lock()


def _arrow_type(field):
    one = pa.struct({f.name: _arrow_type(f) for f in field.fields}) if field.fields else _ARROW_TYPES[field.field_type]
    return pa.list_(one) if field.mode == "REPEATED" else one


def arrow_schema(table):
    return pa.schema({field.name: _arrow_type(field) for field in table.schema})


def statements(script):
    # A line break in a literal is escaped, so this splits only between statements.
    return script.split(";\n")


def table_names(statement):
    """Each mention of a table, in order."""
    return re.findall(r"`([\w-]+\.\w+\.[\w*]+)`", statement)


def tables_needed(statement):
    """The tables that must exist already."""
    return set(table_names(statement)[statement.startswith("CREATE") :])


def sorts_nulls_in_an_aggregate(statement):
    """Against their default place. ZetaSQL and the emulator allow that, but BigQuery does not."""
    return any(
        bool(key.args.get("desc")) == key.args["nulls_first"]
        and isinstance(key.find_ancestor(exp.AggFunc, exp.Select), exp.AggFunc)
        for key in sqlglot.parse_one(statement, read="bigquery").find_all(exp.Ordered)
    )


class VettedClient(bigquery.Client):
    def __init__(self, jobs, **options):
        super().__init__(**options)
        self._jobs = jobs
        self._schemas = {}

    def query(self, query, job_config=None, **options):
        for statement in statements(query):
            self._vet(statement)
        self._jobs.append((query, job_config))
        return super().query(query, job_config, **options)

    def _vet(self, statement):
        if re.search(r"raw_ga4_events`|stitched_events`|\*`", statement):
            assert not unbounded(statement), f"No constant date bounds in:\n{statement}"
        if "NULLS" in statement:
            assert not sorts_nulls_in_an_aggregate(statement), f"BigQuery refuses this NULLS order:\n{statement}"
        schemas = {name: schema for name in tables_needed(statement) if (schema := self._schema(name))}
        with _ANALYZER:
            try:
                zeta.analyze(statement, schemas)
            except Exception as error:
                raise AssertionError(f"ZetaSQL rejects this: {error}\n{statement}") from None
        if statement.startswith(("ALTER", "CREATE", "DROP")):
            self._schemas.pop(table_names(statement)[0], None)

    def _schema(self, name):
        if name.endswith(".__TABLES__"):
            return _TABLES
        if name not in self._schemas:
            try:
                self._schemas[name] = arrow_schema(self.get_table(name))
            except NotFound:
                return None
        return self._schemas[name]
