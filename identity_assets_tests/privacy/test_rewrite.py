"""Rewriting a DuckDB file drops deleted rows' bytes, and nothing else."""

import resource
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from identity_assets.errors import IdentityError, LockedError
from identity_assets.settings import Settings
from identity_assets.warehouse.rewrite import rewrite

SECRET = "zoe@example.org"
OWN = """
CREATE SCHEMA mine;
CREATE TYPE mood AS ENUM ('good', 'bad');
CREATE SEQUENCE ids START 5;
CREATE TABLE mine.notes (id INT PRIMARY KEY DEFAULT nextval('ids'), mood mood, twice INT AS (id * 2));
INSERT INTO mine.notes (mood) VALUES ('good'), ('bad');
CREATE TABLE mine.links (id INT REFERENCES mine.notes (id));
INSERT INTO mine.links VALUES (5);
CREATE TABLE mine.Branch (id INT PRIMARY KEY, parent INT REFERENCES mine.branch (id), note INT REFERENCES mine.NOTES);
INSERT INTO mine.Branch VALUES (2, NULL, 5);
INSERT INTO mine.Branch VALUES (1, 2, 6);
CREATE SCHEMA mine.mine;
CREATE TABLE mine.mine.notes AS SELECT 'nested' AS "odd name";
CREATE INDEX by_id ON mine.links (id);
CREATE MACRO half(x) AS x / 2;
CREATE VIEW halves AS SELECT half(id) AS half FROM mine.notes;
COMMENT ON TABLE mine.notes IS 'Mine';
CREATE TABLE log (x INT);
CREATE TRIGGER logged AFTER INSERT ON events FOR EACH STATEMENT INSERT INTO log VALUES (1);
"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "it's here.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute(f"CREATE TABLE events AS FROM (VALUES ('{SECRET}'), ('bob')) AS _ (id); {OWN}; CHECKPOINT")
        connection.execute("DELETE FROM events WHERE id <> 'bob'")
    assert holds_the_secret(tmp_path)
    return path


def holds_the_secret(folder):
    return any(SECRET.encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def contents(file):
    kinds = ["tables", "views", "indexes", "sequences", "triggers"]
    queries = [f"SELECT sql, comment FROM duckdb_{kind}() WHERE database_name <> 'system'" for kind in kinds]
    queries += [f"FROM {name}" for name in ("events", "mine.notes", "mine.links", "halves", "log")]
    queries += ["FROM mine.branch", "FROM mine.mine.notes"]
    with duckdb.connect(file, read_only=True) as connection:
        return [sorted(connection.execute(query).fetchall()) for query in queries]


def test_only_the_deleted_rows_go(file, tmp_path):
    before = contents(file)
    file.chmod(0o640)
    (link := tmp_path / "link.duckdb").symlink_to(file)
    (spilled := Path(f"{file}.tmp")).mkdir()
    (spilled / "left by a killed run").write_text(SECRET)
    rewrite(link, Settings(), print)
    assert not holds_the_secret(tmp_path)
    assert contents(file) == before
    assert (file.stat().st_mode & 0o777, link.is_symlink()) == (0o640, True)
    assert sorted(tmp_path.iterdir()) == [file, link]


@pytest.mark.parametrize("pause_in", ["_keep_permissions", "_flush"], ids=["before the rename", "after it"])
def test_kill_9_while_another_process_waits(file, tmp_path, pause_in):
    before = contents(file)
    program = f"""
import sys, time
from identity_assets.warehouse import rewrite
rewrite.{pause_in} = lambda *_: (print("paused", flush=True), time.sleep(600))
rewrite.rewrite(rewrite.Path(sys.argv[1]), rewrite.Settings(), print)
"""
    with subprocess.Popen([sys.executable, "-c", program, file], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"paused\n"
            with pytest.raises(duckdb.IOException, match="Could not set lock"):
                duckdb.connect(file)
            rewrite(file, Settings(), say=lambda waiting: process.kill())
        finally:
            process.kill()
    assert contents(file) == before
    assert not holds_the_secret(tmp_path)
    assert list(tmp_path.iterdir()) == [file]


def test_a_full_disk(file, tmp_path):
    before, limits = contents(file), resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, limits[1]))
    try:
        with pytest.raises(IdentityError, match="room for a copy"):
            rewrite(file, Settings(), print)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(file) == before
    assert list(tmp_path.iterdir()) == [file]


def test_a_connection_of_this_process_keeps_its_file(file):
    with duckdb.connect(file, config={"custom_user_agent": "dagster"}) as host:
        with pytest.raises(LockedError, match="open elsewhere in this process"):
            rewrite(file, Settings(), print)
        host.execute("INSERT INTO mine.links VALUES (6)")
    assert [(5,), (6,)] in contents(file)
