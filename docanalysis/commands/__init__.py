"""The command line. Each command imports what it needs when it runs, to keep start-up short."""

import os
import sys

import typer

from docanalysis.commands import (
    analyze,
    archive,
    dataset,
    diagram,
    evaluate,
    export,
    formula,
    review,
    runs,
    train,
)
from docanalysis.commands.common import complain
from docanalysis.errors import DocAnalysisError

app = typer.Typer(
    help="Reads scanned pages into text and a layout graph, and trains the models that do it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(analyze.analyze)
app.command()(formula.formula)
app.command()(diagram.diagram)
app.command()(export.export)
app.command()(export.schema)
app.command()(archive.batch)
app.command()(archive.status)
# A query may start with a dash.
app.command(context_settings={"ignore_unknown_options": True})(archive.search)
app.command()(review.review)
app.add_typer(dataset.app, name="dataset")
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(runs.runs)

_EXTRAS = dict.fromkeys(["matplotlib", "onnx", "pandas", "pgmpy", "safetensors", "torch"], "train")
_EXTRAS["distributed"] = "cluster"


def main() -> None:
    # Work is spread by process. Library threads on top of that only fight for the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="docanalysis")
    except DocAnalysisError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ModuleNotFoundError as error:
        if not (extra := _EXTRAS.get((error.name or "").partition(".")[0])):
            raise
        complain(f'this needs the {extra} extra: pip install "docanalysis[{extra}]"')
    sys.exit(1)
