"""Gutters between columns, from the ink itself.

In narrow justified columns a space may be wider than the gutter, and the text map then runs
across both. What tells a gutter is that line after line starts flush beside it.
"""

from itertools import product

import cv2
import numpy as np

from docanalysis.arrays import Array
from docanalysis.detection.bands import Bands, rotation
from docanalysis.detection.text_map import TextMap
from docanalysis.graph.geometry import bounds, corners
from docanalysis.pages.views import level_crop

# In text heights: the narrowest space and gutter, the widest gutter that the map might cross, how
# far a flush start may stray, and how far a gutter reaches beyond its flush starts.
_SPACE, _NARROWEST, _WIDEST, _FLUSH, _BEYOND = 0.4, 0.9, 4, 0.35, 2.4
_HEADING = 1.27
#: Lines beside a gutter; and beside one that is no wider than the spaces, which in typescript
#: line up by chance.
_LEAST_LINES, _LEAST_AMONG_SPACES = 4, 8
_NONE = np.zeros((0, 4))


def find_gutters(text_map: TextMap, bands: Bands) -> Array:
    """(gutters, 4): x, top and bottom in the level frame, and the height of the text beside."""
    scale, to_page, level = text_map.scale, rotation(bands.skew), np.flatnonzero(~bands.turned)
    if len(level) < _LEAST_LINES:
        return _NONE
    height = scale * float(np.median(bands.text_height[level]))
    frame = np.array(bounds(corners((0, 0, *text_map.seen.shape[::-1])) @ to_page.T))
    image, origin = level_crop(text_map.seen, to_page, frame)
    edges = cv2.absdiff(image[:, 1:], image[:, :-1])
    # Along each band, from a little before its start.
    starts = (bands.left[level] * scale - origin[0] - 2 * _WIDEST * height).clip(0).astype(int)
    counts = (
        (bands.right[level] * scale - origin[0]).astype(int).clip(0, edges.shape[1]) - starts
    ).clip(0)
    band = np.repeat(level, counts)
    xs = np.arange(len(band)) + np.repeat(starts - counts.cumsum() + counts, counts)
    along = (((xs + origin[0]) / scale - bands.left[band]) / bands.length[band]).clip(0)
    ys = (bands.left_y[band] + along * (bands.right_y - bands.left_y)[band]) * scale - origin[1]
    ys = ys.astype(int).clip(0, len(edges) - 1)
    if not len(band):
        return _NONE
    seen = cv2.dilate(edges, np.ones((round(0.8 * height) | 1, 1), np.uint8))[ys, xs]
    step = max(0.25 * np.quantile(seen[::7], 0.9), 10)

    inked = np.flatnonzero(seen > step)
    gaps = np.diff(inked) * (np.diff(band[inked]) == 0)
    spaces = gaps[(gaps > _SPACE * height) & (gaps < _WIDEST * height)]
    ends = np.flatnonzero((gaps > _NARROWEST * height) & (gaps < _WIDEST * height))
    # Before a list's items stands only their mark.
    before = ends - np.searchsorted(inked, inked[ends] - 2 * _WIDEST * height + gaps[ends])
    ends = ends[before > 1.5 * height]
    if len(ends) < _LEAST_LINES:
        return _NONE
    wide = gaps[ends] > 1.4 * np.quantile(spaces, 0.35)
    found = _channels(edges > step, xs[inked[ends + 1]], ys[inked[ends + 1]], wide, height)
    return (found + np.append(origin[[0, 1, 1]], 0)) / scale


def _channels(ink: Array, xs: Array, ys: Array, wide: Array, height: float) -> Array:
    """Each start at `xs`, `ys` has a gap before it. Gives the white that many of them share."""
    found: list[tuple[float, ...]] = []
    done = np.zeros(len(xs), bool)
    # Fewer lines are enough in line with a gutter that was found elsewhere on the page.
    for known, start in product((False, True), np.argsort(xs, kind="stable")):
        x = xs[start] - 0.5 * height
        if done[start] or (known and not any(abs(x - own[0]) < _FLUSH * height for own in found)):
            continue
        flush = np.abs(xs - xs[start] - _FLUSH * height / 2) < _FLUSH * height
        if flush.sum() < _LEAST_LINES:
            continue
        strip = ink[:, max(int(x - 0.3 * height), 0) : max(int(x + 0.25 * height), 1)]
        blocked = np.flatnonzero(strip.any(1))
        stretch = np.searchsorted(blocked, ys)
        own = flush & (stretch == stretch[start])
        # A start may be seen from two bands.
        lines = (np.diff(np.sort(ys[own]), prepend=-np.inf) > height).sum()
        least = _LEAST_LINES if wide[own].mean() > 0.7 else _LEAST_AMONG_SPACES
        if lines >= (least // 2 if known else least):
            top, bottom = np.concatenate([[0], blocked, [len(ink)]])[stretch[start] :][:2]
            reach = ys[own].min() - _BEYOND * height, ys[own].max() + _BEYOND * height
            found.append((x, max(top, reach[0]), min(bottom, reach[1]), height))
            done |= own
    return np.reshape(found, (-1, 4))


def crossing(gutters: Array, left: Array, right: Array, y: Array, size: Array) -> Array:
    """For each level stretch of text. A heading's space may lie on a gutter by chance."""
    found = np.zeros(len(y), bool)
    for x, top, bottom, height in gutters:
        found |= (left < x) & (x < right) & (top < y) & (y < bottom) & (size < _HEADING * height)
    return found
