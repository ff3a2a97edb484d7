"""Reading order, by cutting the page along its white space.

Columns of prose are read one after the other. Whatever else stands side by side, such as the
fields of a form, is read row by row.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from docanalysis.arrays import Array
from docanalysis.detection.regions import FoundRegion

#: Text heights. A paragraph, table or picture that is this wide makes a column.
_PROSE_WIDTH = 8.5
#: Text heights of white right across the page that end its columns.
_BREAK = 6
#: Text heights by which a heading may be off an edge or the middle.
_ALIGNED = 4
#: A lone line this many times the usual size acts as a heading, whatever its kind.
_LARGE = 1.25
_ACROSS, _DOWN = 0, 1


def reading_order(regions: Sequence[FoundRegion], boxes: Array) -> list[int]:
    """`boxes` is (regions, 4), in a frame in which the text is level."""
    if not regions:
        return []
    cutter, order, pending = _Cutter(regions, boxes), list[int](), [np.arange(len(boxes))]
    while pending:
        members = pending.pop()
        parts = cutter.cut(members) if len(members) > 1 else [members]
        if len(parts) > 1:
            pending += reversed(parts)
        else:
            order += members.tolist()
    return order


class _Cutter:
    def __init__(self, regions: Sequence[FoundRegion], boxes: Array) -> None:
        self._heights = np.array([region.text_height for region in regions])
        counts = np.array([len(region.lines) for region in regions])
        usual = np.quantile(self._heights, 0.5, weights=counts + 0.01, method="inverted_cdf")
        self._titles = np.array([region.kind == "title" for region in regions])
        self._titles |= (counts == 1) & (self._heights > _LARGE * usual)
        self._areas = np.array([bool(region.area) for region in regions])
        several = [len(region.lines) > 1 and not region.display for region in regions]
        wide = boxes[:, 2] - boxes[:, 0] > _PROSE_WIDTH * self._heights
        self._prose = (self._areas | np.array(several, bool)) & wide
        # Without ascenders and descenders, close rows still have white between them. An area's
        # edges are only roughly known.
        inward = np.where(self._areas[:, None], 1.2, (0.4, 0.45)) * self._heights[:, None]
        inward = np.minimum(inward, (boxes[:, 2:] - boxes[:, :2]) / 2)
        self._boxes = boxes + np.hstack([inward, -inward])

    def cut(self, members: Array) -> list[Array]:
        """Into parts, in order."""
        rows, columns = self._split(members, _DOWN), self._columns(members)
        if len(columns) > 1:
            return self._sections(members) or columns
        if len(rows) == 1:
            across = self._split(members, _ACROSS)
            return across if len(across) > 1 else self._without_widest(rows[0])
        # Paragraphs that happen to end level in two columns do not end the columns.
        bands = [rows[0]]
        for row in rows[1:]:
            together = np.concatenate([bands[-1], row])
            begun = len(self._split(bands[-1], _ACROSS)) > 1
            if begun and len(self._columns(together)) > 1:
                bands[-1] = together
            else:
                bands.append(row)
        return bands

    def _sections(self, members: Array) -> list[Array]:
        """Parted at a lone heading or a wide band without text, if columns start again there."""
        texts = members[~self._areas[members]]
        rows = self._split(texts, _DOWN) if texts.size else []
        tops = [self._boxes[row, 1].min() for row in rows]
        starts = [
            index
            for index, (above, row) in enumerate(pairwise(rows), 1)
            if self._is_lone_heading(members, row)
            or tops[index] - self._boxes[above, 3].max() > _BREAK * self._heights[row].min()
        ]
        middles = self._boxes[members, 1::2].mean(1)
        for start, end in pairwise([*starts, len(rows)]):
            before, after = middles < tops[start], middles >= [*tops, np.inf][end]
            stranded = start == len(rows) - 1 and self._titles[rows[start]].all()
            if stranded or len(self._columns(members[~before & ~after])) > 1:
                gap = self._boxes[rows[start - 1], 3].max(), tops[start]
                if self._titles[rows[start]].all() or not self._runs_through(members, *gap):
                    return [members[before], members[~before]]
        return []

    def _is_lone_heading(self, members: Array, row: Array) -> bool:
        """One that heads all the columns starts at their left edge or is centred over them, and
        no picture runs past it."""
        if len(row) > 1 or not self._titles[row[0]]:
            return False
        boxes, heading = self._boxes[members], self._boxes[row[0]]
        left, right = heading[0] - boxes[:, 0].min(), boxes[:, 2].max() - heading[2]
        pictures = boxes[self._areas[members]]
        passed = (pictures[:, 1] < heading[1]) & (pictures[:, 3] > heading[3])
        return min(left, abs(left - right)) < _ALIGNED * self._heights[row[0]] and not passed.any()

    def _runs_through(self, members: Array, top: float, bottom: float) -> bool:
        """Whether the columns go on through a band without text: each has a picture of its own."""
        pictures = self._boxes[members[self._areas[members]]]
        pictures = pictures[(pictures[:, 1] < bottom) & (pictures[:, 3] > top)]
        columns = self._columns(members[~self._areas[members]])
        across = pictures[:, ::2].mean(1)
        return len(columns) == len(pictures) and all(
            ((self._boxes[own, 0].min() < across) & (across < self._boxes[own, 2].max())).any()
            for own in columns
        )

    def _without_widest(self, members: Array) -> list[Array]:
        """For regions, from the top, that no white parts: as when text runs round a picture."""
        for index in members[
            np.lexsort((-np.ptp(self._boxes[members, ::2], axis=1), ~self._areas[members]))
        ][:3]:
            rest = members[members != index]
            if len(columns := self._columns(rest)) > 1:
                first = index == members[0]
                return [index[None], rest] if first else [*columns, index[None]]
        return [members[:1], members[1:]]

    def _columns(self, members: Array) -> list[Array]:
        """Side-by-side parts that each hold prose. A part without any goes with the next."""
        parts = self._split(members, _ACROSS)
        proses = [self._boxes[part[self._prose[part]]] for part in parts]
        spans = [(own[:, 1].min(), own[:, 3].max()) for own in proses if len(own)]
        if not any(a[0] < b[1] and b[0] < a[1] for a, b in pairwise(spans)):
            return [members]
        ends = [number + 1 for number, own in enumerate(proses) if len(own)]
        return [
            np.concatenate(parts[start:end]) for start, end in pairwise([0, *ends[:-1], len(parts)])
        ]

    def _split(self, members: Array, axis: int) -> list[Array]:
        """At every white gap along `axis`."""
        members = members[np.argsort(self._boxes[members, axis], kind="stable")]
        reached = np.maximum.accumulate(self._boxes[members, axis + 2])
        cuts = np.flatnonzero(self._boxes[members[1:], axis] > reached[:-1]) + 1
        return [members[start:end] for start, end in pairwise([0, *cuts.tolist(), len(members)])]
