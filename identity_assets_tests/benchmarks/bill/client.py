"""Google's client, with every statement billed at full size just before it is sent."""

import re
import threading
from dataclasses import dataclass, field

import pyarrow as pa
from google.api_core.exceptions import NotFound
from google.cloud import bigquery

from identity_assets_tests.benchmarks.bill import rules, traffic
from identity_assets_tests.benchmarks.bill.stored import Stored, holds, sizes
from identity_assets_tests.bigquery.client import arrow_schema, statements, table_names


@dataclass(frozen=True)
class Statement:
    asset: str | None
    sql: str
    bill: rules.Bill = field(default_factory=rules.Bill)

    @property
    def verb(self):
        return re.search(r"^\W*([A-Z]+)", re.sub(r"--.*", "", self.sql))[1].replace("WITH", "SELECT")

    @property
    def target(self):
        return None if self.verb == "SELECT" else next(iter(table_names(self.sql)), None)

    @property
    def is_bracket(self):
        return self.verb in ("BEGIN", "COMMIT")


class MeteredClient(bigquery.Client):
    def __init__(self, service, scale):
        super().__init__(service.project, **service.client_options)
        self.sent = []
        self.tables = {}
        self.unscaled = set()
        self._scale = scale
        self._storage = service.storage_client()
        self._lock = threading.Lock()

    def query(self, query, job_config=None, **options):
        """A script runs a statement at a time, so that each is billed for the tables as the last one left them."""
        with self._lock:
            for sql in statements(query):
                statement = Statement(_asset(job_config), sql, rules.bill(sql, self._stored))
                self.sent.append(statement)
                if not statement.is_bracket:
                    job = super().query(sql, job_config, **options)
                    job.result()
                    self.tables.pop(statement.target, None)
        return job

    def query_and_wait(self, query, *, job_config=None, location=None, **_):
        return self.query(query, job_config, location=location).result()

    def load_table_from_file(self, file_obj, destination, job_config=None, **options):
        self.sent.append(Statement(_asset(job_config), f"LOAD `{destination}`"))
        self.tables.pop(str(destination), None)
        return super().load_table_from_file(file_obj, destination, job_config=job_config, **options)

    def copy_table(self, sources, destination, job_config=None, **options):
        self.sent.append(Statement(_asset(job_config), f"COPY `{destination}` FROM `{sources}`"))
        self.tables.pop(str(destination), None)
        return super().copy_table(sources, destination, job_config=job_config, **options)

    def _stored(self, name):
        if name not in self.tables:
            try:
                table = self.get_table(name)
            except NotFound:
                return None
            self.tables[name] = Stored(
                arrow_schema(table),
                lambda: self._measure(name, table),
                table.time_partitioning and table.time_partitioning.field,
                bool(table.clustering_fields),
                table.view_query,
            )
        return self.tables[name]

    def _measure(self, name, table):
        # The client's own `to_arrow` would wait a fifth of a second for each table.
        wanted = {"table": table.to_bqstorage(), "data_format": "ARROW"}
        session = self._storage.create_read_session(parent=f"projects/{self.project}", read_session=wanted)
        if not session.streams:
            return {}
        rows = pa.concat_tables(self._storage.read_rows(stream.name).to_arrow(session) for stream in session.streams)
        # A table of days, campaigns or shards does not grow with traffic. One that names people or orders does.
        grows = any(holds(column, traffic.ANY_ID) for column in rows.columns)
        if len(rows) and not grows:
            self.unscaled.add(name)
        return sizes(rows, self.tables[name].partition_by, self._scale if grows else 1)


def _asset(job_config):
    asset = job_config and job_config.labels.get("asset")
    return None if asset == "none" else asset
