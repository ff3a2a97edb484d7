"""What the text map and the stroke map share: crops of an image, and its text lines as targets."""

import math
from collections.abc import Iterable, Sequence
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from docanalysis.arrays import Array, Grey
from docanalysis.detection.text_map import CORE, HEIGHT, LIGHT, TURNED, USUAL_HEIGHT
from docanalysis.text.strips import CORE_RISE, Track
from docanalysis.training.synthesis.wear import resample

ROWS, COLUMNS = 256, 320
#: cv2 draws at fractions of a pixel, given this many binary places.
SHIFT = 4


def stacked(crops: Iterable[Sequence[Array]]) -> tuple[Tensor, ...]:
    return tuple(torch.from_numpy(np.stack(part)) for part in zip(*crops, strict=True))


def random_crop(
    random: Random, image: Grey, centre: tuple[float, ...], size: tuple[int, int] = (COLUMNS, ROWS)
) -> tuple[Array, Array]:
    """A network's input, (1, rows, columns), and the affine map that leads into it."""
    angles = [0, random.gauss(0, 1.5), random.uniform(-16, 16), random.choice([-90, 90])]
    move = cv2.getRotationMatrix2D(centre, random.choices(angles, [60, 30, 7, 3])[0], 1)
    move[:, 2] = np.round(move[:, 2] + np.divide(size, 2) - centre)
    beyond = random.choice([255, 255, int(image[::8, ::8].mean()), 0])
    darkness = 1 - cv2.warpAffine(image, move, size, borderValue=(beyond,))[None] / np.float32(255)
    if random.random() < 0.3:
        contrast = random.uniform(0.35, 1)
        darkness = darkness * contrast + random.uniform(0, 1 - contrast) * random.random()
    return darkness, move


def in_cells(points: Array, move: Array) -> list[Array]:
    """An image's points in a crop's map, as cv2 draws them."""
    return [((points @ move[:, :2].T + move[:, 2] - 1) / 2 * 2**SHIFT).astype(np.int32)]


def line_loss(output: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    marks = cross_entropy(output[:, [CORE, TURNED]], truth[:, [CORE, TURNED]], reduction="none")
    size = (output[:, HEIGHT] - truth[:, HEIGHT]).abs()
    light = cross_entropy(output[:, LIGHT], truth[:, LIGHT], reduction="none")
    return 10 * (weight * (marks.sum(1) + truth[:, CORE] * (size + 0.5 * light))).mean()


def line_targets(
    lines: Iterable[Track], move: Array, channels: int, *, complete: bool
) -> tuple[Array, Array]:
    """A crop's targets, and how much each cell counts for its lines."""
    tracks = []
    for track in lines:
        points = (track.baseline - 0.5) @ move[:, :2].T + move[:, 2]
        reach = track.text_height
        if (points.max(0) > -reach).all() and (points.min(0) - reach < (COLUMNS, ROWS)).all():
            tracks.append(Track(points, track.text_height, track.light_on_dark))
    cores = np.zeros((2, ROWS, COLUMNS), np.uint8)
    truth = np.zeros((channels, ROWS // 2, COLUMNS // 2), np.float32)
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
        cv2.fillPoly(cores[int(turned)], core, (255,), cv2.LINE_AA, SHIFT)
        near = _band(middle, track, 0.6 * height, 0.5)
        cv2.fillPoly(truth[HEIGHT], near, (math.log(height / USUAL_HEIGHT),), shift=SHIFT)
        cv2.fillPoly(truth[LIGHT], near, (float(track.light_on_dark),), shift=SHIFT)
        cv2.fillPoly(weight, _band(middle, track, 0.9 * height, 0.5), (1,), shift=SHIFT)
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
    return [(polygon * 2**SHIFT).round().astype(np.int32)]
