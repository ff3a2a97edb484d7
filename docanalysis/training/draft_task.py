"""What the draft CRNN learns from: labelled strips, and the scores that `text` gives them."""

from pathlib import Path
from typing import Any

import torch
from sqlalchemy import Engine
from torch import Tensor, nn

from docanalysis.errors import ModelError
from docanalysis.runtime import OnnxNetwork
from docanalysis.text.ctc import Alphabet
from docanalysis.training.networks.draft import DraftCRNN
from docanalysis.training.networks.loop import Run
from docanalysis.training.recipes import Recipe
from docanalysis.training.text_task import TextTask, ctc_total, per_character

#: Above 1, the teacher's second choices count too.
_TEMPERATURE = 2


class DraftTask(TextTask):
    def __init__(self, engine: Engine, recipe: Recipe, teacher: Path) -> None:
        self._teacher = OnnxNetwork(teacher)
        # The teacher gives the alphabet, which must stay its own, and the lines to rehearse.
        network = recipe.network.model_copy(update={"new_characters": False})
        super().__init__(engine, recipe.model_copy(update={"network": network}), teacher)

    def _new_network(self, alphabet: Alphabet) -> nn.Module:
        if alphabet.ideographs:
            raise ModelError("a model with ideographs cannot have a draft")
        return DraftCRNN(len(alphabet), self._recipe.preset)

    def write_companions(self, folder: Path) -> None:
        """It has none: the teacher's serve."""

    def description(self) -> dict[str, Any]:
        return {"teacher": self._teacher.checksum}

    def batch(self, step: int) -> tuple[Tensor, ...]:
        ink, labels, lengths, _ = super().batch(step)
        return ink, labels, lengths, torch.from_numpy(self._teacher(ink.numpy()))

    def loss(self, run: Run, *batch: Tensor) -> Tensor:
        ink, labels, lengths, taught = batch
        scores = run(ink)
        own, target = ((part / _TEMPERATURE).log_softmax(2) for part in (scores, taught))
        apart = nn.functional.kl_div(own, target, reduction="sum", log_target=True)
        return per_character(ctc_total(scores, labels, lengths) + _TEMPERATURE * apart, scores)
