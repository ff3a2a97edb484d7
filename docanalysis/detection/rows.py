"""Gives stray pieces to what they belong to: list marks, a contents' pages, a caption's parts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from docanalysis.arrays import Array
from docanalysis.detection.regions import FoundRegion
from docanalysis.detection.wording import CAPTION, LIST_MARK, PAGE_NUMBER
from docanalysis.graph.geometry import bounds

#: Text heights between a mark and its item, and between the parts of a caption.
_MARK_REACH, _PART_GAP = 6, 1.3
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


def join_captions(texts: Sequence[FoundRegion], to_page: Array) -> list[FoundRegion]:
    """A numbered caption takes further captions close below it. A bare number takes any text."""
    left = dict(enumerate(texts))
    if not any(region.kind == "caption" for region in texts):
        return list(texts)
    boxes = np.array([bounds(region.outline() @ to_page.T) for region in texts])
    for index, caption in enumerate(texts):
        if caption.kind != "caption" or not CAPTION.match(caption.lines[0].text):
            continue
        box, size = boxes[index], caption.text_height
        for other in np.lexsort((boxes[:, 0], boxes[:, 1] // size)).tolist():
            part, (x0, y0, x1, y1) = texts[other], boxes[other]
            if other not in left or CAPTION.match(part.lines[0].text):
                continue
            bare = sum(len(line.words) for line in caption.lines) < 3
            below = -size < y0 - box[3] < _PART_GAP * size and x0 < box[2] and box[0] < x1
            beside = 0 < x0 - box[2] < _MARK_REACH * size and y0 < box[3] and box[1] < y1
            if (bare and (below or beside)) or (below and part.kind == "caption"):
                caption.lines += left.pop(other).lines
                box = np.concatenate([np.minimum(box[:2], (x0, y0)), np.maximum(box[2:], (x1, y1))])
    return list(left.values())


def join_flow(texts: Sequence[FoundRegion], to_page: Array) -> None:
    """A column's last line may look like a foot, but the columns beside it reach as far."""
    boxes = np.array([bounds(region.outline() @ to_page.T) for region in texts]).reshape(-1, 4)
    prose = boxes[[region.kind == "text" and len(region.lines) > 1 for region in texts]]
    for region, (x0, y0, x1, y1) in zip(texts, boxes, strict=True):
        level = (prose[:, 1] < (y0 + y1) / 2) & (prose[:, 3] > (y0 + y1) / 2)
        if region.kind in ("header", "footer") and x1 - x0 > y1 - y0 and level.any():
            region.kind, region.probability = "text", max(1 - region.probability, 0.5)
