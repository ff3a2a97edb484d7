"""`docanalysis diagram`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from docanalysis.commands import options
from docanalysis.commands.common import complain
from docanalysis.errors import InputError

Grouping = StrEnum("Grouping", ["edges", "embeddings"])


def diagram(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", readable=False, help="InkML, or an image of a diagram."),
    ],
    output: options.Output = None,
    formats: Annotated[str | None, options.formats("By default mermaid, and with -o json.")] = None,
    grouping: Annotated[
        Grouping, typer.Option(help="Which of InstGNN's outputs joins strokes into symbols.")
    ] = Grouping.edges,
    password: options.Password = None,
    models: options.Models = None,
) -> None:
    """Turn flowcharts, drawn or printed, into shapes, arrows and labels.

    Example: docanalysis diagram sketch.inkml chart.png -o results -f json,svg
    """
    import cv2

    from docanalysis.commands.outputs import Outputs
    from docanalysis.diagrams.documents import read_document
    from docanalysis.diagrams.reader import DiagramReader
    from docanalysis.exports.result import Result

    cv2.setNumThreads(1)
    files = list({path.absolute(): path for path in files}.values())
    outputs = Outputs(files, files, output, formats or ("json" if output else "mermaid"))
    reader = DiagramReader(models, grouping.value)  # type: ignore[arg-type]
    for path in files:
        try:
            document = read_document(reader, path, models, password)
        except InputError as error:
            outputs.refuse(path, error)
            continue
        if not document.select("diagram"):
            complain(f"{path}: holds no diagram: no arrow joins two shapes")
        outputs.put(path, Result(document, document.pages, path, password))
    raise typer.Exit(int(outputs.failed))
