"""The layout map: a second network's opinion, at half the text map's scale, of what lies where.

Like the text map, it only proposes.
"""

import numpy as np

from docanalysis.arrays import Array
from docanalysis.detection.text_map import TextMap, darkness_of, shrunk
from docanalysis.runtime import OnnxNetwork

#: Running heads, feet and page numbers look alike, and are all `margin`.
KINDS = (
    *("paper", "text", "title", "list", "caption", "note", "margin"),
    *("formula", "table", "figure", "diagram"),
)
#: Input pixels: the side of a cell, and what the input's sides are multiples of.
CELL, BLOCK = 4, 32


def map_layout(network: OnnxNetwork, text_map: TextMap) -> TextMap:
    """Its channels are the probabilities of `KINDS`."""
    logits = network(darkness_of(shrunk(text_map.seen, 0.5), BLOCK))[0]
    chances = np.exp(logits - logits.max(0))
    return TextMap(chances / chances.sum(0), text_map.scale / 2, text_map.seen, CELL)


def opinions(layout: TextMap, points: Array) -> Array:
    """(..., KINDS) at page points, (..., 2)."""
    return np.moveaxis(layout.channels[:, *layout.cells(points)], 0, -1)


def line_opinions(layout: TextMap, ends: Array, rise: float) -> Array:
    """(lines, KINDS), for baselines from and to (lines, 2, 2), under text that is `rise` high."""
    along = np.linspace(0.05, 0.95, 9)[:, None]
    points = ends[:, :1] + along * (ends[:, 1:] - ends[:, :1]) - (0, 0.4 * rise)
    return opinions(layout, points).mean(1)
