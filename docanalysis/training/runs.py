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
from docanalysis.runtime import INK, WEIGHTS, model_folder
from docanalysis.store.tables import Run
from docanalysis.text.reader import LineReader
from docanalysis.text.vocabulary import VOCABULARY, Vocabulary
from docanalysis.training.formula_tasks import InkTask, PictureTask
from docanalysis.training.labelled_formulas import formula_tokens
from docanalysis.training.networks.export import write_model
from docanalysis.training.networks.loop import Task, Trainer
from docanalysis.training.recipes import Recipe
from docanalysis.training.text_map_task import TextMapTask
from docanalysis.training.text_task import TextTask, training_texts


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

    def text(self) -> None:
        with self._recorded("text") as figures:
            figures |= self._network("text", TextTask)
            texts = training_texts(self.engine, list(self.recipe.network.data))
            Vocabulary.from_texts(texts).save(self.models / "text" / VOCABULARY)

    def formulas(self, name: str) -> None:
        with self._recorded(name) as figures:
            figures |= self._network(name, InkTask if name == INK else PictureTask)
            if self.recipe.language is not None:
                formulas = formula_tokens(self.engine, self.recipe.language.data, "train")
                LanguageModel.from_formulas(formulas).save(self.models / name / LANGUAGE)

    def detector(self, modules: Sequence[str] = ()) -> None:
        """The text map and then the Bayes networks, or else only the counts of `modules`."""
        from docanalysis.training.detector_learning import DetectorLearner  # pgmpy loads slowly.

        if self.recipe.bayes is None:
            raise ModelError("a detector's recipe needs a [bayes] section")
        folder = self.models / "detector"
        folder.mkdir(parents=True, exist_ok=True)
        reader = LineReader(model_folder("text", self.models))
        with self._recorded("detector") as figures:
            if not modules:
                figures |= self._network("detector", TextMapTask)
            learner = DetectorLearner(
                self.engine, self.recipe.bayes.data, folder, reader, self.report
            )
            figures |= {f"rows of {name}": rows for name, rows in learner.learn(modules).items()}

    def _network(self, name: str, make_task: Callable[[Engine, Recipe], Task]) -> dict[str, float]:
        torch.manual_seed(self.recipe.seed)
        task, folder = make_task(self.engine, self.recipe), self.models / name
        folder.mkdir(parents=True, exist_ok=True)
        try:
            if self.start is not None:
                task.network.load_state_dict(load_file(self.start / name / WEIGHTS))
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
