"""Failures that users can expect. Each message gives the cause and what to do."""


class IdentityError(Exception):
    """The work failed."""

    exit_status = 1


class SettingError(IdentityError):
    """A call or a setting is wrong."""

    exit_status = 2


class ForeignTableError(IdentityError):
    def __init__(self, table: str) -> None:
        super().__init__(
            f"The warehouse has a table {table} that identity-assets did not write. "
            "Rename it, or point IDENTITY_WAREHOUSE elsewhere."
        )


class LockedError(IdentityError):
    """Another process has the DuckDB file open."""


class WriteConflictError(IdentityError):
    """Another run wrote to the warehouse meanwhile, so this step must start again."""

    retries = 30
    wait_seconds = (0.5, 5)  # At random between these, so that two runs do not meet again.

    def __init__(self) -> None:
        super().__init__("Another run is writing to this warehouse. Run again when it has finished.")
