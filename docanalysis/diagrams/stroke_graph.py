"""The space-time graph: a node for each stroke, joined to its neighbours on paper and in time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from docanalysis.arrays import Array
from docanalysis.diagrams import features
from docanalysis.diagrams.features import Pairs
from docanalysis.diagrams.geometry import Strokes, as_pairs
from docanalysis.errors import InputError

#: A flowchart that fills a page has about 150.
MOST_STROKES = 20_000
_IN_SPACE = 5
# A label's letters crowd out the outlines and arrows beyond them. So each end of a stroke is
# also joined to the nearest strokes that are this many text heights across.
_LARGE, _AT_EACH_END = 2, 2
#: Text heights between the points that are searched, and how many each search returns.
_SPACING, _SEARCHED = 0.6, 24
#: Text heights. Strokes that are this much further apart than their symbols still face each other.
_FACING = 0.7


@dataclass(frozen=True)
class Appearance:
    """What an image shows round each of its recovered strokes."""

    traits: Array
    #: The number of the enclosed area that the stroke borders or lies in, or 0.
    enclosure: Array


@dataclass(frozen=True)
class StrokeGraph:
    strokes: Strokes
    pairs: Pairs
    #: float32 features.
    nodes: Array
    edges: Array

    def facing(self, symbols: Array) -> tuple[Array, Array]:
        """For each edge: a number for its strokes' two symbols, and whether they face there."""
        pairs = self.pairs
        keys = symbols[pairs.first] * (np.ptp(symbols) + 1) + symbols[pairs.second]
        numbers = np.unique(keys, return_inverse=True)[1]
        least = np.full(numbers.max() + 1, np.inf)
        np.minimum.at(least, numbers, pairs.distance)
        return numbers, pairs.distance < least[numbers] + _FACING


def stroke_graph(paths: Sequence[Array], appearance: Appearance | None = None) -> StrokeGraph:
    """`paths` are in text heights. Without `appearance` they are ink, in the order of writing."""
    if len(paths) > MOST_STROKES:
        raise InputError(f"has {len(paths):,} strokes; the limit for a diagram is {MOST_STROKES:,}")
    strokes = Strokes(paths)
    pairs = _neighbours(strokes, timed=appearance is None)
    nodes = [features.node_features(strokes, pairs), features.course_features(strokes)]
    edges = [features.edge_features(strokes, pairs), features.meeting_features(strokes, pairs)]
    if appearance is not None:
        own, other = appearance.enclosure[pairs.first], appearance.enclosure[pairs.second]
        nodes.append(appearance.traits)
        edges.append(np.column_stack([own == other, own != other]) * (own * other > 0)[:, None])
    return StrokeGraph(strokes, pairs, _compressed(nodes), _compressed(edges))


def _compressed(parts: Sequence[Array]) -> Array:
    values = np.hstack(parts, dtype=np.float32)
    return np.sign(values) * np.log1p(np.abs(values))


def _neighbours(strokes: Strokes, *, timed: bool) -> Pairs:
    count, every = strokes.count, np.arange(strokes.count)
    points, owners = strokes.spaced_points(_SPACING)
    found = [(every, every, np.zeros(count)), _nearest(points, owners, points, owners, _IN_SPACE)]
    if (large := np.abs(strokes.size)[owners] > _LARGE).any():
        found += [
            _nearest(ends, every, points[large], owners[large], _AT_EACH_END)
            for ends in strokes.ends.T
        ]
    if timed:
        found.append((every[:-1], every[1:], np.full(count - 1, np.inf)))
    one, other, apart = map(np.concatenate, zip(*found, strict=True))
    keys, places = np.unique([one * count + other, other * count + one], return_inverse=True)
    first, second = np.divmod(keys, count)
    reverse = np.searchsorted(keys, second * count + first)
    offset, share = strokes.reach(first, second)
    distance = np.abs(offset).min(1).astype(float)
    np.minimum.at(distance, places.ravel(), np.tile(apart, 2))
    distance = np.minimum(distance, distance[reverse])
    return Pairs(first, second, reverse, distance, offset, share, (second - first) * timed)


def _nearest(
    askers: Array, asker_strokes: Array, points: Array, owners: Array, most: int
) -> tuple[Array, Array, Array]:
    """Up to `most` other strokes for each stroke that asks, with their distances."""
    searched = list(range(1, min(_SEARCHED, len(points)) + 1))
    distances, indices = KDTree(as_pairs(points)).query(as_pairs(askers), searched)
    first, second = np.broadcast_arrays(asker_strokes[:, None], owners[indices])
    news = first != second
    news[:, 1:] &= second[:, 1:] != second[:, :-1]
    first, second, distances = first[news], second[news], distances[news]
    order = np.lexsort((distances, first))
    keys = (first * (owners.max() + 1) + second)[order]
    kept = order[np.sort(np.unique(keys, return_index=True)[1])]
    kept = kept[np.arange(len(kept)) - np.searchsorted(first[kept], first[kept]) < most]
    return first[kept], second[kept], distances[kept]
