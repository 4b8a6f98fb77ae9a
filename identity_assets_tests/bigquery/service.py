"""Where the BigQuery tests run: the emulator, or the real project named in BIGQUERY_TEST_PROJECT."""

import io
import os
import uuid
from contextlib import contextmanager, nullcontext
from pathlib import Path

import grpc
import pyarrow.parquet as pq
import pytest
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery
from google.cloud.bigquery_storage import BigQueryReadClient
from google.cloud.bigquery_storage_v1.services.big_query_read.transports import BigQueryReadGrpcTransport

from identity_assets_tests.bigquery.client import VettedClient
from identity_assets_tests.support.project import Project
from identity_assets_tests.support.servers import free_port, serving

EMULATOR_PYTHON = Path(__file__).parents[2] / ".venv-emulator/bin/python"


class Service:
    def __init__(self, project, grpc_port=None, **client_options):
        self.project = project
        self.grpc_port = grpc_port
        self.jobs = []  # The SQL and configuration of each query that the product sent.
        self.admin = bigquery.Client(project, **client_options)
        self.client_options = client_options
        self._datasets = []

    def client(self):
        return VettedClient(self.jobs, project=self.project, **self.client_options)

    def storage_client(self, credentials=None):
        """The emulator's."""
        channel = grpc.insecure_channel(f"127.0.0.1:{self.grpc_port}", [("grpc.max_receive_message_length", -1)])
        return BigQueryReadClient(transport=BigQueryReadGrpcTransport(channel=channel))

    def new_project(self, folder):
        return BigQueryProject(folder, self)

    def new_dataset(self, location="EU"):
        dataset = bigquery.Dataset(f"{self.project}.identity_test_{uuid.uuid4().hex}")
        dataset.location = location
        self._datasets.append(self.admin.create_dataset(dataset))
        return f"bigquery://{self.project}/{dataset.dataset_id}"

    def table_id(self, place, name):
        return f"{self.project}.{place.rpartition('/')[2]}.{name}"

    def write_table(self, place, name, table):
        file = io.BytesIO()
        pq.write_table(table, file)
        config = bigquery.LoadJobConfig(source_format="PARQUET")
        config.parquet_options = bigquery.ParquetOptions.from_api_repr({"enableListInference": True})
        self.admin.delete_table(self.table_id(place, name), not_found_ok=True)
        self.admin.load_table_from_file(file, self.table_id(place, name), rewind=True, job_config=config).result()
        # Until a loaded table has metadata of its own, the emulator says that it was modified just now.
        loaded = bigquery.Table(self.table_id(place, name))
        loaded.description = "Test data"
        self.admin.update_table(loaded, ["description"])

    def clean_up(self):
        self.jobs.clear()
        while self._datasets:
            self.admin.delete_dataset(self._datasets.pop(), delete_contents=True)


class BigQueryProject(Project):
    """Source and warehouse in BigQuery."""

    is_slow = True

    def __init__(self, folder, service):
        super().__init__(folder)
        self.service = service
        self.source = service.new_dataset()
        self.warehouse = service.new_dataset()

    def write_shard(self, name, table):
        self.service.write_table(self.source, name, table)

    def remove_shard(self, name):
        self.service.admin.delete_table(self.service.table_id(self.source, name))

    def tamper(self, table, statement):
        self.service.admin.query(statement.format(table=f"`{self.service.table_id(self.warehouse, table)}`")).result()


@contextmanager
def start(folder):
    with pytest.MonkeyPatch.context() as patch:
        real_project = os.environ.get("BIGQUERY_TEST_PROJECT")
        with nullcontext(Service(real_project)) if real_project else _emulator(folder, patch) as service:
            patch.setattr("identity_assets.warehouse.bigquery_api.Client", lambda *_: service.client())
            yield service


@contextmanager
def _emulator(folder, patch):
    port, grpc_port = free_port(), free_port()
    address = {"api_endpoint": f"http://127.0.0.1:{port}"}
    service = Service("test-project", grpc_port, credentials=AnonymousCredentials(), client_options=address)
    patch.setenv("NO_GCE_CHECK", "true")
    patch.setattr("google.auth.default", lambda *_, **__: pytest.fail("A client looked for default credentials"))
    patch.setattr("identity_assets.warehouse.bigquery_api.BigQueryReadClient", service.storage_client)
    command = [EMULATOR_PYTHON, "-P", Path(__file__).with_name("emulator_main.py"), "--data-dir", folder]
    with serving([*command, "--port", str(port), "--grpc-port", str(grpc_port)], port, folder / "emulator.log"):
        yield service
