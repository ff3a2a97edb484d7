"""Gives stray pieces to the rows that they stand in: list marks, and the pages of a contents."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from docanalysis.arrays import Array
from docanalysis.detection.regions import FoundRegion
from docanalysis.detection.wording import LIST_MARK, PAGE_NUMBER

#: Text heights between a mark and its item.
_MARK_REACH = 6
#: This many numbers, one under the other, are a column and not a page's own number.
_COLUMN = 3


def join_rows(texts: Sequence[FoundRegion], to_page: Array) -> list[FoundRegion]:
    lines = [line for region in texts for line in region.lines]
    homes = np.repeat(np.arange(len(texts)), [len(region.lines) for region in texts])
    ends = np.array([line.track.baseline[[0, -1]] for line in lines]) @ to_page.T
    left, right, y = ends[:, 0, 0], ends[:, 1, 0], ends[..., 1].mean(1)
    size = np.array([line.track.text_height for line in lines])
    marks, numbers = (
        np.array([len(line.words) < 3 and bool(kind.fullmatch(line.text)) for line in lines])
        for kind in (LIST_MARK, PAGE_NUMBER)
    )
    hosts = np.arange(len(lines))
    for index in np.flatnonzero((np.bincount(homes, ~(marks | numbers)) == 0)[homes]):
        row = (np.abs(y - y[index]) < 0.5 * size[index]) & ~marks & ~numbers & (right > left)
        after, before = left - right[index], left[index] - right
        column = numbers & (np.abs(right - right[index]) < 1.5 * size[index])
        if marks[index] and (near := row & (after > 0) & (after < _MARK_REACH * size)).any():
            hosts[index] = np.where(near, after, np.inf).argmin()
        elif column.sum() >= _COLUMN and (near := row & (before > 0)).any():
            hosts[index] = np.where(near, before, np.inf).argmin()
    joined = [replace(region, lines=[]) for region in texts]
    for index in np.lexsort((left, hosts)):
        joined[homes[hosts[index]]].lines.append(lines[index])
    return [region for region in joined if region.lines]
