"""Replacing a DuckDB file with a copy of what it holds now. Deleted rows stay readable in a file, but not in a copy."""

import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import duckdb

from identity_assets.errors import IdentityError, LockedError
from identity_assets.settings import Settings
from identity_assets.warehouse.duckdb import DuckDB
from identity_assets.warehouse.duckdb_copy import copy_database
from identity_assets.warehouse.duckdb_file import wait_for_lock


def rewrite(path: Path, settings: Settings, say: Callable[[str], None]) -> None:
    """The file changes by one rename, so whatever stops this leaves a whole file. The caller must have closed it."""
    file = path.resolve()
    folder = file.with_name(f"{file.name}.rewrite")
    copy = folder / file.name
    try:
        # The copy is locked until the original is closed, since closing deletes the write-ahead log of that name.
        with ExitStack() as last, wait_for_lock(str(file), settings.lock_wait_seconds, say, True) as original:
            engine = DuckDB(original, settings)
            if engine.run("FROM duckdb_connection_count()").fetchall() != [(1,)]:
                raise LockedError(f"{path} is open elsewhere in this process, which would go on using the old file.")
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(mode=0o700)
            try:
                copy_database(engine, copy)
                _keep_permissions(file, copy)
                last.enter_context(duckdb.connect(copy))
                copy.replace(file)
            finally:
                shutil.rmtree(folder)
            _flush(file.parent)
            # A killed run leaves the rows that it had spilled.
            last.callback(shutil.rmtree, f"{file}.tmp", ignore_errors=True)
    except (duckdb.Error, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise IdentityError(f"Cannot rewrite {path}, which takes room for a copy beside it: {cause}") from error


def _keep_permissions(file: Path, copy: Path) -> None:
    status = file.stat()
    # Anyone in the group may keep the group; only root may keep another owner.
    for owner, group in [(-1, status.st_gid), (status.st_uid, -1)]:
        with suppress(PermissionError):
            os.chown(copy, owner, group)
    shutil.copystat(file, copy)
    copy.touch()


def _flush(folder: Path) -> None:
    """Without this a power cut could undo the rename, and with it every later write."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
