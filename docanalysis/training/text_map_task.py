"""What the text map learns from: crops of the labelled pages, at many scales."""

import math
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
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from docanalysis.arrays import Array, Grey
from docanalysis.detection.text_map import (
    CHANNELS,
    CORE,
    DISPLAY,
    HEIGHT,
    LIGHT,
    TURNED,
    USUAL_HEIGHT,
    first_scale,
)
from docanalysis.graph.geometry import corners
from docanalysis.runtime import NETWORK
from docanalysis.store.tables import LabelledPage
from docanalysis.text.strips import CORE_RISE, Track
from docanalysis.training.labelled_pages import displayed_formulas, page_ids, track_of
from docanalysis.training.networks.export import Graph, image_graph
from docanalysis.training.networks.loop import Run
from docanalysis.training.networks.text_map import TextMapNetwork
from docanalysis.training.recipes import Recipe
from docanalysis.training.synthesis.wear import decode, resample

_ROWS, _COLUMNS = 256, 320
#: Decoding a page costs more than learning from a crop, so each gives this many crops.
_CROPS_PER_VISIT = 8
_VALIDATION_PAGES = 16
#: cv2 draws at fractions of a pixel, given this many binary places.
_SHIFT = 4


@dataclass(frozen=True)
class _View:
    """A labelled page at some scale."""

    image: Grey
    tracks: list[Track]
    complete: bool
    #: The corners, (4, 2), of each displayed formula.
    formulas: list[Array]


class TextMapTask:
    def __init__(self, engine: Engine, recipe: Recipe) -> None:
        self._engine, self._seed, self._recipe = engine, recipe.seed, recipe.network
        self.network: nn.Module = TextMapNetwork(self._recipe.preset)
        with Session(engine) as session:
            self._pages = {
                split: {name: page_ids(session, name, split) for name in self._recipe.data}
                for split in ("train", "val")
            }
        self._crops = max(2, self._recipe.batch_pixels // (_ROWS * _COLUMNS))
        self._visit = lru_cache(2 * self._crops)(self._load_visit)

    def description(self) -> dict[str, Any]:
        return {}

    def graphs(self, network: nn.Module) -> dict[str, Graph]:
        return {NETWORK: image_graph(network, self.batch, self._recipe.steps)}

    def batch(self, step: int) -> tuple[Tensor, ...]:
        random = Random(f"{self._seed} {step}")
        views = [
            self._visit(slot, (step + slot) // _CROPS_PER_VISIT) for slot in range(self._crops)
        ]
        return _stacked([_crop(random, view) for view in views])

    def loss(self, run: Run, *batch: Tensor) -> Tensor:
        darkness, truth, weight = batch
        output = run(darkness).float()
        core = truth[:, CORE]
        marks = cross_entropy(output[:, [CORE, TURNED]], truth[:, [CORE, TURNED]], reduction="none")
        size = (output[:, HEIGHT] - truth[:, HEIGHT]).abs()
        light = cross_entropy(output[:, LIGHT], truth[:, LIGHT], reduction="none")
        display = cross_entropy(output[:, DISPLAY], truth[:, DISPLAY])
        return 10 * (weight * (marks.sum(1) + core * (size + 0.5 * light))).mean() + 5 * display

    def validate(self, run: Run) -> dict[str, float]:
        """The overlap in % of found and true cores and formulas, on crops of the `val` pages."""
        figures = {}
        for name, ids in self._pages["val"].items():
            if ids:
                random = Random(0)
                views = [self._load(number, USUAL_HEIGHT) for number in ids[:_VALIDATION_PAGES]]
                crops = [_crop(random, view) for view in views for _ in range(2)]
                darkness, truth, weight = _stacked(crops)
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
        name = random.choices(list(self._recipe.data), list(self._recipe.data.values()))[0]
        # Sizes far from the usual are rare: it is enough to recognise them, and look again.
        low, high = random.choices([(5.5, 15), (3.5, 5.5), (15, 45)], [86, 5, 9])[0]
        height = low * (high / low) ** random.random()
        return self._load(random.choice(self._pages["train"][name]), height)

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


def _stacked(crops: list[tuple[Array, Array, Array]]) -> tuple[Tensor, ...]:
    return tuple(torch.from_numpy(np.stack(part)) for part in zip(*crops, strict=True))


def _crop(random: Random, view: _View) -> tuple[Array, Array, Array]:
    """The network's input, its targets, and how much each pixel counts."""
    rows, columns = view.image.shape
    centre = random.uniform(0.1, 0.9) * columns, random.uniform(0.05, 0.95) * rows
    if view.formulas and random.random() < 0.4:
        x, y = random.choice(view.formulas).mean(0)
        centre = random.gauss(x, 90), random.gauss(y, 70)
    elif view.tracks and not view.complete:
        centre = tuple(random.choice(random.choice(view.tracks).baseline))
    angles = [0, random.gauss(0, 1.5), random.uniform(-16, 16), random.choice([-90, 90])]
    move = cv2.getRotationMatrix2D(centre, random.choices(angles, [60, 30, 7, 3])[0], 1)
    move[:, 2] = np.round(move[:, 2] + (_COLUMNS / 2, _ROWS / 2) - centre)
    beyond = random.choice([255, 255, int(view.image[::8, ::8].mean()), 0])
    image = cv2.warpAffine(view.image, move, (_COLUMNS, _ROWS), borderValue=(beyond,))
    darkness = 1 - image[None].astype(np.float32) / 255
    if random.random() < 0.3:
        contrast = random.uniform(0.35, 1)
        darkness = darkness * contrast + random.uniform(0, 1 - contrast) * random.random()
    tracks = []
    for track in view.tracks:
        points = (track.baseline - 0.5) @ move[:, :2].T + move[:, 2]
        reach = track.text_height
        if (points.max(0) > -reach).all() and (points.min(0) - reach < (_COLUMNS, _ROWS)).all():
            tracks.append(Track(points, track.text_height, track.light_on_dark))
    truth, weight = _targets(tracks, complete=view.complete)
    for formula in view.formulas:
        polygon = [((formula @ move[:, :2].T + move[:, 2] - 1) / 2 * 2**_SHIFT).astype(np.int32)]
        cv2.fillPoly(truth[DISPLAY], polygon, (1,), shift=_SHIFT)
        # What looks like a line there may be marked as one, to be read if it is no formula.
        cv2.fillPoly(weight, polygon, (0,), shift=_SHIFT)
    return darkness, truth, weight


def _targets(tracks: list[Track], *, complete: bool) -> tuple[Array, Array]:
    cores = np.zeros((2, _ROWS, _COLUMNS), np.uint8)
    truth = np.zeros((CHANNELS, _ROWS // 2, _COLUMNS // 2), np.float32)
    weight = np.full(truth.shape[1:], float(complete), np.float32)
    ends = []
    for track in tracks:
        height = track.text_height
        middle = track.baseline - CORE_RISE * height * track.downward
        # A lone "1" or "I" needs a core wide enough to find.
        middle[[0, -1]] += np.outer((-1, 1), track.direction) * max(
            0, 0.3 * height - track.length / 2
        )
        turned = abs(track.direction[1]) > 0.7
        core = _band(middle, track, max(0.24 * height, 1.3) - 0.5, 1)
        cv2.fillPoly(cores[int(turned)], core, (255,), cv2.LINE_AA, _SHIFT)
        near = _band(middle, track, 0.6 * height, 0.5)
        cv2.fillPoly(truth[HEIGHT], near, (math.log(height / USUAL_HEIGHT),), shift=_SHIFT)
        cv2.fillPoly(truth[LIGHT], near, (float(track.light_on_dark),), shift=_SHIFT)
        cv2.fillPoly(weight, _band(middle, track, 0.9 * height, 0.5), (1,), shift=_SHIFT)
        ends += [(point, height) for point in middle[[0, -1]]]
    for point, height in ends if complete else ():
        # Where lines end decides gutters and lone figures, but is a small share of the pixels.
        cv2.circle(
            weight, (point / 2).round().astype(int).tolist(), round(0.45 * height), (2.5,), -1
        )
    truth[CORE], truth[TURNED] = (resample(core, 0.5) / np.float32(255) for core in cores)
    return truth, weight


def _band(middle: Array, track: Track, half_width: float, scale: float) -> list[Array]:
    offset = half_width * track.downward
    polygon = np.vstack([middle - offset, middle[::-1] + offset]) * scale
    return [(polygon * 2**_SHIFT).round().astype(np.int32)]
