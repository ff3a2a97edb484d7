"""Frames a page's labelled lines as the text map does, so that training sees what reading will."""

from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cache

import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.detection.bands import Bands, Cells, find_cells, rotation
from docanalysis.detection.text_map import map_text
from docanalysis.graph.geometry import corners
from docanalysis.runtime import TEXT, OnnxNetwork, model_folder
from docanalysis.text.reader import LineReader
from docanalysis.text.strips import CORE_RISE, Track
from docanalysis.training.line_fitting import LooseLine

#: Text heights from the middle of a labelled line to that of a core which belongs to it.
_OFF_CENTRE = 0.6
#: Text heights by which the cores may fall short of the box, at either end.
_SHORTFALL = 1.5


@cache
def _models() -> tuple[OnnxNetwork, LineReader]:
    return OnnxNetwork(model_folder("detector")), LineReader(model_folder(TEXT))


def found_tracks(page: Grey, lines: Sequence[LooseLine]) -> list[Track | None]:
    """None where the map does not see the whole line."""
    if not lines:
        return []
    network, reader = _models()
    cells = find_cells(map_text(network, page))
    choices = [_tracks(cells, line) for line in lines]
    # Whether a line runs up or down shows in how it reads.
    return [
        reader.read(page, [own])[0].track if len(own) > 1 else next(iter(own), None)
        for own in choices
    ]


def _tracks(cells: Cells, line: LooseLine) -> list[Track]:
    x0, y0, x1, y1 = line.box
    turned = y1 - y0 > 1.5 * (x1 - x0) and len(line.text) > 2
    to_page = rotation(cells.skew + turned * np.pi / 2)
    box = corners(line.box) @ to_page.T
    (left, top), (right, bottom) = box.min(0), box.max(0)
    x, y = cells.x, cells.y
    near = np.flatnonzero((x > left) & (x < right) & (y > top) & (y < bottom))
    near = near[cells.turned[near] == turned]
    middle: Array | float = (top + bottom) / 2
    if line.baseline and not turned:
        points = np.array(sorted(map(tuple, line.baseline))) @ to_page.T
        middle = np.interp(x[near], *points.T) - CORE_RISE * cells.text_height[near]
    _, piece = np.unique(cells.component[near], return_inverse=True)
    off = np.bincount(piece, (y[near] - middle) / cells.text_height[near]) / np.bincount(piece)
    if not len(near := near[np.abs(off)[piece] < _OFF_CENTRE]):
        return []
    arrays = (own.name for own in fields(cells) if own.type is Array)
    own = replace(cells, **{name: getattr(cells, name)[near] for name in arrays})
    band = Bands(own, np.zeros(len(near), int))
    if max(band.left[0] - left, right - band.right[0]) > _SHORTFALL * band.text_height[0]:
        return []
    # A stop or a quotation mark may lie beyond the core.
    slack = 0.3 * band.text_height
    band.left, band.right = (
        np.minimum(band.left, left + slack),
        np.maximum(band.right, right - slack),
    )
    return band.all_tracks()[0]
