"""`docanalysis runs`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from docanalysis.commands import options
from docanalysis.commands.common import print_lines, table
from docanalysis.errors import DatabaseError

if TYPE_CHECKING:
    from docanalysis.store.tables import Run

_CHECKSUM_SHOWN = 12


def runs(
    numbers: Annotated[
        list[int] | None, typer.Argument(metavar="[RUN...]", help="Show these side by side.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw their curves, as .svg, .png or .pdf.")
    ] = None,
    as_json: options.AsJson = False,
    database: options.Database = options.DEFAULT_DATABASE,
) -> None:
    """List, compare and plot training runs.

    Example: docanalysis runs 1 2 --plot curves.svg --db results
    """
    from sqlalchemy import select
    from sqlalchemy.orm import Session

    from docanalysis.store.database import open_database
    from docanalysis.store.tables import Run

    if plot and plot.suffix.lower() not in (".svg", ".png", ".pdf"):
        raise typer.BadParameter("its name must end in .svg, .png or .pdf", param_hint="--plot")
    with Session(open_database(database, create=False)) as session:
        known = {run.id: run for run in session.scalars(select(Run).order_by(Run.id))}
    if unknown := [str(number) for number in numbers or () if number not in known]:
        raise DatabaseError(f"the database has no run {', '.join(unknown)}")
    chosen = [known[number] for number in numbers or known]
    if as_json:
        columns = Run.__table__.columns.keys()
        records = [{name: getattr(run, name) for name in columns} for run in chosen]
        print_lines([json.dumps(records, default=str)])
    else:
        print_lines(table(_compared(chosen) if numbers else _listed(chosen), figures=False))
    if plot:
        from docanalysis.training.curves import plot_curves

        plot_curves(chosen, plot)


def _listed(chosen: list["Run"]) -> list[list[str]]:
    columns = "run", "model", "started, UTC", "minutes", "outcome", "folder"
    return [[*columns], *([own[name] for name in columns] for own in map(_facts, chosen))]


def _compared(chosen: list["Run"]) -> list[list[str]]:
    facts = list(map(_facts, chosen))
    names = dict.fromkeys(name for own in facts for name in own)
    return [[name, *(own.get(name, "-") for own in facts)] for name in names]


def _facts(run: "Run") -> dict[str, str]:
    parent, network = run.parent or {"folder": "-", "sha256": "-"}, run.recipe["network"]
    facts: dict[str, Any] = {
        "run": run.id,
        "model": run.model,
        "started, UTC": f"{run.started:%Y-%m-%d %H:%M}",
        "minutes": "-" if run.seconds is None else f"{run.seconds / 60:.1f}",
        "outcome": _outcome(run),
        "folder": run.folder,
        "checksum": (run.sha256 or "-")[:_CHECKSUM_SHOWN],
        "parent": parent["folder"],
        "parent's checksum": parent["sha256"][:_CHECKSUM_SHOWN],
        "seed": run.recipe["seed"],
    }
    facts |= {name: own for name, own in network.items() if not isinstance(own, dict | list)}
    for name, own in (run.data or {}).items():
        facts[f"data: {name}"] = f"{own['samples']:,} ({own['sha256'][:_CHECKSUM_SHOWN]})"
    before: Any = next((point["figures"] for point in run.curve or () if point["step"] == 0), {})
    for name, value in (run.figures or {}).items():
        was = f", from {before[name]:.4g}" if name in before else ""
        facts[f"figure: {name}"] = (
            f"{value:,}" if isinstance(value, int) else f"{value:.4g}"
        ) + was
    return {name: str(value) for name, value in facts.items()}


def _outcome(run: "Run") -> str:
    if run.figures is None:
        return "running or killed"
    if run.worse:
        return f"worse: {', '.join(run.worse)}"
    steps = run.recipe["network"]["steps"]
    return "done" if run.figures.get("steps", steps) >= steps else "stopped early"
