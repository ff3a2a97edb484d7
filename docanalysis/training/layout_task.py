"""What the layout map learns from: pages, of which each data set labels only some kinds."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from random import Random
from statistics import median
from typing import Any

import cv2
import numpy as np
import torch
from sqlalchemy import Engine
from sqlalchemy.orm import Session
from torch import Tensor

from docanalysis.arrays import Array, Grey
from docanalysis.detection.layout_map import CELL, KINDS
from docanalysis.detection.text_map import USUAL_HEIGHT, first_scale, shrunk
from docanalysis.graph.geometry import corners
from docanalysis.store.tables import LabelledPage
from docanalysis.training.labelled_pages import labelled_kinds, page_ids, true_regions
from docanalysis.training.map_crops import SHIFT, stacked
from docanalysis.training.map_task import MapTask
from docanalysis.training.networks.layout_map import LayoutMapNetwork
from docanalysis.training.networks.loop import Run
from docanalysis.training.recipes import Recipe
from docanalysis.training.synthesis.wear import decode, resample

_ROWS, _COLUMNS = 448, 384
#: Pixels. Pages are kept in memory at this text height, which is more than any crop needs.
_KEPT_HEIGHT = 8
_KEPT_PAGES, _VALIDATION_PAGES = 6000, 40
_MAPPED = {"header": "margin", "footer": "margin", "page_number": "margin"}
#: Thin kinds cover few cells, and so each counts for more.
_WEIGHTS = {"title": 2, "caption": 2, "formula": 2.5, "margin": 1.5}
#: The labels of cells that are not simply one kind: what the set leaves out; a line of text.
_UNLABELLED, _SOME_TEXT = len(KINDS), len(KINDS) + 1


@dataclass(frozen=True)
class _Page:
    image: Grey
    #: Each label with its corners, in the order of painting.
    areas: list[tuple[int, Array]]
    #: (labels, KINDS): the kinds that each label may stand for.
    allowed: Array


class LayoutTask(MapTask):
    def __init__(self, engine: Engine, recipe: Recipe) -> None:
        super().__init__(engine, recipe, LayoutMapNetwork(recipe.network.preset), page_ids)
        names = self._recipe.data
        with Session(engine) as session:
            self._kinds = {n: self._recipe.kinds.get(n, labelled_kinds(session, n)) for n in names}
        self._page = lru_cache(_KEPT_PAGES)(self._load)

    def description(self) -> dict[str, Any]:
        return {"kinds": KINDS}

    def batch(self, step: int) -> tuple[Tensor, ...]:
        random, data = Random(f"{self._seed} {step}"), self._recipe.data
        count = max(2, self._recipe.batch_pixels // (_ROWS * _COLUMNS))
        return stacked(
            _crop(random, self._page(name, random.choice(self._ids["train"][name])))
            for name in random.choices(list(data), list(data.values()), k=count)
        )

    def loss(self, run: Run, *batch: Tensor) -> Tensor:
        darkness, allowed, weight = batch
        chances = run(darkness).float().permute(0, 2, 3, 1).softmax(3)
        return -(weight * ((chances * allowed).sum(3) + 1e-6).log()).mean()

    def validate(self, run: Run) -> dict[str, float]:
        """The overlap in % of the found and the true cells of each kind, on the `val` pages."""
        shared, either = defaultdict[str, int](int), defaultdict[str, int](int)
        for name, ids in self._ids["val"].items():
            for number in ids[:_VALIDATION_PAGES]:
                darkness, allowed, _ = stacked([_crop(Random(number), self._page(name, number))])
                found = run(darkness).cpu().argmax(1)
                for kind in {"title", "caption", *KINDS[7:]}.intersection(self._kinds[name]):
                    ours = found == KINDS.index(kind)
                    theirs = allowed[..., KINDS.index(kind)] > 0
                    shared[f"{name} {kind}"] += int((ours & theirs).sum())
                    either[f"{name} {kind}"] += int(torch.logical_or(ours, theirs).sum())
        return {key: 100 * shared[key] / either[key] for key in sorted(either) if either[key]}

    def _load(self, name: str, number: int) -> _Page:
        with Session(self._engine) as session:
            page = session.get_one(LabelledPage, number)
            image, trusted = decode(page.image), self._kinds[name]
            heights = [line.text_height for line in page.lines if line.text_height]
            scale = _KEPT_HEIGHT / median(heights or [USUAL_HEIGHT / first_scale(image)])
            areas = [(_SOME_TEXT, line.box) for line in page.lines if line.box and not trusted] + [
                (KINDS.index(_MAPPED.get(kind, kind)), box)
                for kind, box in true_regions(page, image.shape[1])
                if kind in trusted and _MAPPED.get(kind, kind) in KINDS
            ]
        areas.sort(key=lambda area: -np.prod(np.subtract(area[1][2:], area[1][:2])))
        scaled = [(label, corners(box) * scale) for label, box in areas]
        return _Page(shrunk(image, scale), scaled, _allowed(trusted))


def _allowed(trusted: Collection[str]) -> Array:
    labelled = {_MAPPED.get(kind, kind) for kind in trusted}
    labelled |= {"diagram"} if "figure" in labelled else set()
    # A set that labels plain text labels everything. Any other says only what a cell is not.
    rest = [kind == "paper" or not labelled & {kind, "text"} for kind in KINDS]
    text = [kind not in ("formula", "figure", "diagram") for kind in KINDS]
    return np.vstack([np.eye(len(KINDS)), rest, text]).astype(np.float32)


def _crop(random: Random, page: _Page) -> tuple[Array, Array, Array]:
    """The network's input, the kinds that each cell may be, and how much it counts."""
    image = resample(page.image, random.triangular(3, 7.5, 4.4) / _KEPT_HEIGHT)
    size, stretch = np.array(image.shape[::-1]), random.lognormvariate(0, 0.08)
    spare = np.abs(size - (_COLUMNS, _ROWS)) / 2 + 20
    centre = size / 2 + spare * (random.uniform(-1, 1), random.uniform(-1, 1))
    angle = random.choices([0, random.gauss(0, 1), random.uniform(-12, 12)], [70, 27, 3])[0]
    move = cv2.getRotationMatrix2D((0, 0), angle, 1) * (stretch, 1, 0)
    move[:, 2] = np.round(np.array([_COLUMNS, _ROWS]) / 2 - move[:, :2] @ centre)
    paper = float(np.median(image[::8, ::8]))
    darkness = 1 - cv2.warpAffine(
        image, move, (_COLUMNS, _ROWS), borderValue=(paper,)
    ) / np.float32(255)
    if random.random() < 0.5:
        darkness = darkness ** random.lognormvariate(0, 0.3) * random.uniform(0.6, 1)
        darkness += random.uniform(0, 0.25) * (random.random() < 0.3)
    fine = np.full((_ROWS, _COLUMNS), _UNLABELLED, np.uint8)
    for label, points in page.areas:
        moved = (points * size / page.image.shape[::-1]) @ move[:, :2].T + move[:, 2] - 0.5
        cv2.fillPoly(fine, [(moved * 2**SHIFT).astype(np.int32)], (label,), shift=SHIFT)
    labels = fine[CELL // 2 :: CELL, CELL // 2 :: CELL]
    weights = np.array([*(_WEIGHTS.get(kind, 1) for kind in KINDS), 1, 1], np.float32)
    return darkness[None].astype(np.float32), page.allowed[labels], weights[labels]
