import os
import signal
import subprocess
import sys

import pytest

from identity_assets.warehouse.duckdb import DuckDB
from identity_assets_tests.support.events import Event

RUN = ["run", "--select", "raw_ga4_events"]


def test_a_closed_pipe_stops_nothing(local):
    local.deliver(Event(1, "d1"), Event(2, "d1"))
    local.configure(start_date="2026-01-02")  # So that there is something to say before the load.
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "identity_assets", *RUN]
    done = subprocess.run(command, env=local.process_environment, stdout=writer, stderr=writer)
    os.close(writer)
    assert (done.returncode, local.rows("raw_ga4_events", "user_pseudo_id")) == (0, ["d1"])


def in_python():
    # A shell starts its background jobs with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        signal.raise_signal(signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, before)


def in_duckdb():
    raise RuntimeError("Query interrupted")


@pytest.mark.parametrize("interrupt", [in_python, in_duckdb])
def test_ctrl_c_prints_one_line(local, monkeypatch, interrupt):
    local.deliver(Event(1, "d1"))
    write = DuckDB.write
    monkeypatch.setattr(DuckDB, "write", lambda it, sql: interrupt() if "INTO `_sign_ins" in sql else write(it, sql))
    result = local.cli("run", "--select", "*identity_mapping")
    assert result.exit_code == 130
    assert result.output == "Interrupted. Every table is whole; run the command again to finish.\n"
