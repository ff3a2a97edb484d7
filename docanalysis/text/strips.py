"""Cuts a line out of a page as the CRNN wants it: level, at one height, dark on light.

A line's *text height* is about the height of its capitals. All lengths here are multiples of it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey

STRIP_ROWS = 32
ABOVE_BASELINE = 1.35
BELOW_BASELINE = 0.5
END_MARGIN = 0.5
#: How far letters reach from the baseline. A strip has some paper beyond that.
ASCENT, DESCENT = 1.1, 0.32
#: From the baseline to the middle of the line's letters.
CORE_RISE = 0.42
#: Grey levels. Fainter marks are not stretched to full black.
_LEAST_CONTRAST = 24
#: Page pixels to a strip pixel, up to which the page is sampled as it is; and, in strip pixels, the
#: deviation of a blur that is like their own width.
_SHARP, _BLUR = 1.35, 0.27
_GREYS = np.arange(256, dtype=np.float32)


@dataclass(frozen=True)
class Track:
    """Where a line runs. `baseline` is (points, 2) as x, y in reading direction."""

    baseline: Array
    text_height: float
    light_on_dark: bool = False

    @cached_property
    def length(self) -> float:
        return math.dist(self.baseline[0], self.baseline[-1])

    @cached_property
    def direction(self) -> Array:
        return (self.baseline[-1] - self.baseline[0]) / self.length

    @cached_property
    def downward(self) -> Array:
        return self.direction[::-1] * (-1, 1)

    @property
    def strip_pixel(self) -> float:
        """The side of one strip pixel, in page pixels."""
        return (ABOVE_BASELINE + BELOW_BASELINE) * self.text_height / STRIP_ROWS

    def outline(self) -> Array:
        """The polygon round the line's type, from its top left, clockwise."""
        down = self.text_height * self.downward
        return np.concatenate([self.baseline - ASCENT * down, self.baseline[::-1] + DESCENT * down])

    def upside_down(self) -> "Track":
        """The same line, if the page were the other way up."""
        top = self.baseline - 2 * CORE_RISE * self.text_height * self.downward
        return Track(top[::-1], self.text_height, self.light_on_dark)

    def locate(self, columns: Array, rows: Array) -> Array:
        """Page points, (..., 2), of strip coordinates."""
        along = columns * self.strip_pixel - END_MARGIN * self.text_height
        below = rows * self.strip_pixel - ABOVE_BASELINE * self.text_height
        return self.beside(along, below)

    def beside(self, along: Array, below: Array) -> Array:
        """Page points, (..., 2), so many pixels along the baseline and below it."""
        below = below + np.interp(along, *self._knots)
        (x, y), (across, down) = self.baseline[0].tolist(), self.direction.tolist()
        points = np.empty((*below.shape, 2))
        points[..., 0] = x + along * across - below * down
        points[..., 1] = y + along * down + below * across
        return points

    @cached_property
    def _knots(self) -> tuple[Array, Array]:
        knots = self.baseline - self.baseline[0]
        return knots @ self.direction, knots @ self.downward


def cut_strip(page: Grey, track: Track, rows: int = STRIP_ROWS) -> Grey:
    """The line along `track`, `rows` high, with a margin at either end."""
    columns = (track.length + 2 * END_MARGIN * track.text_height) / track.strip_pixel
    pixel = track.strip_pixel * STRIP_ROWS / rows
    along = np.arange(0.5, max(1, round(columns * rows / STRIP_ROWS))) * pixel
    corner = np.array([END_MARGIN, ABOVE_BASELINE]) * track.text_height
    # OpenCV counts from pixel centres.
    top = (track.beside(along - corner[0], -corner[1]) - 0.5).T.copy()
    down = np.multiply.outer(track.downward * pixel, np.arange(0.5, rows))
    # A tilted line is cut in shorter pieces, since the whole box round each is blurred.
    step = max(rows, min(4096, round(rows / (np.abs(track.direction).min() + 1e-9))))
    pieces = [
        _sample(page, top[:, at : at + step], down, pixel) for at in range(0, len(along), step)
    ]
    strip = np.hstack(pieces) if len(pieces) > 1 else pieces[0]
    return 255 - strip if track.light_on_dark else strip


def _sample(page: Grey, top: Array, drop: Array, pixel: float) -> Grey:
    """The page at each of `top`, (2, columns), moved by each of `drop`, (2, rows).

    Samples lie `pixel` apart, so the page is blurred first, lest thin strokes fall between them.
    From a window, since cv2.remap takes no side over 32,767 pixels.
    """
    window, maps, reach = [], [], math.ceil(pixel / 2)
    for along, down, size in zip(top, drop, page.shape[::-1], strict=True):
        ends = sorted([down[0], down[-1]])
        low, high = (
            min(max(int(edge), 0), size - 1)
            for edge in (along.min() + ends[0] - reach, along.max() + ends[1] + reach)
        )
        window.append(slice(low, high + 2))
        maps.append((along - low).astype(np.float32) + down.astype(np.float32)[:, None])
    part = page[window[1], window[0]]
    if pixel > _SHARP:
        part = cv2.GaussianBlur(part, (2 * reach + 1,) * 2, _BLUR * pixel)
    return cv2.remap(part, maps[0], maps[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def stack_strips(
    strips: Sequence[Grey], columns: int | None = None, levels: Sequence[tuple[int, int]] = ()
) -> Array:
    """The CRNN's input, (strips, 1, rows, columns), with paper after the shorter strips.

    Each strip's paper is 0 and its ink about 1. `levels` are their `ink_levels`, if at hand.
    """
    widest = max(strip.shape[1] for strip in strips)
    batch = np.zeros((len(strips), 1, STRIP_ROWS, columns or -(-widest // 4) * 4), np.float32)
    for row, strip, (ink, paper) in zip(
        batch, strips, levels or map(ink_levels, strips), strict=True
    ):
        darkness = ((paper - _GREYS) / max(paper - ink, _LEAST_CONTRAST)).clip(-0.5, 1.5)
        row[0, :, : strip.shape[1]] = cv2.LUT(strip, darkness)
    return batch


def ink_levels(strip: Grey) -> tuple[int, int]:
    """The grey levels of a strip's ink and of its paper."""
    darker = np.cumsum(cv2.calcHist([strip], [0], None, [256], [0, 256]))
    ink, paper = np.searchsorted(darker, [0.01 * strip.size, 0.75 * strip.size]).tolist()
    return ink, paper


def stroke_weight(ink: Array) -> float:
    """The mean run of ink along the middle of a strip's small letters."""
    rows = ink[15:21:2].clip(0, 1)
    return float(2 * rows.sum() / (np.abs(rows[:, 1:] - rows[:, :-1]).sum() + 1))
