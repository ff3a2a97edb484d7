"""Boxes are (x0, y0, x1, y1), in pixels from the top left."""

from collections.abc import Sequence

import numpy as np

from docanalysis.arrays import Array


def bounds(points: Array) -> tuple[float, float, float, float]:
    """The box round (points, 2)."""
    (x0, y0), (x1, y1) = points.min(0).tolist(), points.max(0).tolist()
    return x0, y0, x1, y1


def corners(box: Sequence[float] | Array) -> Array:
    """(4, 2), clockwise from the top left."""
    x0, y0, x1, y1 = box
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]])


def within(points: Array, box: Array) -> Array:
    """For each of (points, 2)."""
    inside = (points > box[:2]) & (points < box[2:])
    return inside[:, 0] & inside[:, 1]


def shared_areas(ones: Array, others: Array) -> Array:
    """(ones, others), of two arrays of boxes."""
    low = np.maximum(ones[:, None, :2], others[:, :2])
    return (np.minimum(ones[:, None, 2:], others[:, 2:]) - low).clip(0).prod(2)


def areas(boxes: Array) -> Array:
    return (boxes[..., 2:] - boxes[..., :2]).prod(-1)


def overlaps(ones: Array, others: Array) -> Array:
    """(ones, others): the intersection over the union. Boxes without area overlap nothing."""
    shared = shared_areas(ones, others)
    return shared / np.maximum(areas(ones)[:, None] + areas(others) - shared, 1e-9)
