"""Starts local-bigquery on loopback without the DuckDB extensions that it would download.

It needs Python 3.13, so this file runs in an environment of its own.
"""

import re
import sys

import duckdb
from local_bigquery import errors
from local_bigquery.cli import main
from local_bigquery.engine import database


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


if __name__ == "__main__":
    open_database = duckdb.connect
    duckdb.connect = lambda config: WithoutDuckLake(config)
    database._attach = attach_in_memory
    database.projects = lambda: list(database._attached)
    database.FUNCTIONS = [path for path in database.FUNCTIONS if "geography" not in path.name]
    # It passes on DuckDB's words for a lost transaction; these are BigQuery's.
    lost = "Transaction is aborted due to concurrent update against table"
    errors.DUCKDB_ERRORS.append((re.compile("(?P<name>[Cc]onflict on)"), "invalidQuery", lost))
    main([*sys.argv[1:], "--host", "127.0.0.1"])
