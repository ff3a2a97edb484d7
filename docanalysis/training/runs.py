"""A training run from start to end: the network, its model folder, and its record."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from sqlalchemy import Engine
from sqlalchemy.orm import Session

from docanalysis.errors import ModelError
from docanalysis.formulas.language import LANGUAGE, LanguageModel
from docanalysis.runtime import (
    DIAGRAM_IMAGE,
    DIAGRAM_INK,
    HAND,
    INK,
    PRINT,
    STROKE_MAP,
    WEIGHTS,
    model_folder,
)
from docanalysis.store.tables import Run
from docanalysis.text.vocabulary import VOCABULARY, Vocabulary
from docanalysis.training.diagram_tasks import DiagramTask
from docanalysis.training.formula_tasks import InkTask, PictureTask
from docanalysis.training.labelled_formulas import formula_tokens
from docanalysis.training.layout_task import LayoutTask
from docanalysis.training.networks.export import write_model
from docanalysis.training.networks.layers import inherit
from docanalysis.training.networks.loop import Task, Trainer
from docanalysis.training.recipes import Recipe
from docanalysis.training.stroke_map_task import StrokeMapTask
from docanalysis.training.text_map_task import TextMapTask
from docanalysis.training.text_task import TextTask, training_texts

_TASKS: dict[str, Callable[..., Task]] = {
    "detector": TextMapTask,
    "layout": LayoutTask,
    "text": TextTask,
    "text_hand": TextTask,
    "text_zh": TextTask,
    PRINT: PictureTask,
    HAND: PictureTask,
    INK: InkTask,
    STROKE_MAP: StrokeMapTask,
    DIAGRAM_INK: DiagramTask,
    DIAGRAM_IMAGE: DiagramTask,
}


@dataclass(frozen=True)
class Training:
    engine: Engine
    recipe: Recipe
    #: The folder of model folders that is written to.
    models: Path
    #: A folder of model folders whose weights are the starting point.
    start: Path | None
    minutes: float | None
    report: Callable[[str], None]

    def network(self, name: str) -> None:
        """Any model but the detector, with the counts that go with its network."""
        folder = self.models / name
        with self._recorded(name) as figures:
            figures |= self._network(name)
            if _TASKS[name] is TextTask:
                texts = training_texts(self.engine, list(self.recipe.network.data))
                Vocabulary.from_texts(texts).save(folder / VOCABULARY)
            if self.recipe.language is not None:
                formulas = formula_tokens(self.engine, self.recipe.language.data, "train")
                LanguageModel.from_formulas(formulas).save(folder / LANGUAGE)

    def detector(self, modules: Sequence[str] = ()) -> None:
        """The text map and then the Bayes networks, or else only the counts of `modules`."""
        from docanalysis.training.detector_learning import DetectorLearner  # pgmpy loads slowly.

        if self.recipe.bayes is None:
            raise ModelError("a detector's recipe needs a [bayes] section")
        with self._recorded("detector") as figures:
            if not modules:
                figures |= self._network("detector")
            learner = DetectorLearner(self.engine, self.recipe.bayes, self.models, self.report)
            figures |= {f"rows of {name}": rows for name, rows in learner.learn(modules).items()}

    def _network(self, name: str) -> dict[str, float]:
        torch.manual_seed(self.recipe.seed)
        (folder := self.models / name).mkdir(parents=True, exist_ok=True)
        needs = [model_folder(STROKE_MAP, self.models)] * (name == DIAGRAM_IMAGE)
        needs += [model_folder(self.recipe.parent)] if name == "text_zh" else []
        task = _TASKS[name](self.engine, self.recipe, *needs)
        try:
            if self.start is not None:
                inherit(task.network, load_file(self.start / name / WEIGHTS))
            elif self.recipe.parent is not None:
                others = None if self.recipe.parent == name else self.models
                parent = model_folder(self.recipe.parent, others)
                inherit(task.network, load_file(parent / WEIGHTS))
            trainer = Trainer(task, self.recipe.network, folder)
        except (OSError, RuntimeError, SafetensorError) as error:
            reason = str(error).splitlines()[0]
            raise ModelError(f"cannot go on from the saved {name} weights: {reason}") from error
        figures = trainer.run(self.minutes, self.report)
        training = {"steps": trainer.step, "minutes": round(trainer.seconds / 60, 1)}
        description = (
            task.description() | training | {"recipe": self.recipe.model_dump(exclude_unset=True)}
        )
        write_model(trainer.average, task.graphs(trainer.average), description, folder)
        return figures | training

    @contextmanager
    def _recorded(self, name: str) -> Iterator[dict[str, float]]:
        """A run that is killed keeps its row, without figures."""
        began, figures = time.monotonic(), dict[str, float]()
        run = Run(
            model=name,
            folder=str((self.models / name).resolve()),
            recipe=self.recipe.model_dump(),
            started=datetime.now(UTC).replace(tzinfo=None),
        )
        with Session(self.engine) as session:
            session.add(run)
            session.commit()
            yield figures
            run.seconds, run.figures = time.monotonic() - began, figures
            session.commit()
