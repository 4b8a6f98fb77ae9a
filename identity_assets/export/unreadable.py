"""Saying why a file cannot be read."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from identity_assets.errors import IdentityError

# An error that quotes a binary file's bytes cannot itself be decoded.
READ_ERRORS = (duckdb.Error, UnicodeError, OSError, EOFError, zlib.error)

# What a library says, and what the user needs to hear.
_PLAINER = {
    "maximum_object_size": "one row is over the limit of 16 MiB",
    "Maximum line size": "one row is over the limit of 2 MB",
    "not utf-8 encoded": "it is not UTF-8 text; save it as CSV UTF-8",
    "state machine reached an invalid state": "it mixes kinds of line ending, or has a stray quote",
    "Error when sniffing": "its lines do not split into columns; it is cut off, or has a stray quote",
    "Unexpected end of GZIP": "it is cut off",
    "ended before the end-of-stream": "it is cut off",
    "No magic bytes": "it is cut off",
}


class UnreadableFileError(IdentityError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"Cannot read {path}: {_reason(str(cause))}.\n"
            "Nothing of it was loaded. Replace the file or move it away, then run again."
        )


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except READ_ERRORS as error:
        raise UnreadableFileError(path, getattr(error, "strerror", None) or error) from None


def _reason(error: str) -> str:
    # DuckDB quotes the row, and goes on to give advice about its own options.
    error = re.sub(r"\nOriginal Line:.*", ":", error)
    error = re.split(r"\n\s*(?:LINE|Try|Possible|The search|file =)", error)[0]
    reason = re.sub(r"^[\w ]+ Error: ", "", " ".join(error.split())).rstrip(".")
    return next((plain for said, plain in _PLAINER.items() if said in reason), reason[:600])
