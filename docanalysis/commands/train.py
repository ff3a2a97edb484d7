"""`docanalysis train`."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from docanalysis.commands.common import report
from docanalysis.commands.options import DEFAULT_DATABASE, Database

Model = StrEnum(
    "Model",
    "detector layout text text_hand text_zh formula_print formula_hand formula_ink"
    " stroke_map diagram_ink diagram_image",
)


def train(
    model: Model,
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
    recipe: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, the shipped model's.")
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(min=0, help="Stop the network's training after this long.")
    ] = None,
    start: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Start from the weights in DIR/<model>."),
    ] = None,
    module: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Only relearn this Bayes module of DIR/detector. Repeatable."
        ),
    ] = None,
    threads: Annotated[int | None, typer.Option(min=1, help="By default, one a core.")] = None,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Train a model from the database.

    Example: docanalysis train text -o my-models --recipe recipe.toml --minutes 30
    """
    # PyTorch compiles a kernel for each shape that it meets, and by default keeps too few.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "20000")
    import cv2
    import torch

    from docanalysis.detection.hierarchy import HIERARCHIES
    from docanalysis.runtime import RECIPE, model_folder
    from docanalysis.store.database import open_database
    from docanalysis.training.recipes import read_recipe
    from docanalysis.training.runs import Training

    known = [name for hierarchy in HIERARCHIES for name in hierarchy.module_names]
    if module and (model != "detector" or not set(module) <= set(known)):
        raise typer.BadParameter(f"the detector's are {', '.join(known)}", param_hint="--module")
    cv2.setNumThreads(1)
    if threads:
        torch.set_num_threads(threads)
    settings = read_recipe(recipe or model_folder(model) / RECIPE)
    training = Training(
        open_database(database, create=False), settings, output, start, minutes, report
    )
    if model == "detector":
        training.detector(module or [])
    else:
        training.network(model.value)
    report(f"wrote {output / model}")
