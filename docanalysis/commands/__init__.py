"""The command line. Each command imports what it needs when it runs, to keep start-up short."""

import os
import sys

import typer

from docanalysis.commands import analyze, dataset, formula, train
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
app.add_typer(dataset.app, name="dataset")
app.command()(train.train)

_TRAINING_PACKAGES = {"fontTools", "onnx", "pandas", "pgmpy", "safetensors", "torch"}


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
        if (error.name or "").partition(".")[0] not in _TRAINING_PACKAGES:
            raise
        complain(
            'this command needs the train extra: pip install ".[train]" in the project\'s folder'
        )
    sys.exit(1)
