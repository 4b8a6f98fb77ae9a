import subprocess
import sys

import pytest
from dagster_gcp import BigQueryResource
from google.api_core.exceptions import BadRequest, Forbidden
from google.auth.exceptions import DefaultCredentialsError

from identity_assets_tests.bigquery.client import VettedClient
from identity_assets_tests.support.events import Event
from identity_assets_tests.support.project import CORE

pytestmark = pytest.mark.bigquery

REAL_GET_CLIENT = BigQueryResource.get_client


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
    def get_client(_):
        raise DefaultCredentialsError("Your default credentials were not found.")

    monkeypatch.setattr(BigQueryResource, "get_client", get_client)
    status, message = refusal(remote)
    assert status == 2
    assert "gcloud auth application-default login" in message


def test_a_key_that_is_not_base64(remote, monkeypatch):
    monkeypatch.setattr(BigQueryResource, "get_client", REAL_GET_CLIENT)
    remote.configure(gcp_credentials="{secret}")
    status, message = refusal(remote)
    assert status == 2
    assert "IDENTITY_GCP_CREDENTIALS must be a JSON key in base64" in message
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
    assert done.stdout.split() == [b"7", b"False"], done.stderr
