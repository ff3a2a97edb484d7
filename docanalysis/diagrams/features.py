"""What InstGNN is told of each stroke, and of each pair of neighbours.

The paper's 27 and 19 features do not depend on which way a stroke points, and so cannot tell an
arrow's head from its tail. `course_features` and `meeting_features` add that.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from docanalysis.arrays import Array
from docanalysis.diagrams.geometry import Strokes, as_pairs, unit_vectors

#: Text heights. It keeps the ratios of dots and straight lines finite.
_LEAST = 0.1


@dataclass(frozen=True)
class Pairs:
    """Neighbouring strokes, each pair in both directions and each stroke with itself."""

    first: Array
    second: Array
    #: The index of the same pair, the other way round.
    reverse: Array
    #: Between their closest points.
    distance: Array
    #: `Strokes.reach`.
    offset: Array
    share: Array
    #: How many strokes later `second` was drawn. All 0 where there is no order in time.
    delay: Array


def node_features(strokes: Strokes, pairs: Pairs) -> Array:
    """(strokes, 27). There is no clock: the pen is taken to move at one speed."""
    length, path, turns = strokes.length, strokes.path, _turns(strokes)
    outlines = as_pairs(path - strokes.low[:, None]).astype(np.float32)
    hulls = [cv2.convexHull(outline) for outline in outlines]
    area = np.array([cv2.contourArea(hull) for hull in hulls])
    rectangle = np.array([cv2.minAreaRect(hull)[1] for hull in hulls]).prod(1)
    spokes = path - strokes.centroid[:, None]
    radii, lean = np.abs(spokes), (spokes**2).mean(1)
    spread = (radii**2).mean(1) + 1e-6
    along = (spokes * np.exp(-0.5j * np.angle(lean))[:, None]).real
    origin = strokes.low.real.min() + 1j * strokes.low.imag.min()
    extent = as_pairs(strokes.high - origin).max(0) + _LEAST
    others = pairs.first != pairs.second
    return np.column_stack(
        [
            length,
            area,
            length / (length.mean() + _LEAST) * pairs.delay.any(),
            np.sqrt((spread - np.abs(lean)).clip(0) / (spread + np.abs(lean))),
            area / (rectangle + _LEAST**2),
            radii.var(1) / (radii.mean(1) + _LEAST) ** 2,
            np.abs(along.max(1) + along.min(1)) / (np.ptp(along, axis=1) + _LEAST),
            np.abs(path[:, -1] - path[:, 0]) / (length + _LEAST),
            turns.sum(1),
            (np.sin(turns) ** 2).sum(1),
            (np.sin(turns) ** 3).sum(1),
            as_pairs(strokes.size),
            _neighbourhood(strokes, pairs, np.abs(pairs.delay) == 1),
            _neighbourhood(strokes, pairs, others),
            *(as_pairs(p - origin) / extent for p in (strokes.low, strokes.high, strokes.centroid)),
        ]
    )


def edge_features(strokes: Strokes, pairs: Pairs) -> Array:
    """(pairs, 21): 19 features, of which two have an x and a y."""
    first, second, timed = pairs.first, pairs.second, pairs.delay != 0
    between_ends = np.abs(strokes.ends[first, :, None] - strokes.ends[second, None])
    earlier = np.where(pairs.delay > 0, first, second)
    jump = (strokes.ends[first + second - earlier, 0] - strokes.ends[earlier, 1]) * timed
    gap = np.abs(pairs.delay)
    speed = jump / np.maximum(gap, 1)
    middle = (strokes.low + strokes.high) / 2
    low, high, sides = (
        as_pairs(strokes.low),
        as_pairs(strokes.high),
        as_pairs(strokes.size) + _LEAST,
    )
    joint = np.maximum(high[first], high[second]) - np.minimum(low[first], low[second]) + _LEAST
    area, curvature = sides.prod(1), np.abs(_turns(strokes)).sum(1)
    length = strokes.length + _LEAST
    sizes = np.log(
        np.column_stack([sides, np.hypot(*sides.T), area, length, length, curvature + 1])
    )
    ratios = sizes[first] - sizes[second]
    ratios[:, 5] *= timed  # Of the durations.
    return np.column_stack(
        [
            pairs.distance,
            between_ends.min((1, 2)),
            between_ends.max((1, 2)),
            np.abs(middle[first] - middle[second]),
            np.abs(as_pairs(strokes.centroid[first] - strokes.centroid[second])),
            np.abs(jump),
            as_pairs(jump),
            gap,
            np.abs(speed),
            as_pairs(speed),
            np.maximum(area[first], area[second]) / joint.prod(1),
            ratios,
        ]
    )


def course_features(strokes: Strokes) -> Array:
    """Where each stroke runs within its own box, and which way."""
    from_middle = strokes.path[:, ::2] - (strokes.low + strokes.high)[:, None] / 2
    places = as_pairs(from_middle) / (as_pairs(strokes.size)[:, None] + 3 * _LEAST)
    headings = unit_vectors(np.diff(strokes.path[:, ::2]))
    legs = unit_vectors(np.diff(strokes.path))
    # These do not change when the stroke is drawn from another point: level, upright or slanted.
    slopes = np.column_stack([(legs**power).mean(1) for power in (2, 4, 8)])
    parts = places, as_pairs(headings), as_pairs(strokes.heading), as_pairs(slopes)
    return np.hstack([part.reshape(strokes.count, -1) for part in parts])


def meeting_features(strokes: Strokes, pairs: Pairs) -> Array:
    """How each stroke's ends come up to the other stroke, and how their boxes lie."""
    first, second, rows = pairs.first, pairs.second, np.arange(len(pairs.first))
    gaps, heading = np.abs(pairs.offset), strokes.heading[first]
    nearer = gaps.argmin(1)
    ahead = (pairs.offset * heading.conj())[rows, nearer]
    leaving = heading[rows, nearer]
    own = np.column_stack([gaps, pairs.share, gaps.min(1), nearer, as_pairs(ahead)])
    low, high = as_pairs(strokes.low), as_pairs(strokes.high)
    return np.column_stack(
        [
            own,
            own[pairs.reverse],
            as_pairs(leaving * leaving[pairs.reverse].conj()),
            as_pairs(pairs.offset[rows, nearer]),
            low[second] - low[first],
            high[second] - high[first],
            np.minimum(high[first], high[second]) - np.maximum(low[first], low[second]),
            np.sign(pairs.delay) / np.maximum(np.abs(pairs.delay), 1),
            first == second,
        ]
    )


def _turns(strokes: Strokes) -> Array:
    legs = np.diff(strokes.path)
    return np.angle(legs[:, 1:] * legs[:, :-1].conj() + 1e-12)


def _neighbourhood(strokes: Strokes, pairs: Pairs, chosen: Array) -> Array:
    """The mean and deviation of the distance to, and the length of, the chosen neighbours."""
    owners = pairs.first[chosen]
    counts = np.maximum(np.bincount(owners, minlength=strokes.count), 1)
    columns = []
    for values in (pairs.distance[chosen], strokes.length[pairs.second[chosen]]):
        mean, square = (np.bincount(owners, values**n, strokes.count) / counts for n in (1, 2))
        columns += [mean, np.sqrt((square - mean**2).clip(0))]
    return np.column_stack(columns)
