"""Options and messages that several commands share."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import typer


def report(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def one_line(text: str) -> str:
    """Whatever characters a file's name holds."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def complain(message: str) -> None:
    report(f"docanalysis: {one_line(message)}")


def print_lines(lines: Iterable[str]) -> None:
    """In UTF-8, whatever the locale."""
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())


def table(rows: Sequence[Sequence[str]], *, figures: bool = True) -> list[str]:
    """In columns. If they hold `figures`, all but the first are set flush right."""
    cells = [list(map(one_line, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if figures and number else cell.ljust(width)
            for number, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    ]


def show_progress(label: str, reached: Iterable[int], total: int) -> None:
    with typer.progressbar(length=total, label=label, file=sys.stderr) as bar:
        for count in reached:
            bar.update(count - bar.pos)


def check_outputs(files: Sequence[Path], output: Path, formats: Sequence[str]) -> None:
    inputs = {path.resolve() for path in files}
    claimed: dict[str, Path] = {}
    for path in files:
        # Many file systems do not tell capitals from small letters.
        if (other := claimed.setdefault(path.name.casefold(), path)) != path:
            raise typer.BadParameter(
                f"{other} and {path} would share an output: read them in separate runs"
            )
        for name in formats:
            if (target := output / f"{path.name}.{name}").resolve() in inputs:
                raise typer.BadParameter(f"the output {target} would overwrite an input")
