"""Starts local-bigquery on loopback without the DuckDB extensions that it would download.

It needs Python 3.13, so this file runs in an environment of its own.
"""

import asyncio
import sys
from contextlib import nullcontext

import duckdb
from local_bigquery import app
from local_bigquery.cli import main
from local_bigquery.engine import database
from local_bigquery.jobs import runner


class WithoutDuckLake:
    """A connection that skips the emulator's DuckLake settings."""

    def __init__(self, config):
        self._connection = open_database(config=config | {"autoinstall_known_extensions": False})

    def __getattr__(self, name):
        return getattr(self._connection, name)

    def execute(self, sql, *parameters):
        return None if "ducklake_" in sql else self._connection.execute(sql, *parameters)


def attach_in_memory(connection, project):
    connection.execute(f"ATTACH IF NOT EXISTS ':memory:' AS {database.quote(project)}")
    database._attached.add(project)


def one_request_at_a_time(serve):
    """BigQuery's jobs are atomic. The emulator writes a table and its record of it apart, so two of its jobs clash."""
    lock = asyncio.Lock()

    async def locked(scope, receive, send):
        async with lock if scope["type"] == "http" else nullcontext():
            await serve(scope, receive, send)

    return locked


if __name__ == "__main__":
    open_database = duckdb.connect
    duckdb.connect = lambda config: WithoutDuckLake(config)
    database._attach = attach_in_memory
    database.projects = lambda: list(database._attached)
    database.FUNCTIONS = [path for path in database.FUNCTIONS if "geography" not in path.name]
    runner.SUBMIT_WAIT_MS = 600_000  # So that a job ends within the request that starts it.
    app.add_middleware(one_request_at_a_time)
    main([*sys.argv[1:], "--host", "127.0.0.1"])
