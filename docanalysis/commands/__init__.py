"""The command line. Each command imports what it needs when it runs, to keep start-up short."""

import gc
import inspect
import os
import sys
from importlib import import_module
from typing import Annotated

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
_EXTRAS |= {"distributed": "cluster", "psycopg": "postgres"}
#: Objects made between collections. With Python's 700, collecting takes a tenth of start-up.
_YOUNG_OBJECTS = 200_000


def _print_version(wanted: bool) -> None:
    if wanted:
        from docanalysis.exports.result import software_version

        print(f"docanalysis {software_version()}")
        raise typer.Exit


def _common_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def _keep_whole(app: typer.Typer) -> None:
    """The help would cut summaries short, and break examples into lines that cannot be pasted."""
    for command in app.registered_commands:
        text = inspect.getdoc(command.callback) or ""
        command.short_help = text.splitlines()[0]
        command.help = text.replace("Example:", "\b\nExample:")


def _program(wanted: str) -> typer.Typer:
    """With only the `wanted` command, if that is one."""
    app = typer.Typer(
        help="Reads scanned pages into text and a layout graph, and trains the models that do it.",
        epilog="Example: docanalysis analyze scan.png",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        callback=_common_options,
    )
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        module = import_module(f"{__name__}.{COMMANDS[name]}")
        if name == "dataset":
            _keep_whole(module.app)
            app.add_typer(module.app, name=name, epilog="Example: docanalysis dataset import truth")
        else:  # A query may start with a dash.
            settings = {"ignore_unknown_options": name == "search"}
            app.command(context_settings=settings)(getattr(module, name))
    _keep_whole(app)
    return app


def _extra_wanted(error: BaseException | None) -> str | None:
    """What to install, if `error` is for want of an extra."""
    missing = error.name if isinstance(error, ModuleNotFoundError) else None
    extra = _EXTRAS.get((missing or "").partition(".")[0])
    return extra and f'this needs the {extra} extra: pip install "docanalysis[{extra}]"'


def main() -> None:
    # Work is spread by process. Library threads on top of that only fight for the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_YOUNG_OBJECTS)
    try:
        _program("".join(sys.argv[1:2]))(prog_name="docanalysis")
    except DocAnalysisError as error:
        complain(_extra_wanted(error.__cause__) or str(error))
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ModuleNotFoundError as error:
        if not (advice := _extra_wanted(error)):
            raise
        complain(advice)
    finally:
        gc.freeze()  # Nothing need be collected on the way out.
    sys.exit(1)
