"""Strokes, each (points, 2) of x and y, freed of their device's units and sampling rate."""

from collections.abc import Sequence

import cv2
import numpy as np

from docanalysis.arrays import Array
from docanalysis.errors import InputError

#: Symbol heights between the points of a resampled stroke.
SPACING = 0.18
#: Symbol heights. Writing a symbol takes about three.
MOST_LENGTH = 5000
#: cv2 draws at fractions of a pixel, given this many binary places.
_SHIFT = 4


def symbol_height(widths: Array, heights: Array, weights: Array) -> float:
    """The usual height of marks. Bars and dots say nothing of it, unless there is nothing else."""
    sizes = np.maximum(widths, heights)
    upright = (heights > 0.3 * widths) & (heights > 0.15 * np.quantile(sizes, 0.7))
    if not upright.any():
        return float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0
    shares = [0.3, 0.4, 0.5, 0.6, 0.7, 0.8]
    middle = np.quantile(heights[upright], shares, weights=weights[upright], method="inverted_cdf")
    return float(np.exp(np.log(middle).mean()))


def normalised(strokes: Sequence[Array]) -> list[Array]:
    """In symbol heights, from the top left."""
    starts = np.cumsum([0, *map(len, strokes[:-1])])
    points = np.vstack(strokes)
    widths, heights = (np.maximum.reduceat(points, starts) - np.minimum.reduceat(points, starts)).T
    unit = symbol_height(widths, heights, np.ones(len(strokes)))
    return np.split((points - points.min(0)) / unit, starts[1:])


def check_length(strokes: Sequence[Array]) -> None:
    """Of normalised strokes. A dot counts as much as a short line."""
    length = sum(np.hypot(*np.diff(stroke, axis=0).T).sum() + 2 * SPACING for stroke in strokes)
    if length > MOST_LENGTH:
        raise InputError(f"has {length:,.0f} symbol heights of ink: too much for one formula")


def resampled(stroke: Array, spacing: float = SPACING) -> Array:
    """At even steps along its length, with both ends kept."""
    points, along = stroke @ (1, 1j), np.zeros(len(stroke))
    np.abs(points[1:] - points[:-1]).cumsum(out=along[1:])
    legs = 1 + int(along[-1] / spacing)
    return np.interp(np.arange(legs + 1) / legs * along[-1], along, points)[:, None].view(float)


def draw(strokes: Sequence[Array], scale: float, weight: float, margin: int) -> Array:
    """uint8 coverage of normalised strokes, `scale` pixels to a symbol, `weight` pixels thick."""
    columns, rows = (np.vstack(strokes).max(0) * scale).astype(int) + 2 * margin + 1
    # OpenCV's lines have whole widths, so they are drawn three times too large.
    canvas = np.zeros((3 * rows, 3 * columns), np.uint8)
    lines = [((3 * (s * scale + margin) + 1) * 2**_SHIFT).astype(np.int32) for s in strokes]
    lines = [line if len(line) > 1 else line[[0, 0]] for line in lines]
    cv2.polylines(canvas, lines, False, (255,), max(2, round(3 * weight) - 1), shift=_SHIFT)
    return cv2.resize(canvas, (columns, rows), interpolation=cv2.INTER_AREA)
