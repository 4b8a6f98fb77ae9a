import json
import os
from base64 import b64encode
from contextlib import nullcontext

import dagster as dg
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from dagster_gcp import BigQueryResource

from identity_assets.graph import build_definitions
from identity_assets_tests.support.project import CORE

pytestmark = pytest.mark.bigquery


def new_key(account):
    private = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    key = {"client_email": account, "token_uri": "http://127.0.0.1/unused", "private_key": private.decode()}
    return b64encode(json.dumps(key).encode()).decode()


def test_a_key_reaches_its_own_client_and_never_the_environment(service, tmp_path, monkeypatch):
    project, seen = service.new_project(tmp_path / "remote"), []
    project.configure(gcp_credentials=new_key("ours"))

    def client(payer, credentials):
        seen.append((payer, credentials.service_account_email))
        return service.client()

    class OwnWay(BigQueryResource):
        def get_client(self):
            seen.append("own way")
            return nullcontext(service.client())

    monkeypatch.setattr("identity_assets.warehouse.bigquery_api.Client", client)
    monkeypatch.setenv("HOST_KEY", new_key("theirs"))
    before = dict(os.environ)
    for resource in (None, BigQueryResource(project="payer", gcp_credentials=dg.EnvVar("HOST_KEY")), OwnWay()):
        made = build_definitions(project.settings, CORE, bigquery=resource)
        with dg.build_resources(made.resources) as built, built.warehouse.warehouse(print) as warehouse:
            assert warehouse.engine.columns("sessions") == []
            assert os.environ == before
    assert seen == [(service.project, "ours"), ("payer", "theirs"), "own way"]
