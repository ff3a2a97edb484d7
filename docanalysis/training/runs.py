"""A training run from start to end: the network, its model folder, and its record."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from sqlalchemy import Engine

from docanalysis.errors import ModelError
from docanalysis.formulas.language import LANGUAGE, LanguageModel
from docanalysis.runtime import (
    DESCRIPTION,
    DIAGRAM_IMAGE,
    DIAGRAM_INK,
    HAND,
    INK,
    NETWORK,
    PRINT,
    STROKE_MAP,
    TEXT,
    TEXT_DRAFT,
    WEIGHTS,
    describe,
    is_text_model,
    model_folder,
)
from docanalysis.training.diagram_tasks import DiagramTask
from docanalysis.training.draft_task import DraftTask
from docanalysis.training.formula_tasks import InkTask, PictureTask
from docanalysis.training.holdings import fingerprints
from docanalysis.training.labelled_formulas import formula_tokens
from docanalysis.training.layout_task import LayoutTask
from docanalysis.training.networks.export import write_model
from docanalysis.training.networks.layers import inherit
from docanalysis.training.networks.loop import Task, Trainer
from docanalysis.training.recipes import Recipe, recipe_of
from docanalysis.training.records import Record, recorded
from docanalysis.training.stroke_map_task import StrokeMapTask
from docanalysis.training.text_map_task import TextMapTask
from docanalysis.training.text_task import TextTask

_TASKS: dict[str, Callable[[Engine, Recipe], Task]] = {
    "detector": TextMapTask,
    "layout": LayoutTask,
    PRINT: PictureTask,
    HAND: PictureTask,
    INK: InkTask,
    STROKE_MAP: StrokeMapTask,
}


@dataclass(frozen=True)
class Training:
    engine: Engine
    name: str
    recipe: Recipe
    #: The folder of model folders that is written to.
    models: Path
    #: A model's folder, whose weights are the starting point in place of the recipe's parent.
    start: Path | None
    minutes: float | None
    report: Callable[[str], None]
    #: Processes that prepare batches, beside the one that trains.
    workers: int = 0

    def run(self, modules: Sequence[str] = ()) -> Record:
        """With `modules`, only the counts of those in the detector change."""
        if self.name == "detector" and self.recipe.bayes is None:
            raise ModelError("a detector's recipe needs a [bayes] section")
        if self._parent and "preset" not in self.recipe.network.model_fields_set:
            self.recipe.network.preset = recipe_of(self._parent).network.preset
        self._folder.mkdir(parents=True, exist_ok=True)
        with recorded(self.engine, self.name, self._folder, self._origin, self.report) as record:
            if self.name != "detector" or not (modules or self.recipe.tuning):
                self._train_network(record)
            if self.name == "detector":
                self._learn_counts(record, modules)
            else:
                self._count_language()
                record.sha256 = describe(self._folder)["sha256"]
        return record

    @property
    def _folder(self) -> Path:
        return self.models / self.name

    @cached_property
    def _parent(self) -> Path | None:
        if self.start or (name := self.recipe.parent) is None:
            return self.start
        return model_folder(name, None if name == self.name else self.models)

    @cached_property
    def _origin(self) -> dict[str, Any]:
        """What the run starts from, as columns of its record."""
        parent = self._parent and {
            "folder": str(self._parent.resolve()),
            "sha256": describe(self._parent)["sha256"],
        }
        data = fingerprints(self.engine, self.name, self.recipe.datasets)
        return {"recipe": self.recipe.model_dump(), "parent": parent, "data": data}

    def _task(self) -> Task:
        given = self.engine, self.recipe
        if self.name == TEXT_DRAFT:
            return DraftTask(*given, model_folder(TEXT, self.models))
        if is_text_model(self.name):
            return TextTask(*given, self._parent)
        if self.name in (DIAGRAM_INK, DIAGRAM_IMAGE):
            strokes = model_folder(STROKE_MAP, self.models) if self.name == DIAGRAM_IMAGE else None
            known = describe(self._parent)["classes"] if self._parent and self.recipe.tuning else {}
            return DiagramTask(*given, strokes, known)
        return _TASKS[self.name](*given)

    def _train_network(self, record: Record) -> None:
        torch.manual_seed(self.recipe.seed)
        # A recipe's run may be lengthened or given more data. Tuning then begins again, as
        # does a draft with a new teacher.
        origin = json.dumps(self._origin).encode()
        lineage = hashlib.sha256(origin).hexdigest() if self.recipe.tuning else ""
        try:
            task = self._task()
            lineage += task.description().get("teacher", "")
            if self._parent:
                inherit(task.network, load_file(self._parent / WEIGHTS))
            trainer = Trainer(task, self.recipe.network, self._folder, lineage)
            before = trainer.validate() if self.recipe.tuning else {}
            trainer.resume()
        except (OSError, KeyError, RuntimeError, SafetensorError) as error:
            reason = "they are another kind of model's" if type(error) is KeyError else str(error)
            raise ModelError(
                f"cannot go on from the saved {self.name} weights: {reason.splitlines()[0]}"
            ) from error
        if before:
            record.add_point(0, self.recipe.network.steps, 0, before)
        if self.workers:  # Each must open its own connections.
            os.register_at_fork(after_in_child=partial(self.engine.dispose, close=False))
        record.figures |= trainer.run(self.minutes, record.add_point, self.workers)
        record.compare(before, errors=is_text_model(self.name))
        training = {"steps": trainer.step, "minutes": round(trainer.seconds / 60, 1)}
        record.figures |= training
        if isinstance(task, TextTask):
            task.write_companions(self._folder)
        made = {"recipe": self.recipe.model_dump(exclude_unset=True)}
        description = task.description() | training | made
        write_model(trainer.average, task.graphs(trainer.average), description, self._folder)

    def _count_language(self) -> None:
        if self.recipe.language is not None:
            formulas = formula_tokens(self.engine, self.recipe.language.data, "train")
            LanguageModel.from_formulas(formulas).save(self._folder / LANGUAGE)
        elif self.name == INK and self._parent:
            self._take_over(LANGUAGE)

    def _learn_counts(self, record: Record, modules: Sequence[str]) -> None:
        from docanalysis.detection.detector import detector_checksum
        from docanalysis.training.detector_learning import DetectorLearner  # pgmpy loads slowly.

        assert self.recipe.bayes is not None
        earlier = self._parent if self.recipe.tuning else None
        if earlier and earlier.resolve() == self._folder.resolve():
            raise ModelError("its counts would be added twice: give --from detector, or another -o")
        if earlier:
            self._take_over(NETWORK, WEIGHTS, DESCRIPTION)
        stamp = json.dumps(self._origin["data"]) if earlier else ""
        learner = DetectorLearner(self.engine, self.recipe.bayes, self.models, self.report, stamp)
        rows = learner.learn(modules, earlier)
        record.figures |= {f"rows of {name}": count for name, count in rows.items()}
        record.sha256 = detector_checksum(self._folder)

    def _take_over(self, *files: str) -> None:
        assert self._parent is not None
        for name in files if self._parent.resolve() != self._folder.resolve() else ():
            shutil.copyfile(self._parent / name, self._folder / name)
