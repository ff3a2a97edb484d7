"""The lines of a label that was written with a pen."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from docanalysis.arrays import Array, Grey
from docanalysis.ink.strokes import draw, resampled
from docanalysis.text.strips import STRIP_ROWS, Track, cut_strip

#: Pixels to a text height, and text heights of paper round a line, when it is drawn.
_DRAWN_HEIGHT, _PAPER = 24, 1.5
#: Text heights. A longer row of strokes is no line of a label.
_LONGEST = 300


def label_lines(strokes: Sequence[Array]) -> list[tuple[Track, list[Array]]]:
    """Each line from the top, with its strokes. `strokes` are normalised."""
    heights = np.array([np.ptp(stroke[:, 1]) for stroke in strokes])
    size = max(float(np.quantile(heights, 0.75)), 0.5, heights.max() / 10)
    ys = [resampled(stroke, max(size, np.ptp(stroke)) / 50)[:, 1] for stroke in strokes]
    middles = np.array([(y.min() + y.max()) / 2 for y in ys])
    rows = np.searchsorted(_partings(middles, heights, size), middles)
    lines = []
    for row in np.unique(rows):
        own = [strokes[index] for index in np.flatnonzero(rows == row).tolist()]
        track = _track(own)
        lines += [(track, own)] * (track.length < _LONGEST * track.text_height)
    return lines


def _partings(middles: Array, heights: Array, size: float) -> list[float]:
    """The ys between lines: deep valleys in the density of the strokes' middles."""
    step, top = max(size / 8, np.ptp(middles) / 1000), middles.min() - size
    weights = np.minimum(heights / size, 1) + 0.15
    bins = ((middles - top) / step).astype(int)
    density = gaussian_filter1d(np.bincount(bins, weights, bins.max() + 8), 2.6, mode="constant")
    rising = np.diff(density, prepend=0, append=0) > 0
    peaks: list[int] = []
    for peak in sorted(np.flatnonzero(rising[:-1] & ~rising[1:]), key=lambda bin_: -density[bin_]):
        # Dots and bars on their own make no line, and nor do a line's tall letters.
        if density[peak] > 0.17 and all(
            abs(peak - other) > 7
            and density[min(peak, other) : max(peak, other)].min() < 0.7 * density[peak]
            for other in peaks
        ):
            peaks.append(int(peak))
    peaks.sort()
    return [top + step * (low + high + 1) / 2 for low, high in itertools.pairwise(peaks)]


def _track(strokes: Sequence[Array]) -> Track:
    points = np.vstack(
        [resampled(stroke, max(0.1, np.ptp(stroke, axis=0).max() / 100)) for stroke in strokes]
    )
    (left, _), (right, _) = points.min(0), points.max(0)
    x, y = (points - points.mean(0)).T
    # A short line says little of its own tilt.
    slope = (x * y).mean() / ((x * x).mean() + 12 * y.var() + 1e-9)
    level = points[:, 1] - slope * x
    top, baseline = np.quantile(level, [0.02, 0.9])
    height = max(baseline - top, 0.75 * np.ptp(level), 0.3)
    xs = np.array([left, max(right, left + 0.1)])
    return Track(
        np.column_stack([xs, baseline + slope * (xs - points[:, 0].mean())]), float(height)
    )


def ink_strip(track: Track, strokes: Sequence[Array], rows: int = STRIP_ROWS) -> Grey:
    """A line as the CRNN reads it."""
    scale, origin = _DRAWN_HEIGHT / track.text_height, np.vstack(strokes).min(0)
    margin = round(_PAPER * _DRAWN_HEIGHT)
    image = 255 - draw([stroke - origin for stroke in strokes], scale, 2, margin)
    return cut_strip(image, Track((track.baseline - origin) * scale + margin, _DRAWN_HEIGHT), rows)
