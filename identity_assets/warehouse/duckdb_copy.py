"""Copying all that a DuckDB database holds into a new file."""

from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

from identity_assets.warehouse.duckdb import DuckDB, identifier, quote

_OURS = "database_name = current_database()"
_SCHEMAS = f"SELECT oid, parent_schema_oid, schema_name FROM duckdb_schemas() WHERE {_OURS}"
_TABLES = f"""
SELECT table_oid, schema_oid, table_name, list(column_name)
FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid)
WHERE {_OURS} AND NOT is_generated
GROUP BY ALL
"""
_FOREIGN_KEYS = f"""
SELECT child.table_oid, parent.table_oid
FROM duckdb_constraints() AS child JOIN duckdb_tables() AS parent USING (schema_oid)
WHERE child.{_OURS} AND lower(parent.table_name) = lower(referenced_table)
"""


def copy_database(engine: DuckDB, copy: Path) -> None:
    ((name, tags),) = engine.run("SELECT database_name, tags FROM duckdb_databases() WHERE path NOTNULL").fetchall()
    database, schemas = identifier(name), _schema_paths(engine)
    triggers = engine.run("SELECT schema_oid, sql FROM duckdb_triggers()").fetchall()
    version = quote(tags["storage_version"].removesuffix("+"))
    engine.run("CHECKPOINT; SET preserve_insertion_order = true")
    engine.run(f"ATTACH {quote(str(copy))} AS _rewritten (TYPE duckdb, STORAGE_VERSION {version})")
    engine.run(f"COPY FROM DATABASE {database} TO _rewritten (SCHEMA)")
    _copy_rows(engine, database, schemas)
    for schema, definition in triggers:  # COPY leaves them out.
        engine.run(f"USE _rewritten.{schemas[schema]}; {definition}")
    engine.run(f"USE {database}.main; CHECKPOINT _rewritten; DETACH _rewritten")


def _schema_paths(engine: DuckDB) -> dict[int, str]:
    """A schema can lie within another."""
    schemas = {oid: (parent, identifier(name)) for oid, parent, name in engine.run(_SCHEMAS).fetchall()}

    def path(oid: int) -> str:
        parent, name = schemas[oid]
        return f"{path(parent)}.{name}" if parent else name

    return {oid: path(oid) for oid in schemas}


def _copy_rows(engine: DuckDB, database: str, schemas: dict[int, str]) -> None:
    """COPY would use one core, and fails on a table whose foreign key refers to the table itself."""
    tables = {oid: rest for oid, *rest in engine.run(_TABLES).fetchall()}
    parents = defaultdict(set)
    for child, parent in engine.run(_FOREIGN_KEYS).fetchall():
        parents[child].add(parent)
    for oid in TopologicalSorter({oid: parents[oid] - {oid} for oid in tables}).static_order():
        schema, name, columns = tables[oid]
        table, names = f"{schemas[schema]}.{identifier(name)}", ", ".join(map(identifier, columns))
        insert = f"INSERT INTO _rewritten.{table} ({names}) SELECT {names} FROM {database}.{table}"
        if oid in parents[oid]:
            # A row is stored after the one that it refers to, which must be there before its statement begins.
            for (row,) in engine.run(f"SELECT rowid FROM {database}.{table} ORDER BY rowid").fetchall():
                engine.run(f"{insert} WHERE rowid = {row}")
        else:
            engine.run(insert)
