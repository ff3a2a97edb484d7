"""Neighbours that might belong together, and the evidence on whether they do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from docanalysis.arrays import Array
from docanalysis.bayes.hierarchy import Instances
from docanalysis.detection.bands import Bands, probability, rotation
from docanalysis.detection.gutters import crossing
from docanalysis.detection.layout_map import line_opinions, opinions
from docanalysis.detection.text_map import CORE, TextMap
from docanalysis.detection.wording import ending, opening
from docanalysis.text.reader import LineReading

# How far a neighbour is looked for, in text heights. Within that the Bayes network decides.
_WIDEST_GAP, _HIGHEST_STEP, _WIDEST_PITCH = 6, 0.9, 5


@dataclass(frozen=True)
class Links:
    """Pairs of bands. Each band is `first` in at most one, and `second` in at most one."""

    first: Array
    second: Array
    instances: Instances

    def groups(self, count: int, joined: Array) -> Array:
        """For each of `count` bands, the number of the chain that the `joined` links put it in."""
        head = np.arange(count)
        head[self.second[joined]] = self.first[joined]
        for _ in range(count.bit_length()):
            head = head[head]
        return np.unique(head, return_inverse=True)[1]


def line_links(components: Bands, text_map: TextMap, layout: TextMap, gutters: Array) -> Links:
    """Each component with the next one to its right, unless a gutter parts them."""
    c, reach = components, _HIGHEST_STEP * components.text_height
    first, second = _pairs(c, c.left_y, c.right_y - reach, c.right_y + reach)
    gap = c.left[second] - c.right[first]
    widest = _WIDEST_GAP * np.minimum(c.text_height[first], c.text_height[second])
    near = (c.left[second] > c.left[first]) & (c.right[second] > c.right[first]) & (gap < widest)
    near &= ~crossing(
        gutters, c.right[first], c.left[second], c.right_y[first], widest / _WIDEST_GAP
    )
    step = np.abs(c.left_y[second] - c.right_y[first])
    first, second = _mutually_nearest(first[near], second[near], (np.abs(gap) + 3 * step)[near])

    height = (c.text_height[first] + c.text_height[second]) / 2
    start = np.stack([c.right[first], c.right_y[first]], 1)
    end = np.stack([c.left[second], c.left_y[second]], 1)
    to_page, core = rotation(c.skew), text_map.channels[CORE]
    between = start[:, None] + np.linspace(0, 1, 7)[:, None] * (end - start)[:, None]
    # Up and down from the middle of the gap, through about two lines either way.
    offsets = np.outer(np.linspace(-5, 5, 41), (0, 1))
    through = ((start + end) / 2)[:, None] + offsets * height[:, None, None]
    values = {
        "gap": (end - start)[:, 0] / height,
        "bridge": core[text_map.cells(between @ to_page)].min(1),
        "shorter_length": np.minimum(c.length[first], c.length[second]) / height,
        "step": np.abs(end - start)[:, 1] / height,
        "size_change": np.abs(np.log(c.text_height[first] / c.text_height[second])),
        "paper": opinions(layout, between @ to_page)[..., 0].max(1),
        "crossing": probability(core[text_map.cells(through @ to_page)]).mean(1),
        "flush_starts": _flush_starts(c)[second],
    }
    return Links(first, second, Instances(len(first), values))


def region_links(lines: Bands, layout: TextMap, readings: Sequence[LineReading]) -> Links:
    """Each line with the next one below it."""
    y, size = lines.middle, lines.text_height
    first, second = _pairs(lines, y, y + 0.6 * size, y + _WIDEST_PITCH * size)
    shared = np.minimum(lines.right[first], lines.right[second])
    shared -= np.maximum(lines.left[first], lines.left[second])
    first, second, shared = first[shared > 0], second[shared > 0], shared[shared > 0]
    # Among lines of one row, the one that shares most is nearest.
    distance = y[second] - y[first] - 0.5 * size[first] * shared / lines.length[first]
    first, second = _mutually_nearest(first, second, distance)

    height, pitch = (size[first] + size[second]) / 2, y[second] - y[first]
    above, below = np.full((2, lines.count), np.inf)
    above[second], below[first] = pitch, pitch
    closest = np.minimum(above[first], below[second])
    ends = np.stack([[lines.left, lines.left_y], [lines.right, lines.right_y]]).transpose(2, 0, 1)
    kinds = line_opinions(layout, ends @ rotation(lines.skew), 0)[:, 1:] + 1e-6
    kinds /= kinds.sum(1, keepdims=True)
    texts = [reading.text for reading in readings]
    weights = np.log([reading.weight + 0.1 for reading in readings])
    # The map may run on into an indent, but the words do not.
    spans = np.array([reading.span for reading in readings]).reshape(-1, 2)
    left, right = (lines.left[:, None] + spans).T
    centres = (left + right) / 2
    values = {
        "opening": np.array([opening(texts[line]) for line in second], float),
        "ending": np.array([ending(texts[line]) for line in first], float),
        "weight_change": np.abs(weights[first] - weights[second]),
        "off_centre": np.abs(centres[first] - centres[second]) / height,
        "kind_change": np.abs(kinds[first] - kinds[second]).sum(1) / 2,
        "pitch": pitch / height,
        "pitch_excess": pitch / closest,  # 0 for a pair on its own.
        "indent": (left[second] - left[first]) / height,
        "shortfall": (right[second] - right[first]) / height,
        "upper_length": lines.length[first] / height,
        "size_change": np.abs(np.log(size[first] / size[second])),
        "polarity_change": (lines.light[first] != lines.light[second]).astype(float),
    }
    return Links(first, second, Instances(len(first), values))


def _pairs(bands: Bands, keys: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """Every (i, j) of level bands with low[i] <= keys[j] < high[i], without trying all pairs."""
    order = np.argsort(keys, kind="stable")
    starts, ends = np.searchsorted(keys[order], [low, high])
    counts = ends - starts
    first = np.repeat(np.arange(len(keys)), counts)
    second = order[np.arange(len(first)) + np.repeat(ends - np.cumsum(counts), counts)]
    level = ~(bands.turned[first] | bands.turned[second])
    return first[level], second[level]


def _mutually_nearest(first: Array, second: Array, distance: Array) -> tuple[Array, Array]:
    order = np.argsort(distance, kind="stable")
    ahead, behind = (np.unique(side[order], return_index=True)[1] for side in (first, second))
    kept = order[np.intersect1d(ahead, behind)]
    return first[kept], second[kept]


def _flush_starts(bands: Bands) -> Array:
    """How many other bands start at the same x, a few lines above or below each."""
    reach = 7 * bands.text_height
    first, second = _pairs(bands, bands.left_y, bands.left_y - reach, bands.left_y + reach)
    flush = np.abs(bands.left[first] - bands.left[second]) < 0.5 * bands.text_height[first]
    return np.bincount(first[flush], minlength=bands.count) - 1.0
