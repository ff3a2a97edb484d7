"""`docanalysis formula`."""

import io
import json
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from docanalysis.commands.common import check_outputs, complain, one_line
from docanalysis.commands.options import Models
from docanalysis.errors import InputError
from docanalysis.files import write_atomically

Model = StrEnum("Model", ["tap", "abm", "abm-print", "abm-hand"])
Format = StrEnum("Format", ["latex", "mathml", "json"])
_PICTURE = "attention.png"


def formula(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", readable=False, help="InkML, or an image of a formula."),
    ],
    format_: Annotated[
        Format, typer.Option("--format", "-f", help="json has both, and the confidence.")
    ] = Format.latex,
    model: Annotated[
        Model | None, typer.Option(help="One model alone. By default, ink is read by a fusion.")
    ] = None,
    attention: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            file_okay=False,
            help=f"Draw what each token attended to, as DIR/<file name>.{_PICTURE}.",
        ),
    ] = None,
    models: Models = None,
) -> None:
    """Read printed or handwritten formulas.

    Example: docanalysis formula equation.png notes.inkml
    """
    import cv2

    from docanalysis.formulas.reader import FormulaReader

    cv2.setNumThreads(1)
    if attention is not None:
        check_outputs(files, attention, [_PICTURE])
        attention.mkdir(parents=True, exist_ok=True)
    reader, failed = FormulaReader(models), False
    for path in files:
        try:
            read = reader.read(path, model and model.value)  # type: ignore[arg-type]
        except InputError as error:
            complain(f"{path}: {error}")
            failed = True
            continue
        if format_ == "json":
            fields = {key: getattr(read, key) for key in ("latex", "mathml", "model", "doubtful")}
            name = os.fsencode(path).decode(errors="replace")
            record = {"file": name, **fields, "confidence": round(read.confidence, 4)}
            line = json.dumps(record, ensure_ascii=False)
        else:
            line = (f"{one_line(str(path))}\t" if len(files) > 1 else "") + getattr(read, format_)
            if read.doubtful:
                complain(f"{path}: the reading is doubtful")
        sys.stdout.buffer.write(f"{line}\n".encode())
        sys.stdout.buffer.flush()
        if attention is not None:
            read.attention_picture().save(picture := io.BytesIO(), "PNG")
            write_atomically(attention / f"{path.name}.{_PICTURE}", picture.getvalue())
    raise typer.Exit(int(failed))
