"""Google's real client, with every statement vetted before it is sent."""

import re
import threading

import pyarrow as pa
from google.api_core.exceptions import NotFound
from google.cloud import bigquery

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
_ANALYZER = threading.Lock()


def _arrow_type(field):
    one = pa.struct({f.name: _arrow_type(f) for f in field.fields}) if field.fields else _ARROW_TYPES[field.field_type]
    return pa.list_(one) if field.mode == "REPEATED" else one


class VettedClient(bigquery.Client):
    def __init__(self, jobs, **options):
        super().__init__(**options)
        self._jobs = jobs
        self._schemas = {}

    def query(self, query, job_config=None, **options):
        # A line break in a literal is escaped, so this splits only between statements.
        for statement in query.split(";\n"):
            self._vet(statement)
        self._jobs.append((query, job_config))
        return super().query(query, job_config, **options)

    def _vet(self, statement):
        names = set(re.findall(r"`([\w-]+\.\w+\.[\w*]+)`", statement))
        if re.search(r"raw_ga4_events`|stitched_events`|\*`", statement):
            assert not unbounded(statement), f"No constant date bounds in:\n{statement}"
        if created := re.match(r"CREATE [A-Z ]+`([^`]+)`", statement):
            names.remove(created[1])
        schemas = {name: schema for name in names if (schema := self._schema(name))}
        with _ANALYZER:
            try:
                zeta.analyze(statement, schemas)
            except Exception as error:
                raise AssertionError(f"ZetaSQL rejects this: {error}\n{statement}") from None
        if statement.startswith("ALTER"):
            self._schemas.clear()

    def _schema(self, name):
        if name not in self._schemas:
            try:
                self._schemas[name] = pa.schema({f.name: _arrow_type(f) for f in self.get_table(name).schema})
            except NotFound:
                return None
        return self._schemas[name]
