"""Reading order, by cutting the page along its white space.

Columns of prose are read one after the other. Whatever else stands side by side, such as the
cells of a table or the fields of a form, is read row by row.
"""

from itertools import pairwise

import numpy as np

from docanalysis.arrays import Array

#: Text heights. A block that is this wide counts as prose.
_PROSE_WIDTH = 8.5
_ACROSS, _DOWN = 0, 1


def reading_order(boxes: Array, text_heights: Array, blocks: Array) -> list[int]:
    """`boxes` is (regions, 4), in a frame in which the text is level.

    `blocks` marks the regions of several lines, and the tables and pictures.
    """
    prose = blocks & (boxes[:, 2] - boxes[:, 0] > _PROSE_WIDTH * text_heights)
    # Without ascenders and descenders, close rows still have white between them.
    boxes = boxes + np.outer(text_heights, (0.2, 0.4, -0.2, -0.4))
    boxes[:, 2:] = np.maximum(boxes[:, 2:], boxes[:, :2])
    order: list[int] = []
    pending = [np.arange(len(boxes))] if len(boxes) else []
    while pending:
        members = pending.pop()
        parts = _cut(boxes, prose, members) if len(members) > 1 else [members]
        if len(parts) > 1:
            pending += reversed(parts)
        else:
            order += members[np.argsort(boxes[members, 1], kind="stable")].tolist()
    return order


def _cut(boxes: Array, prose: Array, members: Array) -> list[Array]:
    columns = _columns(boxes, prose, members)
    if len(columns) > 1:
        return columns
    rows = _split(boxes, members, _DOWN)
    if len(rows) == 1:
        return _split(boxes, members, _ACROSS)
    # Paragraphs that happen to end level in two columns do not end the columns.
    bands = [rows[0]]
    for row in rows[1:]:
        together = np.concatenate([bands[-1], row])
        begun = len(_split(boxes, bands[-1], _ACROSS)) > 1
        if begun and len(_columns(boxes, prose, together)) > 1:
            bands[-1] = together
        else:
            bands.append(row)
    return bands


def _columns(boxes: Array, prose: Array, members: Array) -> list[Array]:
    """Side-by-side parts that each hold prose. A part without any goes with the next."""
    parts = _split(boxes, members, _ACROSS)
    spans = [
        (boxes[p[prose[p]], 1].min(), boxes[p[prose[p]], 3].max()) for p in parts if prose[p].any()
    ]
    if not any(a[0] < b[1] and b[0] < a[1] for a, b in pairwise(spans)):
        return [members]
    ends = [number + 1 for number, part in enumerate(parts) if prose[part].any()]
    return [
        np.concatenate(parts[start:end]) for start, end in pairwise([0, *ends[:-1], len(parts)])
    ]


def _split(boxes: Array, members: Array, axis: int) -> list[Array]:
    """At every white gap along `axis`."""
    members = members[np.argsort(boxes[members, axis], kind="stable")]
    reached = np.maximum.accumulate(boxes[members, axis + 2])
    return np.split(members, np.flatnonzero(boxes[members[1:], axis] > reached[:-1]) + 1)
