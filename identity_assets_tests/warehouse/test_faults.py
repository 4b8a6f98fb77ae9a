"""Whatever stops a run, each table is whole, and the next plain run ends equal to a rebuild."""

import os
import resource
import shutil
import subprocess
import sys
from itertools import count

import duckdb
import pytest

from identity_assets.assets import MODELS
from identity_assets.errors import IdentityError
from identity_assets.warehouse.duckdb import DuckDB
from identity_assets_tests.support.events import Event, day
from identity_assets_tests.support.faults import CrashError, crash_after_write
from identity_assets_tests.support.project import CORE, Project

RUN = [sys.executable, "-m", "identity_assets", "run"]
HISTORY = [Event(1, "d1", 1), Event(2, "d2", 2, "B"), Event(3, "d2", 3)]
NEWS = [Event(2, "d2", 2), Event(9, "d1", 4, "A", name="purchase", revenue=5.0)]


class Scene:
    """A built warehouse, with news waiting that changes every table."""

    def __init__(self, project, old, new):
        self.project, self.old, self.new = project, old, new
        project.load(*HISTORY)
        project.deliver(*NEWS)

    def save(self):
        self._saved = shutil.copy(self.project.warehouse, self.project.folder / "saved")

    def restore(self):
        shutil.copy(self._saved, self.project.warehouse)

    def assert_whole_and_recovers(self):
        for name, rows in self.project.snapshot().items():
            assert rows in (self.old[name], self.new[name]), name
        self.project.build()
        assert self.project.snapshot() == self.new


@pytest.fixture(scope="module")
def rebuilds(tmp_path_factory):
    """The tables of a first build without the news, and of one with it."""
    old, new = (Project(tmp_path_factory.mktemp(name)) for name in ("old", "new"))
    old.load(*HISTORY)
    new.deliver(*HISTORY)
    new.load(*NEWS)
    return old.snapshot(), new.snapshot()


@pytest.fixture
def scene(local, rebuilds):
    return Scene(local, *rebuilds)


@pytest.mark.parametrize("failing", range(len(MODELS)), ids=[model.name for model in MODELS])
def test_a_failure_after_each_write_in_turn(scene, failing):
    scene.project.build(models=MODELS[:failing])
    scene.save()
    recovered_from = []
    # Both take the same steps, and Dagster takes far longer about it.
    run = scene.project.materialize if MODELS[failing] in CORE else scene.project.build
    for number in count():
        scene.restore()
        try:
            with crash_after_write(number):
                run(models=[MODELS[failing]])
        except (CrashError, IdentityError) as error:
            assert "CrashError" in repr(error)
            # Most failures leave the very same rows, and so the same work to do.
            if (left := scene.project.everything(kept=["_warehouse", "_changes", "_shards"])) not in recovered_from:
                recovered_from.append(left)
                scene.assert_whole_and_recovers()
        else:
            break
    assert number >= 4


@pytest.mark.parametrize("commit", [1, 3, 4])
def test_kill_9_in_the_middle_of_a_transaction(scene, commit):
    program = f"""
import itertools, time
from identity_assets.cli import main
from identity_assets.errors import IdentityError
from identity_assets.warehouse.duckdb import DuckDB
commits, commit = itertools.count(1), DuckDB.commit
def pause(*arguments, **options):
    if next(commits) == {commit}:
        print("paused", flush=True)
        time.sleep(600)
    commit(*arguments, **options)
DuckDB.commit = pause
main()
"""
    environment = scene.project.process_environment
    with subprocess.Popen([sys.executable, "-c", program, "run"], env=environment, stdout=subprocess.PIPE) as process:
        line = process.stdout.readline()
        process.kill()
    assert (line, process.returncode) == (b"paused\n", -9)
    assert scene.project.table("customer_360") == scene.old["customer_360"]
    scene.assert_whole_and_recovers()


def test_a_disk_that_takes_no_more(scene):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

    environment = scene.project.process_environment
    done = subprocess.run(RUN, env=environment, preexec_fn=limit_file_size, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Check the disk's space" in done.stderr
    assert "Traceback" not in done.stderr
    scene.assert_whole_and_recovers()


def test_two_processes_at_once(scene):
    environment = scene.project.process_environment
    processes = [subprocess.Popen([*RUN, "--from", str(day(n)), "--to", str(day(n))], env=environment) for n in (2, 9)]
    assert [process.wait() for process in processes] == [0, 0]
    assert scene.project.snapshot() == scene.new


def test_the_steps_of_two_runs_interleave(scene):
    for days, models in [([9], CORE[:2]), ([2], CORE[:2]), ([9], MODELS[2:5]), ([2], MODELS[2:]), ([9], MODELS[5:])]:
        scene.project.build(days=days, models=models)
    assert scene.project.snapshot() == scene.new


def test_a_notebook_holds_the_file(scene):
    with duckdb.connect(scene.project.warehouse, read_only=True):
        scene.project.configure(lock_wait_seconds=0.5)
        refused = subprocess.run(RUN, env=scene.project.process_environment, capture_output=True, text=True)
        scene.project.configure(lock_wait_seconds=60)
        patient = subprocess.Popen(RUN, env=scene.project.process_environment, stderr=subprocess.PIPE, text=True)
        waiting = patient.stderr.readline()
    patient.communicate()
    assert refused.returncode == 1
    assert "Gave up after 0.5 s" in refused.stderr
    assert f"PID {os.getpid()}" in refused.stderr
    assert waiting.startswith("Waiting up to 60 s")
    assert scene.project.snapshot() == scene.new


def test_a_shard_that_changes_while_it_is_read_is_loaded_again(local, monkeypatch):
    local.deliver(Event(1, "before"))
    commit = DuckDB.commit

    def rewrite_then_commit(engine, first):
        local.deliver(Event(1, "after"))
        commit(engine, first)

    with monkeypatch.context() as patch:
        patch.setattr(DuckDB, "commit", rewrite_then_commit)
        local.build(models=CORE[:1])
    assert local.rows("raw_ga4_events", "user_pseudo_id") == ["before"]
    local.build(models=CORE)
    assert local.rows("stitched_events", "user_pseudo_id") == ["after"]
