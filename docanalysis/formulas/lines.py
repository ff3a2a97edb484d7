"""Parts a formula of several lines, and joins their readings. ABM reads one line best."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from docanalysis.arrays import Array
from docanalysis.formulas.pictures import ImageMarks
from docanalysis.formulas.symbols import CLOSE, FLUSH, NEXT_ROW

#: Symbol heights: the least white between lines, and how far limits reach beyond their operator.
_LEADING, _LIMIT_REACH = 0.25, 1.5


def split_lines(marks: ImageMarks) -> list[ImageMarks]:
    """From the top. A numerator, a denominator, an accent or a limit is no line of its own."""
    _, ink = cv2.threshold(marks.darkness, 0, 1, cv2.THRESH_OTSU)
    stats = cv2.connectedComponentsWithStats(ink)[2][1:]
    if not len(stats):
        return [marks]
    left, top, widths, heights, _ = stats[np.argsort(stats[:, 1])].T
    size, right, bottom = marks.symbol_height, left + widths, top + heights
    slack = np.select([heights > 1.7 * size, widths > 5 * heights], [_LIMIT_REACH * size, 1], -1e9)

    def hangs_on(part: Array, other: Array) -> bool:
        x = (left + right)[part, None] / 2
        spanned = (x > (left - slack)[other]) & (x < (right + slack)[other])
        return bool(spanned.any(1).all() or heights[part].max() < 0.5 * size)

    gaps = top[1:] - np.maximum.accumulate(bottom)[:-1]
    cuts = np.flatnonzero(gaps >= _LEADING * size) + 1
    edges = [0, *cuts.tolist(), len(top)]
    # The narrowest first: a numerator may also lie under the bar of the line above.
    for cut in [*cuts[np.argsort(gaps[cuts - 1], kind="stable")].tolist(), *cuts.tolist()]:
        if cut in edges:
            place = edges.index(cut)
            above, below = np.arange(edges[place - 1], cut), np.arange(cut, edges[place + 1])
            if hangs_on(below, above) or hangs_on(above, below):
                del edges[place]
    parts = []
    for line in np.split(np.arange(len(top)), edges[1:-1]):
        x, y = max(left[line].min() - 1, 0), max(top[line].min() - 1, 0)
        darkness = marks.darkness[y : bottom[line].max() + 1, x : right[line].max() + 1]
        parts.append(replace(marks, darkness=darkness, corner=marks.corner + np.array([x, y])))
    return parts


def stacked_tokens(lines: Sequence[Sequence[str]]) -> list[str]:
    _, *body = (token for line in lines for token in (NEXT_ROW, *line))
    return [FLUSH, *body, CLOSE]


def stacked_attention(looks: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    """The places and the attention of `stacked_tokens`, from those of each line."""
    points = np.vstack([own for own, _ in looks])
    rows, before = [], 0
    for own, attention in looks:
        rows.append(np.pad(attention, ((1, 0), (before, len(points) - before - len(own)))))
        before += len(own)
    return points, np.vstack([*rows, np.zeros(len(points))])
