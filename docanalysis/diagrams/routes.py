"""The way along an arrow's ink from one shape to another, without its barbs and side branches."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from docanalysis.arrays import Array
from docanalysis.ink.strokes import resampled

_POINTS = 70


def route(arrow: Sequence[Array], source: Sequence[Array], target: Sequence[Array]) -> Array:
    """(points, 2). Each symbol is given as its strokes."""
    points = _spread(arrow)
    apart = cdist(points, points)
    tail, tip = (cdist(points, _spread(shape)).min(1) for shape in (source, target))
    start = int(tail.argmin())
    # An arrow that returns to its source ends at the other place where it comes close.
    end = int((tip - 0.5 * apart[start] * (source is target)).argmin())
    # Squared distances make many short steps along the ink cheaper than one jump across.
    before = dijkstra(apart**2 + 1e-6, indices=start, return_predecessors=True)[1]
    way = [end]
    while way[-1] != start:
        way.append(before[way[-1]])
    return points[way[::-1]]


def _spread(strokes: Sequence[Array]) -> Array:
    length = sum(np.hypot(*np.diff(stroke, axis=0).T).sum() for stroke in strokes)
    spacing = length / _POINTS + 1e-9
    points = np.vstack([resampled(stroke, spacing) for stroke in strokes])
    return points[:: 1 + len(points) // (4 * _POINTS)]
