"""Cuts a line out of a page as the CRNN wants it: level, at one height, dark on light.

A line's *text height* is about the height of its capitals. All lengths here are multiples of it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey

STRIP_ROWS = 32
ABOVE_BASELINE = 1.35
BELOW_BASELINE = 0.5
END_MARGIN = 0.5
#: How far letters reach from the baseline. A strip has some paper beyond that.
ASCENT, DESCENT = 1.1, 0.32
#: Grey levels. Fainter marks are not stretched to full black.
_LEAST_CONTRAST = 24


@dataclass(frozen=True)
class Track:
    """Where a line runs. `baseline` is (points, 2) as x, y in reading direction."""

    baseline: Array
    text_height: float
    light_on_dark: bool = False

    @property
    def length(self) -> float:
        return math.dist(self.baseline[0], self.baseline[-1])

    @property
    def direction(self) -> Array:
        return (self.baseline[-1] - self.baseline[0]) / self.length

    @property
    def downward(self) -> Array:
        return self.direction[::-1] * (-1, 1)

    @property
    def strip_pixel(self) -> float:
        """The side of one strip pixel, in page pixels."""
        return (ABOVE_BASELINE + BELOW_BASELINE) * self.text_height / STRIP_ROWS

    def outline(self) -> Array:
        """The polygon round the line's type, from its top left, clockwise."""
        down = self.text_height * self.downward
        return np.vstack([self.baseline - ASCENT * down, self.baseline[::-1] + DESCENT * down])

    def locate(self, columns: Array, rows: Array) -> Array:
        """Page points, (..., 2), of strip coordinates of one shape."""
        along = columns * self.strip_pixel - END_MARGIN * self.text_height
        below = rows * self.strip_pixel - ABOVE_BASELINE * self.text_height
        direction, downward = self.direction, self.downward
        knots = self.baseline - self.baseline[0]
        below = below + np.interp(along, knots @ direction, knots @ downward)
        return self.baseline[0] + along[..., None] * direction + below[..., None] * downward


def cut_strip(page: Grey, track: Track, rows: int = STRIP_ROWS) -> Grey:
    """The line along `track`, `rows` high, with a margin at either end."""
    columns = (track.length + 2 * END_MARGIN * track.text_height) / track.strip_pixel
    zoom = rows / STRIP_ROWS
    # Sample about every page pixel and then average, or thin strokes would fall between samples.
    samples = max(1, min(4, math.ceil(track.strip_pixel / zoom - 0.35)))
    size = (max(1, round(columns * zoom)), rows)
    step = 1 / (zoom * samples)
    centres = (np.arange(size[0] * samples) + 0.5) * step
    top = track.locate(centres, np.zeros_like(centres)) - 0.5  # OpenCV counts from pixel centres.
    drop = (np.arange(rows * samples)[:, None] + 0.5) * step * track.strip_pixel * track.downward
    pieces = [
        _sample(page, top[start : start + 4096], drop) for start in range(0, len(top), 4096)
    ]  # cv2.remap takes no side over 32,767 pixels.
    strip = cv2.resize(np.hstack(pieces), size, interpolation=cv2.INTER_AREA)
    return 255 - strip if track.light_on_dark else strip


def _sample(page: Grey, top: Array, drop: Array) -> Grey:
    last = np.array(page.shape[::-1]) - 1
    low = np.clip(top.min(0) + drop.min(0), 0, last).astype(int)
    high = np.clip(top.max(0) + drop.max(0), 0, last).astype(int) + 2
    top, drop = (top - low).astype(np.float32), drop.astype(np.float32)
    return cv2.remap(
        page[low[1] : high[1], low[0] : high[0]],
        top[:, 0] + drop[:, :1],
        top[:, 1] + drop[:, 1:],
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )


def stack_strips(strips: Sequence[Grey], columns: int | None = None) -> Array:
    """The CRNN's input, (strips, 1, rows, columns), with paper after the shorter strips."""
    widest = max(strip.shape[1] for strip in strips)
    batch = np.zeros((len(strips), 1, STRIP_ROWS, columns or -(-widest // 4) * 4), np.float32)
    for row, strip in zip(batch, strips, strict=True):
        row[0, :, : strip.shape[1]] = _ink(strip)
    return batch


def ink_levels(strip: Grey) -> tuple[int, int]:
    """The grey levels of a strip's ink and of its paper."""
    darker = np.cumsum(cv2.calcHist([strip], [0], None, [256], [0, 256]))
    ink, paper = np.searchsorted(darker, [0.01 * strip.size, 0.75 * strip.size]).tolist()
    return ink, paper


def _ink(strip: Grey) -> Array:
    """float32 darkness, stretched so that the strip's paper is 0 and its ink about 1."""
    ink, paper = ink_levels(strip)
    levels = (paper - np.arange(256)) / max(paper - ink, _LEAST_CONTRAST)
    return cv2.LUT(strip, levels.clip(-0.5, 1.5).astype(np.float32))
