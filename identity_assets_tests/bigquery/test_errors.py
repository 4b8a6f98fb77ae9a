import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from unittest.mock import Mock

import grpc
import pytest
from google.api_core.exceptions import BadRequest, Forbidden, InternalServerError, ServiceUnavailable
from google.auth.exceptions import DefaultCredentialsError
from google.cloud.bigquery.table import RowIterator

from identity_assets.assets import MODELS
from identity_assets.warehouse.bigquery_errors import with_backoff
from identity_assets_tests.bigquery.client import VettedClient
from identity_assets_tests.support.events import Event
from identity_assets_tests.support.project import CORE

pytestmark = pytest.mark.bigquery


@pytest.fixture
def remote(service, tmp_path):
    project = service.new_project(tmp_path / "remote")
    project.deliver(Event(1, "d1"))
    return project


def fail_publishes(monkeypatch, errors):
    query = VettedClient.query

    def failing(client, sql, *arguments, **options):
        if sql.startswith("BEGIN") and errors:
            raise errors.pop()
        return query(client, sql, *arguments, **options)

    monkeypatch.setattr(VettedClient, "query", failing)


def refusal(project):
    result = project.cli("run", "--select", "raw_ga4_events")
    assert "Traceback" not in result.output
    return result.exit_code, result.stderr


def test_missing_credentials(remote, monkeypatch):
    def client(*_):
        raise DefaultCredentialsError("Your default credentials were not found.")

    monkeypatch.setattr("identity_assets.warehouse.bigquery_api.Client", client)
    status, message = refusal(remote)
    assert status == 2
    assert "gcloud auth application-default login" in message


def test_a_key_that_is_not_base64(remote):
    remote.configure(gcp_credentials="{secret}")
    status, message = refusal(remote)
    assert status == 2
    assert "IDENTITY_GCP_CREDENTIALS must be a service account's JSON key, in base64" in message
    assert "secret" not in message


@pytest.mark.parametrize("place", ["source", "warehouse"])
def test_a_missing_dataset(remote, service, place):
    setattr(remote, place, f"bigquery://{service.project}/not_there")
    status, message = refusal(remote)
    assert status == 2
    assert f"no dataset {service.project}.not_there" in message


def test_a_location_mismatch(remote, service):
    remote.warehouse = service.new_dataset("US")
    status, message = refusal(remote)
    assert status == 2
    assert "Point IDENTITY_WAREHOUSE at a dataset in EU" in message


@pytest.mark.parametrize(
    ("kind", "reason", "status", "advice"),
    [
        (Forbidden, "accessDenied", 2, "roles/bigquery.dataEditor"),
        (Forbidden, "billingNotEnabled", 2, "sandbox project"),
        (BadRequest, "bytesBilledLimitExceeded", 1, "raise IDENTITY_MAX_BYTES_BILLED"),
    ],
)
def test_refusals_by_the_service(remote, monkeypatch, kind, reason, status, advice):
    fail_publishes(monkeypatch, [kind("No", errors=[{"reason": reason, "message": "No"}])])
    found, message = refusal(remote)
    assert found == status
    assert advice in message


def test_rate_limits_and_cancelled_transactions_are_waited_out(remote, monkeypatch):
    errors = [
        Forbidden("Exceeded rate limits", errors=[{"reason": "rateLimitExceeded"}]),
        BadRequest("Transaction is aborted due to concurrent update against table t"),
    ]
    fail_publishes(monkeypatch, errors)
    remote.build(models=CORE[:1])
    assert errors == []
    assert remote.rows("raw_ga4_events", "user_pseudo_id") == ["d1"]


@pytest.mark.parametrize(
    ("reason", "attempts"), [("jobBackendError", 3), ("jobInternalError", 3), ("resourcesExceeded", 1)]
)
def test_a_job_that_google_lost_is_sent_again(reason, attempts):
    lost = InternalServerError("Failed", errors=[{"reason": reason}])
    send = Mock(side_effect=[lost, lost, "rows"])
    with suppress(InternalServerError):
        with_backoff(lambda: send()).retry_with(sleep=lambda _: None)()
    assert send.call_count == attempts


@pytest.mark.parametrize(
    ("code", "status", "advice"),
    [
        (grpc.StatusCode.PERMISSION_DENIED, 2, "roles/bigquery.readSessionUser"),
        (grpc.StatusCode.UNAUTHENTICATED, 2, "gcloud auth application-default login"),
        (grpc.StatusCode.RESOURCE_EXHAUSTED, 1, "BigQuery: The cause."),
    ],
)
def test_refusals_by_the_storage_api(remote, service, monkeypatch, code, status, advice):
    refuse = grpc.unary_unary_rpc_method_handler(lambda _, call: call.abort(code, "The cause."))
    api = "google.cloud.bigquery.storage.v1.BigQueryRead"
    server = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(api, {"CreateReadSession": refuse})]
    )
    monkeypatch.setattr(service, "grpc_port", server.add_insecure_port("127.0.0.1:0"))
    remote.warehouse = remote.folder / "warehouse.duckdb"
    server.start()
    try:
        found, message = refusal(remote)
    finally:
        server.stop(None)
    assert found == status
    assert advice in message


def test_a_download_that_breaks_off(remote, monkeypatch):
    download = RowIterator.to_arrow_iterable

    def breaking(*arguments, **options):
        yield from download(*arguments, **options)
        raise ServiceUnavailable("The stream was reset", errors=[grpc.RpcError()])

    monkeypatch.setattr(RowIterator, "to_arrow_iterable", breaking)
    remote.warehouse = remote.folder / "warehouse.duckdb"
    status, message = refusal(remote)
    assert status == 1
    assert "BigQuery: The stream was reset." in message
    assert "Stack Trace" not in message


def test_a_load_job_that_google_lost_is_sent_again(local, service, monkeypatch):
    load, errors = VettedClient.load_table_from_file, [InternalServerError("", errors=[{"reason": "backendError"}])]

    def failing(*arguments, **options):
        job = load(*arguments, **options)
        if errors:
            job.result()
            raise errors.pop()
        return job

    monkeypatch.setattr(VettedClient, "load_table_from_file", failing)
    local.warehouse = service.new_dataset()
    local.load(Event(1, "d1"), models=CORE[:1])
    assert (errors, local.rows("raw_ga4_events", "user_pseudo_id")) == ([], ["d1"])


def test_loading_the_definitions_needs_neither_the_network_nor_google_s_libraries(local):
    local.source, local.warehouse = "bigquery://p/analytics_1", "bigquery://p/identity"
    program = """
import sys
def forbid(event, _):
    assert event not in ("socket.connect", "socket.getaddrinfo"), event
sys.addaudithook(forbid)
from identity_assets.definitions import defs
print(len(defs.resolve_all_asset_specs()), "google.cloud.bigquery" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], env=local.process_environment, capture_output=True)
    # The export is an asset too.
    assert done.stdout.split() == [str(len(MODELS) + 1).encode(), b"False"], done.stderr
