"""The command line. Each command imports what it needs when it runs, to keep start-up short."""

import gc
import os
import sys
from importlib import import_module

import typer

from docanalysis.commands.common import complain
from docanalysis.errors import DocAnalysisError

#: The module of each command, in the order of the help.
COMMANDS = {
    "analyze": "analyze",
    "formula": "formula",
    "diagram": "diagram",
    "export": "export",
    "schema": "export",
    "batch": "archive",
    "status": "archive",
    "search": "archive",
    "review": "review",
    "dataset": "dataset",
    "train": "train",
    "evaluate": "evaluate",
    "runs": "runs",
}
_EXTRAS = dict.fromkeys(["matplotlib", "onnx", "pandas", "pgmpy", "safetensors", "torch"], "train")
_EXTRAS["distributed"] = "cluster"
#: Objects made between collections. With Python's 700, collecting takes a tenth of start-up.
_YOUNG_OBJECTS = 200_000


def _program(wanted: str) -> typer.Typer:
    """With only the `wanted` command, if that is one."""
    app = typer.Typer(
        help="Reads scanned pages into text and a layout graph, and trains the models that do it.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        callback=lambda: None,  # Or a lone command would not be named on the line.
    )
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        module = import_module(f"{__name__}.{COMMANDS[name]}")
        if name == "dataset":
            app.add_typer(module.app, name=name)
        else:  # A query may start with a dash.
            settings = {"ignore_unknown_options": name == "search"}
            app.command(context_settings=settings)(getattr(module, name))
    return app


def main() -> None:
    # Work is spread by process. Library threads on top of that only fight for the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_YOUNG_OBJECTS)
    try:
        _program("".join(sys.argv[1:2]))(prog_name="docanalysis")
    except DocAnalysisError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ModuleNotFoundError as error:
        if not (extra := _EXTRAS.get((error.name or "").partition(".")[0])):
            raise
        complain(f'this needs the {extra} extra: pip install "docanalysis[{extra}]"')
    finally:
        gc.freeze()  # Nothing need be collected on the way out.
    sys.exit(1)
