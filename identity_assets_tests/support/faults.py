"""Making a run fail at a chosen write."""

from contextlib import contextmanager
from itertools import count

import pytest

from identity_assets.warehouse.duckdb import DuckDB


class CrashError(Exception):
    pass


@contextmanager
def crash_after_write(number):
    """Raise just after the engine's nth write, definition or commit, counted from 0."""
    writes = count()

    def crashing(method):
        def call(*arguments, **options):
            method(*arguments, **options)
            if next(writes) == number:
                raise CrashError

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("write", "define", "commit"):
            patch.setattr(DuckDB, name, crashing(getattr(DuckDB, name)))
        yield
