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
