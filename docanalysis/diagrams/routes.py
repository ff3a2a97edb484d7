"""The way along an arrow's ink from one shape to another, without its barbs and side branches."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from docanalysis.arrays import Array
from docanalysis.ink.strokes import resampled

_POINTS = 70


def route(points: Array, source: Array, target: Array) -> Array:
    """(points, 2). The arrow and its two shapes are each given as their `spread` points."""
    apart = cdist(points, points)
    tail, tip = (cdist(points, shape).min(1) for shape in (source, target))
    start = int(tail.argmin())
    # An arrow that returns to its source ends at the other place where it comes close.
    end = int((tip - 0.5 * apart[start] * (source is target)).argmin())
    # Squared distances make many short steps along the ink cheaper than one jump across.
    every = np.arange(len(points), dtype=np.int32)  # SciPy converts a dense graph slowly.
    rows = np.arange(0, apart.size + 1, len(points), dtype=np.int32)
    steps = csr_array(((apart**2 + 1e-6).ravel(), np.tile(every, len(every)), rows))
    before = dijkstra(steps, indices=start, return_predecessors=True)[1]
    way = [end]
    while way[-1] != start:
        way.append(before[way[-1]])
    return points[way[::-1]]


def spread(strokes: Sequence[Array]) -> Array:
    length = sum(np.hypot(*np.diff(stroke, axis=0).T).sum() for stroke in strokes)
    spacing = length / _POINTS + 1e-9
    points = np.vstack([resampled(stroke, spacing) for stroke in strokes])
    return points[:: 1 + len(points) // (4 * _POINTS)]
