"""Recovers strokes from an image of a diagram.

A threshold would turn a filled shape into a blob, and keep the squares of the paper. So the stroke
map, a text map with four more channels, redraws outlines and arrows as unbroken thin lines. A piece
of text becomes one stroke along its core.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.detection.bands import Bands, Cells, find_cells, probability
from docanalysis.detection.text_map import CORE, TextMap, map_text, text_height_from_afar
from docanalysis.diagrams.geometry import Strokes, as_pairs, unit_vectors
from docanalysis.diagrams.stroke_graph import Appearance, StrokeGraph, stroke_graph
from docanalysis.ink.skeleton import skeleton_strokes
from docanalysis.runtime import OnnxNetwork
from docanalysis.text.strips import CORE_RISE

#: Logits: of a line; that a line there is an outline, not an arrow; of an arrow's head; of the
#: inside of a shape.
LINE, OUTLINE, HEAD, INSIDE = range(4, CHANNELS := 8)
#: Which of a stroke's traits is its mean probability of being an outline.
OUTLINE_TRAIT = 3
#: Below even odds, since InstGNN can reject a false stroke but cannot add a lost one.
_LEAST_LOGIT = -0.7
#: Input pixels to a text height. Larger, short arrows show better; smaller, whole shapes do.
_HEIGHTS = 10.5, 14.5, 8
#: The side of the thumbnail of the area that a stroke encloses.
_THUMBNAIL = 6


@dataclass(frozen=True)
class Recovered:
    #: In the image's pixels. The first are the components of `cells`.
    paths: list[Array]
    #: The text's. None if there is none.
    cells: Cells | None
    #: Of each piece of text.
    text_heights: Array
    #: The usual text height.
    unit: float
    appearance: Appearance

    def graph(self) -> StrokeGraph:
        return stroke_graph([path / self.unit for path in self.paths], self.appearance)


def recover(network: OnnxNetwork, image: Grey) -> Recovered | None:
    """None where there is no line."""
    return next(recoveries(network, image), None)


def recoveries(network: OnnxNetwork, image: Grey) -> Iterator[Recovered]:
    """At the best scale, and then at others."""
    height = text_height_from_afar(network, image)
    for scale in [own / height for own in _HEIGHTS] if height else [None]:
        if recovered := _recovered(map_text(network, image, scale)):
            yield recovered


def _recovered(found: TextMap) -> Recovered | None:
    lines = [
        found.page_points(*path.T) for path in skeleton_strokes(found.channels[LINE] > _LEAST_LOGIT)
    ]
    if not lines:
        return None
    cells, cores, heights = find_cells(found), [], np.zeros(0)
    unit = _HEIGHTS[0] / found.scale
    if len(cells.component):
        bands = Bands(cells, cells.component)
        tracks, heights = [ways[0] for ways in bands.all_tracks()], bands.text_height
        cores = [t.baseline - CORE_RISE * t.text_height * t.downward for t in tracks]
        unit = float(np.quantile(heights, 0.5, weights=bands.length, method="inverted_cdf"))
    appearance = _appearance(found, cores + lines, heights / unit, unit)
    return Recovered(cores + lines, cells if cores else None, heights, unit, appearance)


def _appearance(found: TextMap, paths: list[Array], text_heights: Array, unit: float) -> Appearance:
    strokes = Strokes([path / unit for path in paths])
    rows, columns = found.cells(as_pairs(strokes.path) * unit)
    along = probability(found.channels[[CORE, LINE, OUTLINE, HEAD]][:, rows, columns])
    aside = 0.55j * unit_vectors(np.gradient(strokes.path, axis=1))
    beside = found.cells(as_pairs(np.stack([strokes.path + aside, strokes.path - aside], 1)) * unit)
    beyond = found.cells(as_pairs(strokes.ends + 0.7 * strokes.heading) * unit)
    _, areas, boxes, _ = cv2.connectedComponentsWithStats(
        (found.channels[INSIDE] > 0).view(np.uint8), connectivity=4
    )
    # The upper quartile is an area's number if half of one side lies in it.
    touched = np.sort(areas[beside].reshape(len(paths), -1), 1)
    enclosure = touched[:, 3 * touched.shape[1] // 4 + 3]
    looks = np.zeros((len(boxes), _THUMBNAIL**2 + 2))
    for area in np.setdiff1d(enclosure, 0):
        x, y, width, height, _ = boxes[area]
        own = (areas[y : y + height, x : x + width] == area).astype(np.float32)
        thumbnail = cv2.resize(own, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
        looks[area] = *thumbnail.ravel(), *(2 * boxes[area, 2:4] / (found.scale * unit))
    traits = [
        np.pad(text_heights, (0, len(paths) - len(text_heights))),
        along.mean(2).T,
        along[1].min(1),
        along[2][:, [0, -1]],
        along[3][:, [0, -1]],
        along[3][:, :6].max(1),
        along[3][:, -6:].max(1),
        probability(found.channels[INSIDE][beside]).mean(2),
        *(probability(found.channels[channel][beyond]) for channel in (HEAD, INSIDE)),
        looks[enclosure],
    ]
    return Appearance(np.column_stack(traits), enclosure)
