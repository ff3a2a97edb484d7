"""Options and messages that several commands share."""

import sys
from collections.abc import Iterable
from typing import Annotated

import typer

DEFAULT_DATABASE = "docanalysis.sqlite"
Database = Annotated[
    str, typer.Option("--db", metavar="DB", help="A SQLite file or a database URL.")
]


def report(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def complain(message: str) -> None:
    """One line, whatever characters a file's name holds."""
    report("docanalysis: " + "".join(c if c.isprintable() else repr(c)[1:-1] for c in message))


def show_progress(label: str, reached: Iterable[int], total: int) -> None:
    with typer.progressbar(length=total, label=label, file=sys.stderr) as bar:
        for count in reached:
            bar.update(count - bar.pos)
