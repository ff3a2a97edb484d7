"""`docanalysis export` and `docanalysis schema`."""

import hashlib
import json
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

    Example: docanalysis export results/scan.tif.json -o results -f alto,pdf --scans scans
    """
    from docanalysis.commands.outputs import Outputs
    from docanalysis.exports.result import Result
    from docanalysis.graph import Document

    results = list({path.absolute(): path for path in results}.values())
    names = [path.parent / (path.name.removesuffix(".json") or "result") for path in results]
    outputs = Outputs(names, results, output, formats)
    for path, name in zip(results, names, strict=True):
        try:
            document = Document.from_json(path.read_bytes())
        except (OSError, InputError) as error:
            outputs.refuse(path, getattr(error, "strerror", error))
            continue
        folders = [scans] if scans else [path.parent, path.absolute().parent.parent, Path()]
        wanted = [
            folder / own
            for folder in folders
            for own in (name.name, Path(document.source or "").name)
        ]
        scan = next((own for own in wanted if _checksum(own) == document.sha256), None)
        if scan is None and "md" in formats and document.select("figure"):
            complain(
                f"{path}: the figures are left out, since the scan was not found: give --scans"
            )
        outputs.put(path, Result(document, document.pages, scan, password), name.name)
    raise typer.Exit(int(outputs.failed))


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
