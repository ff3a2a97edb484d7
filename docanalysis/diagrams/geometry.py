"""A diagram's strokes, measured all at once. Points are complex, x + iy, in text heights."""

from collections.abc import Sequence

import numpy as np

from docanalysis.arrays import Array

#: Every stroke is described by this many points.
POINTS = 25


class Strokes:
    """Arrays have one entry for each stroke."""

    def __init__(self, paths: Sequence[Array]) -> None:
        """Each path is (points, 2)."""
        self.count = len(paths)
        self._points = np.vstack(paths) @ (1, 1j)
        ends = np.cumsum([len(path) for path in paths])
        starts = np.concatenate([[0], ends[:-1]])
        steps = np.abs(np.diff(self._points, prepend=self._points[0]))
        steps[starts] = 1  # So that one interpolation serves all strokes, and never mixes two.
        self._along = steps.cumsum()
        self._begin = self._along[starts]
        self.length = self._along[ends - 1] - self._begin
        x, y = self._points.real, self._points.imag
        self.low = np.minimum.reduceat(x, starts) + 1j * np.minimum.reduceat(y, starts)
        self.high = np.maximum.reduceat(x, starts) + 1j * np.maximum.reduceat(y, starts)
        self.size = self.high - self.low
        #: (strokes, POINTS), evenly spaced.
        self.path = self._at(np.arange(self.count)[:, None], np.linspace(0, 1, POINTS))
        self.centroid = self.path.mean(1)
        self.ends = self.path[:, [0, -1]]
        inward = np.minimum(0.7 / (self.length + 1e-6), 0.5)[:, None]
        near_ends = self._at(np.arange(self.count)[:, None], np.hstack([inward, 1 - inward]))
        #: (strokes, 2): the direction in which the stroke runs out of either end.
        self.heading = unit_vectors(self.ends - near_ends)

    def spaced_points(self, spacing: float) -> tuple[Array, Array]:
        """Points about `spacing` apart along every stroke, and the stroke of each."""
        counts = 2 + np.minimum(self.length // spacing, 400).astype(int)
        owners = np.repeat(np.arange(self.count), counts)
        ranks = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
        return self._at(owners, ranks / (counts[owners] - 1)), owners

    def reach(self, first: Array, second: Array) -> tuple[Array, Array]:
        """From both ends of each `first` to its `second`, as (pairs, 2).

        Gives the offset to the nearest point there, and its share of the way along.
        """
        path = self.path.astype(np.complex64)
        legs = np.diff(path)
        offsets = self.ends.astype(np.complex64)[first, :, None] - path[second, None, :-1]
        shares = (offsets * (legs.conj() / (np.abs(legs) ** 2 + 1e-9))[second, None]).real
        offsets -= (shares := shares.clip(0, 1)) * legs[second, None]
        leg = (offsets.real**2 + offsets.imag**2).argmin(2)
        offset, share = (
            np.take_along_axis(a, leg[..., None], 2)[..., 0] for a in (offsets, shares)
        )
        return -offset, (leg + share) / (POINTS - 1)

    def _at(self, strokes: Array, shares: Array) -> Array:
        along = self._begin[strokes] + shares * self.length[strokes]
        return np.interp(along, self._along, self._points)


def unit_vectors(vectors: Array) -> Array:
    return vectors / (np.abs(vectors) + 1e-9)


def as_pairs(points: Array) -> Array:
    """(..., 2) of x and y."""
    return np.stack([points.real, points.imag], -1)
