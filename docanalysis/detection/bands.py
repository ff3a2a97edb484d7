"""Candidates: the connected pieces of the text map, and the lines that they are joined into.

Geometry is in page pixels, in the *level frame*: turned so that x runs along the text.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from docanalysis.arrays import Array
from docanalysis.detection.text_map import CORE, LIGHT, TURNED, TextMap
from docanalysis.text.strips import CORE_RISE, Track

#: Below even odds, so that doubtful marks reach the Bayes network.
_LEAST_LOGIT = -0.6
#: Text heights between the points of a baseline.
_KNOT_SPACING = 6


def probability(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def rotation(angle: float) -> Array:
    """Its rows are the page directions of x and y in a frame turned clockwise by `angle`."""
    cosine, sine = math.cos(angle), math.sin(angle)
    return np.array([[cosine, sine], [-sine, cosine]])


@dataclass(frozen=True)
class Cells:
    """The map's cells that may be in a core. Arrays have one entry for each."""

    component: Array
    x: Array
    y: Array
    strength: Array
    text_height: Array
    light: Array
    #: The level frame of a turned cell is a further quarter turn clockwise.
    turned: Array
    #: Radians clockwise, of the page's text.
    skew: float
    #: In page pixels.
    side: float


def find_cells(text_map: TextMap) -> Cells:
    level, sideways = text_map.channels[CORE], text_map.channels[TURNED]
    parts, count = [], 0
    for turned, own, other in ((False, level, sideways), (True, sideways, level)):
        marked = (own > _LEAST_LOGIT) & (own >= other)
        rows, columns = np.divmod(np.flatnonzero(marked), marked.shape[1])
        found, labels = cv2.connectedComponents(marked.view(np.uint8), connectivity=4)
        flags = np.full(len(rows), turned)
        parts.append((rows, columns, labels[rows, columns] - 1 + count, own[rows, columns], flags))
        count += found - 1
    rows, columns, component, logits, turned_cells = map(np.concatenate, zip(*parts, strict=True))
    points, heights = text_map.page_points(columns, rows), text_map.text_heights(rows, columns)
    points[turned_cells] = points[turned_cells] @ rotation(math.pi / 2).T
    skew = _skew(component, points, heights)
    x, y = rotation(skew) @ points.T
    light = probability(text_map.channels[LIGHT, rows, columns])
    side = 2 / text_map.scale
    return Cells(component, x, y, probability(logits), heights, light, turned_cells, skew, side)


def _skew(component: Array, points: Array, heights: Array) -> float:
    """The median tilt of the long components."""
    sizes = np.bincount(component)
    x, y = (axis - (np.bincount(component, axis) / sizes)[component] for axis in points.T)
    spread = np.bincount(component, x * x)
    long = spread > 2 * np.bincount(component, heights**2)
    if not long.any():
        return 0
    slopes = np.bincount(component, x * y)[long] / spread[long]
    return math.atan(np.quantile(slopes, 0.5, weights=sizes[long], method="inverted_cdf"))


class Bands:
    """Groups of cells, each with a curve through it. Arrays have one entry for each group."""

    def __init__(self, cells: Cells, group: Array) -> None:
        self.skew = cells.skew
        weight = cells.strength
        mass, sizes = np.bincount(group, weight), np.bincount(group)
        self.count = len(sizes)

        def mean(values: Array) -> Array:
            return np.bincount(group, weight * values) / mass

        self.text_height = mean(cells.text_height)
        self.strength = mass / sizes
        self.light = mean(cells.light) > 0.5
        self.turned = mean(cells.turned) > 0.5
        self.left, self.right = np.full(self.count, np.inf), np.full(self.count, -np.inf)
        np.minimum.at(self.left, group, cells.x - cells.side / 2)
        np.maximum.at(self.right, group, cells.x + cells.side / 2)
        self.length = self.right - self.left
        self.thickness = sizes * cells.side**2 / self.length
        self.middle = mean(cells.y)

        across = cells.x - mean(cells.x)[group]
        # A short band says little of its own tilt, and so keeps the page's.
        slope = mean(across * cells.y) / (mean(across**2) + self.text_height**2)
        pieces = np.maximum(1, self.length // (_KNOT_SPACING * self.text_height)).astype(int)
        first = np.cumsum(pieces) - pieces
        share = (cells.x - self.left[group]) / self.length[group]
        piece = first[group] + (share * pieces[group]).astype(int)
        piece_mass = np.bincount(piece, weight)
        filled = piece_mass > 0
        sums = np.stack([np.bincount(piece, weight * axis) for axis in (cells.x, cells.y)], 1)
        self._knots = sums[filled] / piece_mass[filled, None]
        self._ends = np.cumsum(filled)[first + pieces - 1]
        self._starts = np.concatenate([[0], self._ends])[:-1]
        start, end = self._knots[self._starts], self._knots[self._ends - 1]
        #: The y of the core at either end.
        self.left_y = start[:, 1] + slope * (self.left - start[:, 0])
        self.right_y = end[:, 1] + slope * (self.right - end[:, 0])

    def all_tracks(self) -> list[list[Track]]:
        """The ways in which each band can be read: one, or down and up if it is turned."""
        return [self._tracks(index) for index in range(self.count)]

    def _tracks(self, index: int) -> list[Track]:
        height, light = float(self.text_height[index]), bool(self.light[index])
        core = np.vstack(
            [
                (self.left[index], self.left_y[index]),
                self._knots[self._starts[index] : self._ends[index]],
                (self.right[index], self.right_y[index]),
            ]
        )
        to_page = rotation(self.skew + math.pi / 2 * self.turned[index])
        core[:, 1] += CORE_RISE * height
        track = Track(core @ to_page, height, light)
        return [track, track.upside_down()] if self.turned[index] else [track]
