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

#: Fewer would be faster, but lose small print.
_FIRST_LOOK_PIXELS = 1_000_000
_GLANCE_PIXELS = 60_000, 240_000, 800_000
#: Input pixels. Smaller text all looks about seven high; larger breaks into strokes from closer by.
_TELLING, _LARGE = 9.5, 20
_MOST_PIXELS = 24_000_000
#: The network halves its input four times.
_BLOCK = 16
#: Input pixels of paper put round the page, for type that touches its edge.
_BORDER = 8


@dataclass(frozen=True)
class TextMap:
    #: (channels, rows, columns).
    channels: Array
    #: Input pixels for each page pixel.
    scale: float
    #: The page at the text map's scale.
    seen: Grey
    #: The side of a cell, in input pixels.
    cell: int = 2

    def page_points(self, columns: Array, rows: Array) -> Array:
        """The middles of cells, as (cells, 2) of x, y."""
        return (self.cell * (np.stack([columns, rows], 1) + 0.5) - _BORDER) / self.scale

    def cells(self, points: Array) -> tuple[Array, Array]:
        """The rows and columns of the cells nearest to page points, (..., 2)."""
        last = np.array(self.channels.shape[:0:-1]) - 1
        cells = np.clip((points * self.scale + _BORDER) // self.cell, 0, last).astype(int)
        return cells[..., 1], cells[..., 0]

    def on_cells_of(self, other: "TextMap", values: Array) -> Array:
        """One value for each of this map's cells, interpolated to those of another."""
        step = other.cell / other.scale * self.scale / self.cell
        first = (
            other.page_points(*np.zeros((2, 1)))[0, 0] * self.scale + _BORDER
        ) / self.cell - 0.5
        move, size = np.array([[step, 0, first], [0, step, first]]), other.channels.shape[:0:-1]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(values, move, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def text_heights(self, rows: Array, columns: Array) -> Array:
        """In page pixels."""
        return USUAL_HEIGHT * np.exp(self.channels[HEIGHT, rows, columns].clip(-2, 3)) / self.scale


def first_scale(page: Grey) -> float:
    return min(max(math.sqrt(_FIRST_LOOK_PIXELS / page.size), 1 / 6), 1.15)


def map_text(network: OnnxNetwork, page: Grey, scale: float | None = None) -> TextMap:
    """Takes its scale from the text it sees, never from the resolution that a file claims."""
    scale = min(scale, 2, math.sqrt(_MOST_PIXELS / page.size)) if scale else first_scale(page)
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


def text_height_from_afar(network: OnnxNetwork, page: Grey) -> float | None:
    """For images whose letters may be so large that, from close by, only their strokes are seen."""
    height, telling = None, False
    for pixels in _GLANCE_PIXELS:
        look = _look(network, page, min(math.sqrt(pixels / page.size), 2))
        heights = _seen_heights(look)
        seen = float(np.median(heights)) * look.scale if heights.size else 0
        # From far off a drawing's lines may pass for text, but then a closer look sees small text.
        if telling and not 0 < seen < _TELLING:
            break
        if seen:
            height, telling = seen / look.scale, seen > _TELLING
        if seen > _LARGE or (telling and pixels > _GLANCE_PIXELS[0]):
            break
    return height


def _seen_heights(found: TextMap) -> Array:
    rows, columns = np.nonzero((found.channels[[CORE, TURNED], :, ::4] > 0).any(0))
    return found.text_heights(rows, 4 * columns)


def _look(network: OnnxNetwork, page: Grey, scale: float) -> TextMap:
    seen = shrunk(page, scale)
    return TextMap(network(darkness_of(seen, _BLOCK))[0], scale, seen)


def shrunk(page: Grey, scale: float) -> Grey:
    while scale <= 0.5 and min(page.shape) > 1:  # Halving has a fast path in OpenCV.
        even = page[: len(page) // 2 * 2, : page.shape[1] // 2 * 2]
        page = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        scale *= 2
    return cv2.resize(page, None, fx=scale, fy=scale) if min(page.shape) * scale >= 1 else page


def darkness_of(page: Grey, block: int) -> Array:
    """A map's input, with paper round it up to sides that are multiples of `block`."""
    below, right = (_BORDER + -(side + 2 * _BORDER) % block for side in page.shape)
    paper = float(np.median(page[::8, ::8]))
    page = cv2.copyMakeBorder(
        page, _BORDER, below, _BORDER, right, cv2.BORDER_CONSTANT, value=(paper,)
    )
    return cv2.LUT(page, np.linspace(1, 0, 256, dtype=np.float32))[None, None]
