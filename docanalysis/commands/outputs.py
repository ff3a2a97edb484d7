"""Where the commands that read put their results."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import typer

from docanalysis.commands.common import check_outputs, complain
from docanalysis.errors import InputError
from docanalysis.exports import FORMATS, files_of
from docanalysis.exports.result import Result
from docanalysis.exports.saving import encoded, save


def parse_formats(formats: str) -> list[str]:
    names = list(dict.fromkeys(name.strip().lower() for name in formats.split(",")))
    if not set(names) <= FORMATS.keys():
        raise typer.BadParameter(f"the formats are {', '.join(FORMATS)}", param_hint="-f")
    return names


class Outputs:
    """Prints results, or writes them into `folder` as files that are named after `names`."""

    def __init__(
        self, names: Sequence[Path], inputs: Iterable[Path], folder: Path | None, formats: str
    ) -> None:
        self._folder, self._formats = folder, parse_formats(formats)
        self._taken = {str(path.resolve()).casefold() for path in inputs}
        self._separator, self.failed = b"", False
        if folder is not None:
            check_outputs(names, folder, [FORMATS[name].extension for name in self._formats])
            folder.mkdir(parents=True, exist_ok=True)
        elif len(self._formats) > 1 or not FORMATS[self._formats[0]].printable:
            raise typer.BadParameter(f"{formats} cannot be printed: give -o DIR", param_hint="-f")

    def refuse(self, path: Path, error: object) -> None:
        complain(f"{path}: {error}")
        self.failed = True

    def put(self, path: Path, result: Result | InputError, name: str | None = None) -> None:
        """A page that failed is named, and keeps its place. Nothing is put out if all failed."""
        if isinstance(result, InputError):
            self.refuse(path, result)
            return
        errors = [(page.number, page.error) for page in result.pages if page.error]
        for number, error in errors:
            self.refuse(path, f"page {number}: " * (len(result.pages) > 1) + error)
        result = replace(result, warn=lambda warning: complain(f"{path}: {warning}"))
        for format_name in self._formats if len(errors) < max(len(result.pages), 1) else ():
            try:
                if self._folder is None:
                    self._print(result, format_name)
                else:
                    save(
                        replace(result, name=name or path.name),
                        format_name,
                        self._folder,
                        self._claim,
                    )
            except InputError as error:
                self.refuse(path, f"no {format_name}: {error}")
            except OSError as error:
                if self._folder is None:
                    raise
                self.refuse(path, f"its {format_name} cannot be written: {error.strerror}")

    def _print(self, result: Result, format_name: str) -> None:
        sys.stdout.buffer.write(self._separator)
        sys.stdout.buffer.writelines(encoded(next(files_of(result, format_name)).chunks))
        sys.stdout.buffer.flush()
        self._separator = b"\f" * (format_name == "txt")

    def _claim(self, path: Path) -> None:
        """Numbered files are not known beforehand."""
        if (key := str(path.resolve()).casefold()) in self._taken:
            raise InputError(f"{path} would overwrite an input, or another input's result")
        self._taken.add(key)
