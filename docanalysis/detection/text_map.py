"""The text map: a convolutional network's opinion, at reduced scale, of where lines run.

It marks each line's *core*, a band half a text height thick, so that close lines stay apart.
It only proposes. The Bayes network decides what is text.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.runtime import OnnxNetwork

CHANNELS = 5
#: The logit of a core; the log of the text height over `USUAL_HEIGHT`; the logit of light on
#: dark; the logit of the core of a line that runs up or down; the logit of a displayed formula.
CORE, HEIGHT, LIGHT, TURNED, DISPLAY = range(CHANNELS)
#: Input pixels. The network is at its best near this text height.
USUAL_HEIGHT = 9

_FIRST_LOOK_PIXELS = 1_000_000
_MOST_PIXELS = 24_000_000
#: The network halves its input four times.
_BLOCK = 16
#: Input pixels of paper put round the page, for type that touches its edge.
_BORDER = 8


@dataclass(frozen=True)
class TextMap:
    #: (CHANNELS, rows, columns). A cell is two input pixels wide.
    channels: Array
    #: Input pixels for each page pixel.
    scale: float

    def page_points(self, columns: Array, rows: Array) -> Array:
        """The middles of cells, as (cells, 2) of x, y."""
        return (2 * np.stack([columns, rows], 1) + 1 - _BORDER) / self.scale

    def cells(self, points: Array) -> tuple[Array, Array]:
        """The rows and columns of the cells nearest to page points, (..., 2)."""
        last = np.array(self.channels.shape[:0:-1]) - 1
        cells = np.clip((points * self.scale + _BORDER) // 2, 0, last).astype(int)
        return cells[..., 1], cells[..., 0]

    def text_heights(self, rows: Array, columns: Array) -> Array:
        """In page pixels."""
        return USUAL_HEIGHT * np.exp(self.channels[HEIGHT, rows, columns].clip(-2, 3)) / self.scale


def first_scale(page: Grey) -> float:
    return min(max(math.sqrt(_FIRST_LOOK_PIXELS / page.size), 1 / 6), 1.15)


def map_text(network: OnnxNetwork, page: Grey) -> TextMap:
    """Takes its scale from the text it sees, never from the resolution that a file claims."""
    scale = first_scale(page)
    found = _look(network, page, scale)
    if not (heights := _seen_heights(found)).size:
        # Perhaps a close-up, whose letters are too large to be seen as text.
        if not (heights := _seen_heights(far := _look(network, page, scale / 4))).size:
            return found
        found = far
    small, usual = np.quantile(heights, [0.2, 0.5])
    if small * found.scale < 6:
        better = min(7.5 / small, 2, math.sqrt(_MOST_PIXELS / page.size))
    elif usual * found.scale > 18:
        better = max(1.3 * USUAL_HEIGHT / usual, 7.5 / small)
    else:
        return found
    return found if 0.85 < better / found.scale < 1.15 else _look(network, page, better)


def _seen_heights(found: TextMap) -> Array:
    rows, columns = np.nonzero((found.channels[[CORE, TURNED], :, ::4] > 0).any(0))
    return found.text_heights(rows, 4 * columns)


def _look(network: OnnxNetwork, page: Grey, scale: float) -> TextMap:
    remaining = scale
    while remaining <= 0.5 and min(page.shape) > 1:  # Halving has a fast path in OpenCV.
        even = page[: len(page) // 2 * 2, : page.shape[1] // 2 * 2]
        page, remaining = (
            cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
            2 * remaining,
        )
    if min(page.shape) * remaining >= 1:
        page = cv2.resize(page, None, fx=remaining, fy=remaining)
    below, right = (_BORDER + -side % _BLOCK for side in page.shape)
    paper = float(np.median(page[::8, ::8]))
    page = cv2.copyMakeBorder(
        page, _BORDER, below, _BORDER, right, cv2.BORDER_CONSTANT, value=(paper,)
    )
    darkness = cv2.LUT(page, np.linspace(1, 0, 256, dtype=np.float32))
    return TextMap(network(darkness[None, None])[0], scale)
