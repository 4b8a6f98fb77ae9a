import os

import pytest
from hypothesis import HealthCheck, settings

from identity_assets_tests.support.project import Project

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def isolate(monkeypatch, folder):
    """Keeps the developer's own settings, `.env` and Dagster instance out."""
    for name in list(os.environ):
        if name.startswith("IDENTITY_") or name == "DAGSTER_HOME":
            monkeypatch.delenv(name)
    monkeypatch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")
    monkeypatch.chdir(folder)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    isolate(monkeypatch, tmp_path)


@pytest.fixture(scope="module", autouse=True)
def isolated_module(tmp_path_factory):
    """For the fixtures that a module's tests share."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        isolate(monkeypatch, tmp_path_factory.mktemp("module"))
        yield


@pytest.fixture
def local(tmp_path):
    """A project on files and DuckDB."""
    return Project(tmp_path / "local")


@pytest.fixture(scope="session")
def bigquery_session(tmp_path_factory):
    # Imported here so that the other tests do not wait for Google's libraries.
    from identity_assets_tests.bigquery import service

    with service.start(tmp_path_factory.mktemp("emulator")) as started:
        yield started


@pytest.fixture
def service(bigquery_session):
    yield bigquery_session
    bigquery_session.clean_up()


@pytest.fixture(params=["duckdb", pytest.param("bigquery", marks=pytest.mark.bigquery)])
def new_project(request, tmp_path_factory):
    """Makes empty projects, on each engine in turn."""
    if request.param == "duckdb":
        return lambda: Project(tmp_path_factory.mktemp("project"))
    service = request.getfixturevalue("service")
    return lambda: service.new_project(tmp_path_factory.mktemp("project"))


@pytest.fixture
def project(new_project):
    """A project on each engine in turn."""
    return new_project()
