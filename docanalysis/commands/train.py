"""`docanalysis train`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from docanalysis.commands import options
from docanalysis.commands.common import report
from docanalysis.errors import DatabaseError

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from docanalysis.training.recipes import Recipe

_MODELS = """text, text_draft, text_hand, text_zh, text_ and another language's code, detector,
layout, formula_print, formula_hand, formula_ink, stroke_map, diagram_ink or diagram_image."""


def train(
    model: Annotated[str, typer.Argument(help=_MODELS)],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="DIR",
            file_okay=False,
            help="Write DIR/<model>, or go on from the checkpoint there.",
        ),
    ],
    start: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="MODEL",
            help="Start from a shipped model's name, a model's folder, or DIR/<model>.",
        ),
    ] = None,
    data: Annotated[
        list[str] | None,
        typer.Option(metavar="SET", help="With --from: learn only from this set. Repeatable."),
    ] = None,
    recipe: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="By default one for --from, or else the shipped model's."
        ),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="In place of the recipe's.")] = None,
    minutes: Annotated[
        float | None, typer.Option(min=0, help="Stop the network's training after this long.")
    ] = None,
    module: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this Bayes module of the detector. Repeatable."),
    ] = None,
    weight: Annotated[
        int, typer.Option(min=1, max=10**6, help="How often the detector counts each of your rows.")
    ] = 1,
    threads: Annotated[int | None, typer.Option(min=1, help="By default, one a core.")] = None,
    workers: options.Workers = 0,
    database: options.Database = options.DEFAULT_DATABASE,
) -> None:
    """Train a model from the database.

    Example: docanalysis train text --from text -o my-models --db results
    """
    from docanalysis.detection.hierarchy import HIERARCHIES
    from docanalysis.runtime import MODEL_NAMES, is_text_model

    if not (model in MODEL_NAMES or is_text_model(model)):
        raise typer.BadParameter(f"the models are {' '.join(_MODELS.split())}", param_hint="MODEL")
    known = [name for hierarchy in HIERARCHIES for name in hierarchy.module_names]
    if module and (model != "detector" or not set(module) <= set(known)):
        raise typer.BadParameter(f"the detector's are {', '.join(known)}", param_hint="--module")
    if (data or weight > 1) and (recipe or not start):
        raise typer.BadParameter("--data and --weight need --from, and no --recipe")
    if not (start or recipe or model in MODEL_NAMES):
        raise typer.BadParameter(f"{model} is not shipped: give --from or --recipe")

    # PyTorch compiles a kernel for each shape that it meets, and by default keeps too few.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "20000")
    import cv2
    import torch

    from docanalysis.store.database import open_database
    from docanalysis.training.recipes import read_recipe
    from docanalysis.training.runs import Training
    from docanalysis.training.tuning import find_parent, tuning_recipe

    cv2.setNumThreads(1)
    if threads:
        torch.set_num_threads(threads)
    settings = read_recipe(recipe) if recipe else None
    engine, parent = (
        open_database(database, create=False),
        find_parent(start, model) if start else None,
    )
    if settings is None and not (data or weight > 1):
        settings = _shipped_recipe(engine, model, optional=parent is not None)
    if settings is None:
        assert parent is not None
        settings = tuning_recipe(engine, model, parent, data or [], weight)
    if steps:
        settings.network.steps = steps
    training = Training(engine, model, settings, output, parent, minutes, report, workers)
    record = training.run(module or [])
    for name, (before, after) in (record.worse or {}).items():
        report(f"this run made things worse: {name} went from {before:.2f} to {after:.2f}")
    report(f"run {record.number} wrote {output / model}: read with --models {output}")


def _shipped_recipe(engine: "Engine", model: str, *, optional: bool) -> "Recipe | None":
    """If `optional`, only for a database that has the recipe's data."""
    from docanalysis.runtime import MODEL_NAMES, RECIPE, model_folder
    from docanalysis.training.holdings import sample_counts
    from docanalysis.training.recipes import read_recipe

    if model not in MODEL_NAMES:
        return None
    recipe = read_recipe(model_folder(model) / RECIPE)
    present = sample_counts(engine, model).keys()
    if optional:
        return recipe if recipe.network.data.keys() <= present else None
    if present.isdisjoint(recipe.datasets):
        raise DatabaseError(
            f"the database has none of the data that the shipped {model} was made from:"
            f" give --from {model} to improve it with your own, or give --recipe"
        )
    return recipe
