"""`docanalysis export` and `docanalysis schema`."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated

import typer

from docanalysis.commands import options
from docanalysis.commands.common import complain
from docanalysis.errors import InputError


def export(
    results: Annotated[list[Path], typer.Argument(metavar="RESULT.json...", readable=False)],
    formats: Annotated[str, options.formats("")],
    output: options.Output = None,
    scans: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the scans are, if not here or near the results."),
    ] = None,
    password: options.Password = None,
) -> None:
    """Write saved results in other formats, without reading again.

    Example: docanalysis export results/*.json -o results -f alto,pdf --scans scans
    """
    from docanalysis.commands.outputs import Outputs
    from docanalysis.exports.result import Result
    from docanalysis.graph import Document

    results = list({path.absolute(): path for path in results}.values())
    names = [path.parent / (path.name.removesuffix(".json") or "result") for path in results]
    outputs = Outputs(names, results, output, formats)
    finder = _ScanFinder(scans)
    for path, name in zip(results, names, strict=True):
        try:
            document = Document.from_json(path.read_bytes())
        except (OSError, InputError) as error:
            outputs.refuse(path, getattr(error, "strerror", error))
            continue
        wanted = finder.candidates(path, [name.name, Path(document.source or "").name])
        scan = next((own for own in wanted if _checksum(own) == document.sha256), None)
        if scan is None and "md" in formats and document.select("figure"):
            complain(
                f"{path}: the figures are left out, since the scan was not found: give --scans"
            )
        outputs.put(path, Result(document, document.pages, scan, password), name.name)
    raise typer.Exit(int(outputs.failed))


class _ScanFinder:
    def __init__(self, scans: Path | None) -> None:
        self._scans = scans

    def candidates(self, result: Path, names: list[str]) -> Iterator[Path]:
        """The likeliest first, since each must be hashed."""
        home = result.absolute().parent
        folders = [self._scans] if self._scans else [result.parent, home.parent, Path()]
        yield from (folder / name for folder in folders for name in names)
        # Every volume may have a 0001.tif, but a batch's results mirror the scans' folders.
        hints = set(home.parts)
        deeper = (path for name in names for path in self._by_name.get(name, ()))
        yield from sorted(deeper, key=lambda path: -len(hints.intersection(path.parts)))

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        from docanalysis.archive.folders import walk

        found = defaultdict(list)
        for own in walk(self._scans, Path(os.devnull), lambda _: None) if self._scans else ():
            found[own.path.name].append(own.path)
        return found


@cache
def _checksum(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def schema() -> None:
    """Print the JSON Schema of the layout graph.

    Example: docanalysis schema > layout-graph.schema.json
    """
    from docanalysis.graph import Document

    print(json.dumps(Document.model_json_schema(), indent=2))
