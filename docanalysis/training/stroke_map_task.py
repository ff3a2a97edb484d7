"""What the stroke map learns from: crops of diagrams whose every line is known."""

from functools import lru_cache
from random import Random
from statistics import median

import cv2
import numpy as np
from sqlalchemy import Engine
from sqlalchemy.orm import Session
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from docanalysis.arrays import Array, Grey
from docanalysis.detection.text_map import CORE
from docanalysis.diagrams.recovery import CHANNELS, HEAD, INSIDE, LINE, OUTLINE
from docanalysis.errors import DatabaseError
from docanalysis.store.tables import LabelledDiagram
from docanalysis.training.diagram_views import varied_image
from docanalysis.training.labelled_diagrams import TrueSymbol, diagram_ids
from docanalysis.training.map_crops import (
    COLUMNS,
    ROWS,
    SHIFT,
    in_cells,
    line_loss,
    line_targets,
    random_crop,
    stacked,
)
from docanalysis.training.map_task import MapTask
from docanalysis.training.networks.loop import Run
from docanalysis.training.networks.text_map import TextMapNetwork
from docanalysis.training.recipes import Recipe
from docanalysis.training.synthesis.wear import resample

_CROPS_PER_VISIT, _VALIDATION_DIAGRAMS = 4, 24
#: Pixels: the text height that is assumed of a diagram without text.
_WITHOUT_TEXT = 12


class StrokeMapTask(MapTask):
    def __init__(self, engine: Engine, recipe: Recipe) -> None:
        super().__init__(
            engine, recipe, TextMapNetwork(recipe.network.preset, CHANNELS), diagram_ids
        )
        self._crops = max(2, self._recipe.batch_pixels // (ROWS * COLUMNS))
        self._visit = lru_cache(2 * self._crops)(self._load_visit)

    def batch(self, step: int) -> tuple[Tensor, ...]:
        random = Random(f"{self._seed} {step}")
        visits = (
            self._visit(slot, (step + slot) // _CROPS_PER_VISIT) for slot in range(self._crops)
        )
        return stacked(_crop(random, *visit) for visit in visits)

    def loss(self, run: Run, *batch: Tensor) -> Tensor:
        darkness, truth, weight = batch
        output = run(darkness).float()
        line, outline, head, inside = cross_entropy(
            output[:, LINE:], truth[:, LINE:], reduction="none"
        ).unbind(1)
        drawing = 15 * line + 10 * outline * truth[:, LINE] + 60 * head + 2 * inside
        return line_loss(output, truth, weight) + drawing.mean()

    def validate(self, run: Run) -> dict[str, float]:
        """The overlap in % of what is found and what is true, on crops of the `val` diagrams."""
        figures, random = dict[str, float](), Random(0)
        for name, ids in self._ids["val"].items():
            if ids:
                views = [self._load(random, number, 12) for number in ids[:_VALIDATION_DIAGRAMS]]
                darkness, truth, _ = stacked(_crop(random, *view) for view in views)
                found, true = run(darkness).cpu() > 0, truth > 0.5
                overlap = 100 * (found & true).sum((0, 2, 3)) / (found | true).sum((0, 2, 3))
                parts = {"text": CORE, "lines": LINE, "heads": HEAD, "insides": INSIDE}
                figures |= {
                    f"{name} {part}": float(overlap[parts[part]].nan_to_num()) for part in parts
                }
        return figures

    def _load_visit(self, slot: int, visit: int) -> tuple[Grey, list[TrueSymbol]]:
        random = Random(f"{self._seed} {slot} {visit}")
        name = self._random_set(random)
        low, high = random.choices([(6.5, 18), (4, 6.5), (18, 45)], [88, 4, 8])[0]
        height = low * (high / low) ** random.random()
        return self._load(random, random.choice(self._ids["train"][name]), height)

    def _load(self, random: Random, number: int, height: float) -> tuple[Grey, list[TrueSymbol]]:
        with Session(self._engine) as session:
            diagram = session.get_one(LabelledDiagram, number)
        image, symbols = varied_image(random, diagram)
        if not all(symbol.paths or symbol.role == "text" for symbol in symbols):
            raise DatabaseError(f"{diagram.name}: the stroke map needs ink or synthetic diagrams")
        heights = [line.text_height for symbol in symbols for line in symbol.lines]
        scale = height / median(heights or [_WITHOUT_TEXT])
        return resample(image, scale), [symbol.moved(scale * np.eye(2, 3)) for symbol in symbols]


def _crop(random: Random, image: Grey, symbols: list[TrueSymbol]) -> tuple[Array, Array, Array]:
    x, y = np.reshape(random.choice(symbols).box, (2, 2)).mean(0)
    darkness, move = random_crop(random, image, (random.gauss(x, 50), random.gauss(y, 40)))
    lines = [line for symbol in symbols for line in symbol.lines]
    truth, weight = line_targets(lines, move, CHANNELS, complete=True)
    drawn = np.zeros((CHANNELS, ROWS // 2, COLUMNS // 2), np.uint8)
    for symbol in sorted(symbols, key=lambda symbol: symbol.role == "arrow"):
        paths = [cells for path in symbol.paths for cells in in_cells(path, move)]
        if symbol.role == "shape":
            cv2.fillPoly(drawn[INSIDE], [cv2.convexHull(np.vstack(paths))], (255,), shift=SHIFT)
        cv2.polylines(drawn[INSIDE], paths * (symbol.role == "shape"), False, (0,), 2, shift=SHIFT)
        cv2.polylines(drawn[LINE], paths, False, (255,), 1, cv2.LINE_AA, SHIFT)
        cv2.polylines(
            drawn[OUTLINE], paths, False, (255 * (symbol.role != "arrow"),), 2, shift=SHIFT
        )
        for head in symbol.heads:
            cv2.polylines(drawn[HEAD], in_cells(head, move), False, (255,), 3, shift=SHIFT)
    truth[LINE:] = drawn[LINE:] / np.float32(255)
    truth[LINE] = np.minimum(2 * truth[LINE], 1)  # About two cells wide, so that it does not break.
    return darkness, truth, weight
