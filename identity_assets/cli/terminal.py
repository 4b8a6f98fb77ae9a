"""Printing. Text from the data must not be able to steer the terminal."""

import os
import sys
from collections.abc import Iterable, Sequence

import click


def printable(text: object) -> str:
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(text))


def show(text: str = "", *, err: bool = False, colour: str | None = None) -> None:
    try:
        for line in text.split("\n"):
            click.secho(printable(line), err=err, fg=colour)
    except BrokenPipeError:
        # The reader has seen enough, as in `run | head`. The work goes on unheard.
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


def say(text: str) -> None:
    """Progress and notes, apart from the result."""
    show(text, err=True)


def show_table(rows: Iterable[Sequence[object]], headers: Sequence[str] = ()) -> None:
    from tabulate import tabulate

    cells = [[f"{cell:,}" if type(cell) is int else printable(cell) for cell in row] for row in rows]
    show(tabulate(cells, headers, tablefmt="simple" if headers else "plain", disable_numparse=True))
