"""`docanalysis evaluate`."""

import json
from typing import Annotated, Any

import typer

from docanalysis.commands import options
from docanalysis.commands.common import print_lines, table
from docanalysis.errors import DatabaseError

_SHOWN = 10


def evaluate(
    models: options.Models = None,
    data: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SET", help="By default, every set that is not synthetic. Repeatable."
        ),
    ] = None,
    split: Annotated[str, typer.Option(metavar="val|dev|test|train")] = "val",
    as_json: options.AsJson = False,
    database: options.Database = options.DEFAULT_DATABASE,
) -> None:
    """Measure your models beside the shipped ones, on labelled lines and pages.

    Example: docanalysis evaluate --models my-models --db results
    """
    import cv2
    from sqlalchemy import select
    from sqlalchemy.orm import Session

    from docanalysis.runtime import TEXT, model_folder
    from docanalysis.store.database import dataset_sizes, open_database
    from docanalysis.store.tables import Dataset
    from docanalysis.training.evaluation import Evaluator

    cv2.setNumThreads(1)
    model_folder(TEXT, models)
    found = {}
    engine = open_database(database, create=False)
    with Session(engine) as session:
        sets = {own.name: own for own in session.scalars(select(Dataset).order_by(Dataset.name))}
        if unknown := [name for name in data or () if name not in sets]:
            raise DatabaseError(f"the database has no data set {', '.join(unknown)}")
        folders = {"shipped": None} | ({"yours": models} if models else {})
        evaluators = {side: Evaluator(session, folder) for side, folder in folders.items()}
        chosen = data or [name for name, own in sets.items() if not own.synthetic]
        for name in chosen:
            scores = {side: own.score(sets[name], split) for side, own in evaluators.items()}
            if scores["shipped"].figures:
                found[name] = _summary(scores)
    if not found:
        usable = {
            part
            for name, part, *counts in dataset_sizes(engine)
            if name in chosen and part != split and any(counts[:2])  # Pages and lines.
        }
        advice = (
            f"give --split {' or '.join(sorted(usable))}"
            if usable
            else "correct some with `review`, or add some with `dataset import`"
        )
        raise DatabaseError(f"there are no labelled lines or pages in the split {split}: {advice}")
    print_lines(
        [json.dumps(found)]
        if as_json
        else [line for name, own in found.items() for line in _report(f"{name}, {split}", own)]
    )


def _summary(scores: dict[str, Any]) -> dict[str, Any]:
    """Confusions and pages are ranked by the last side's."""
    from docanalysis.training.evaluation import is_error
    from docanalysis.training.records import is_worse

    shipped, last = scores["shipped"], [*scores.values()][-1]
    figures = {
        name: {side: own.figures.get(name, 0) for side, own in scores.items()}
        for name in sorted(
            shipped.figures | last.figures, key=lambda name: (not is_error(name), name)
        )
    }
    return {
        "figures": figures,
        "worse": [
            name
            for name, own in figures.items()
            if is_worse(own["shipped"], own.get("yours", own["shipped"]), errors=is_error(name))
        ],
        "confusions": [
            {"true": pair[0], "read": pair[1]}
            | {s: own.confusions[pair] for s, own in scores.items()}
            for pair, _ in last.confusions.most_common(_SHOWN)
        ],
        "pages": {
            page: {side: own.pages[page] for side, own in scores.items()}
            for page in [*last.pages][:_SHOWN]
        },
    }


def _report(title: str, summary: dict[str, Any]) -> list[str]:
    sides = [*next(iter(summary["figures"].values()))]
    confusions = {f'"{own["true"]}" read as "{own["read"]}"': own for own in summary["confusions"]}
    rows: list[list[str]] = []
    for heading, part, form in (
        (f"{title}, in %", summary["figures"], "{:.2f}"),
        ("commonest confusions", confusions, "{}"),
        ("worst pages, by word error", summary["pages"], "{:.2f}"),
    ):
        body = [[f"  {name}", *(form.format(own[s]) for s in sides)] for name, own in part.items()]
        rows += [[heading, *sides], *body] if body else []
    worse = [f"worse than the shipped models: {', '.join(summary['worse'])}"]
    return [*table(rows), *worse * bool(summary["worse"]), ""]
