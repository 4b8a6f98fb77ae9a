"""A new table is filled by a copy job, which is free but outside the transaction."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from google.api_core.exceptions import Conflict

from identity_assets.errors import IdentityError, WriteConflictError
from identity_assets.runtime.context import Request
from identity_assets.warehouse.bigquery import BigQuery
from identity_assets.warehouse.bigquery_api import Api
from identity_assets_tests.bigquery.client import VettedClient
from identity_assets_tests.support.events import Event, day
from identity_assets_tests.support.faults import CrashError
from identity_assets_tests.support.project import CORE

pytestmark = pytest.mark.bigquery

RAW = CORE[:1]


@pytest.fixture
def remote(service, tmp_path):
    project = service.new_project(tmp_path / "remote")
    project.deliver(Event(1, "d1", 1, "A"), Event(2, "d2", 2, "B"))
    return project


def crash_after(patch, owner, method):
    real = getattr(owner, method)

    def crashing(*arguments, **options):
        real(*arguments, **options)
        raise CrashError

    patch.setattr(owner, method, crashing)


def test_the_rows_are_not_read_again_and_never_expire(remote, service):
    remote.build(models=RAW)

    table_id = service.table_id(remote.warehouse, "raw_ga4_events")
    assert remote.rows("raw_ga4_events", "user_pseudo_id") == ["d1", "d2"]
    assert not any(f"INSERT INTO `{table_id}`" in statement for statement, _ in service.jobs)
    assert service.admin.get_table(table_id).expires is None


def test_a_crash_at_each_stage_leaves_nothing_that_the_next_run_keeps(remote, monkeypatch):
    for stage in [(BigQuery, "create"), (BigQuery, "fill"), (BigQuery, "replace"), (Api, "copy"), (Api, "copy")]:
        with monkeypatch.context() as patch:
            crash_after(patch, *stage)
            with pytest.raises(CrashError):
                remote.build(models=RAW)
    remote.remove_shard("events_20260102")
    remote.build(models=RAW)
    # The mapping's step copies several tables, and stops after the first.
    with monkeypatch.context() as patch:
        crash_after(patch, Api, "copy")
        with pytest.raises(CrashError):
            remote.build(models=CORE[1:2])
    remote.build(models=CORE[1:2])

    assert remote.rows("raw_ga4_events", "user_pseudo_id") == ["d1"]
    assert remote.rows("_sign_ins", "user_id") == remote.rows("identity_mapping", "resolved_user_id") == ["A"]


def test_a_batch_that_is_sent_twice_is_stored_once(remote, monkeypatch):
    run = Api.run

    def repeating(api, sql, label):
        if sql.startswith("DELETE"):
            run(api, sql, label)
        return run(api, sql, label)

    monkeypatch.setattr(Api, "run", repeating)
    remote.build(models=RAW)
    assert remote.rows("raw_ga4_events", "user_pseudo_id") == ["d1", "d2"]


def test_a_slow_first_run_cannot_overwrite_a_quick_one(remote, monkeypatch):
    copy_table = VettedClient.copy_table

    def overtaken(*arguments, **options):
        monkeypatch.setattr(VettedClient, "copy_table", copy_table)
        remote.build(days=[2], models=RAW)
        return copy_table(*arguments, **options)

    with remote.open() as warehouse, warehouse.engine.transaction():
        slow = remote.step(warehouse, RAW[0])
        slow.prepare(Request([day(1)]))
        monkeypatch.setattr(VettedClient, "copy_table", overtaken)
        with pytest.raises(WriteConflictError):
            slow.publish()
    assert remote.rows("raw_ga4_events", "user_pseudo_id") == ["d2"]


def test_a_table_that_another_run_creates_in_the_same_moment(remote, monkeypatch):
    query, clashed = VettedClient.query, []

    def clashing(client, sql, *arguments, **options):
        job = query(client, sql, *arguments, **options)
        if sql.startswith("CREATE TABLE IF NOT EXISTS") and not clashed:
            clashed.append(job.result())
            raise Conflict("Already Exists: Table", errors=[{"reason": "duplicate"}])
        return job

    monkeypatch.setattr(VettedClient, "query", clashing)
    remote.build(models=RAW)
    assert clashed
    assert remote.rows("raw_ga4_events", "user_pseudo_id") == ["d1", "d2"]


def test_two_first_runs_at_once(remote):
    with ThreadPoolExecutor(2) as pool:
        results = pool.map(lambda n: remote.run(first=day(n), last=day(n), select="*identity_mapping"), [1, 2])
        assert [result.success for result in results] == [True, True]
    assert remote.rows("raw_ga4_events", "user_pseudo_id") == ["d1", "d2"]
    assert remote.rows("identity_mapping", "resolved_user_id") == ["A", "B"]


def test_events_whose_record_is_lost_are_never_taken_for_a_failed_first_run(remote):
    remote.build(models=RAW)
    remote.tamper("_warehouse", "DROP TABLE {table}")
    with pytest.raises(IdentityError, match="raw_ga4_events that identity-assets did not write"):
        remote.build(models=RAW)
    assert remote.rows("raw_ga4_events", "user_pseudo_id") == ["d1", "d2"]
