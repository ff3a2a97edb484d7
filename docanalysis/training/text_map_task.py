"""What the text map learns from: crops of the labelled pages, at many scales."""

from dataclasses import dataclass
from functools import lru_cache
from random import Random
from statistics import median

import cv2
from sqlalchemy import Engine
from sqlalchemy.orm import Session
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from docanalysis.arrays import Array, Grey
from docanalysis.detection.text_map import (
    CHANNELS,
    CORE,
    DISPLAY,
    USUAL_HEIGHT,
    first_scale,
)
from docanalysis.graph.geometry import corners
from docanalysis.store.tables import LabelledPage
from docanalysis.text.strips import Track
from docanalysis.training.labelled_pages import displayed_formulas, page_ids, track_of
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
from docanalysis.training.synthesis.wear import decode, resample

#: Decoding a page costs more than learning from a crop, so each gives this many crops.
_CROPS_PER_VISIT = 8
_VALIDATION_PAGES = 16


@dataclass(frozen=True)
class _View:
    """A labelled page at some scale."""

    image: Grey
    tracks: list[Track]
    complete: bool
    #: The corners, (4, 2), of each displayed formula.
    formulas: list[Array]


class TextMapTask(MapTask):
    def __init__(self, engine: Engine, recipe: Recipe) -> None:
        super().__init__(engine, recipe, TextMapNetwork(recipe.network.preset), page_ids)
        self._crops = max(2, self._recipe.batch_pixels // (ROWS * COLUMNS))
        self._visit = lru_cache(2 * self._crops)(self._load_visit)

    def batch(self, step: int) -> tuple[Tensor, ...]:
        random = Random(f"{self._seed} {step}")
        views = [
            self._visit(slot, (step + slot) // _CROPS_PER_VISIT) for slot in range(self._crops)
        ]
        return stacked([_crop(random, view) for view in views])

    def loss(self, run: Run, *batch: Tensor) -> Tensor:
        darkness, truth, weight = batch
        output = run(darkness).float()
        display = cross_entropy(output[:, DISPLAY], truth[:, DISPLAY])
        return line_loss(output, truth, weight) + 5 * display

    def validate(self, run: Run) -> dict[str, float]:
        """The overlap in % of found and true cores and formulas, on crops of the `val` pages."""
        figures = {}
        for name, ids in self._ids["val"].items():
            if ids:
                random = Random(0)
                views = [self._load(number, USUAL_HEIGHT) for number in ids[:_VALIDATION_PAGES]]
                crops = [_crop(random, view) for view in views for _ in range(2)]
                darkness, truth, weight = stacked(crops)
                found, true = run(darkness).cpu() > 0, truth > 0.5
                for label, channel, counted in (
                    (name, CORE, weight > 0),
                    (f"{name} formulas", DISPLAY, weight >= 0),
                ):
                    ours, theirs = found[:, channel][counted], true[:, channel][counted]
                    if theirs.any():
                        figures[label] = float(100 * (ours & theirs).sum() / (ours | theirs).sum())
        return figures

    def _load_visit(self, slot: int, visit: int) -> _View:
        random = Random(f"{self._seed} {slot} {visit}")
        name = self._random_set(random)
        # Sizes far from the usual are rare: it is enough to recognise them, and look again.
        low, high = random.choices([(5.5, 15), (3.5, 5.5), (15, 45)], [86, 5, 9])[0]
        height = low * (high / low) ** random.random()
        return self._load(random.choice(self._ids["train"][name]), height)

    def _load(self, page_id: int, text_height: float) -> _View:
        with Session(self._engine) as session:
            page = session.get_one(LabelledPage, page_id)
            tracks = [track_of(line) for line in page.lines]
            image = decode(page.image)
            heights = [track.text_height for track in tracks]
            scale = text_height / median(heights or [USUAL_HEIGHT / first_scale(image)])
            return _View(
                resample(image, scale),
                [Track(t.baseline * scale, t.text_height * scale, t.light_on_dark) for t in tracks],
                page.lines_complete,
                [corners(box) * scale for box in displayed_formulas(page, image.shape[1])],
            )


def _crop(random: Random, view: _View) -> tuple[Array, Array, Array]:
    """The network's input, its targets, and how much each pixel counts."""
    rows, columns = view.image.shape
    centre = random.uniform(0.1, 0.9) * columns, random.uniform(0.05, 0.95) * rows
    if view.formulas and random.random() < 0.4:
        x, y = random.choice(view.formulas).mean(0)
        centre = random.gauss(x, 90), random.gauss(y, 70)
    elif view.tracks and not view.complete:
        centre = tuple(random.choice(random.choice(view.tracks).baseline))
    darkness, move = random_crop(random, view.image, centre)
    truth, weight = line_targets(view.tracks, move, CHANNELS, complete=view.complete)
    for formula in view.formulas:
        cv2.fillPoly(truth[DISPLAY], in_cells(formula, move), (1,), shift=SHIFT)
        # What looks like a line there may be marked as one, to be read if it is no formula.
        cv2.fillPoly(weight, in_cells(formula, move), (0,), shift=SHIFT)
    return darkness, truth, weight
