"""Parts pictures that stand in neighbouring columns, which the layout map sees as one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.detection.regions import FoundRegion
from docanalysis.graph.geometry import bounds

# In text heights: the narrowest gutter and picture, how far the text beside a gutter may be from
# it, and how far above or below the picture text is looked at.
_GUTTER, _NARROWEST, _FLUSH, _REACH = 0.6, 5, 2.5, 6
#: Grey levels by which paper varies.
_GRAIN = 40


def parted_at_gutters(
    page: Grey, areas: Sequence[FoundRegion], texts: Sequence[FoundRegion]
) -> Iterator[FoundRegion]:
    """The panels of one figure stay together, since its caption runs across them."""
    for region in areas:
        parts = _parts(page, region, texts) if region.kind == "figure" else []
        yield from parts or [region]


def _parts(page: Grey, figure: FoundRegion, texts: Sequence[FoundRegion]) -> list[FoundRegion]:
    area, height = figure.area, figure.text_height
    assert area is not None
    boxes = np.reshape([bounds(own.outline() @ area.to_page.T) for own in texts], (-1, 4))
    near = np.maximum(boxes[:, 1] - area.box[3], area.box[1] - boxes[:, 3]) < _REACH * height
    titles = np.array([own.kind == "title" for own in texts], bool)
    left, right = boxes[near & ~titles][:, ::2].T
    if len(left) < 2:
        return []
    image, origin = area.picture(page, 0)
    ink = image < image[::4, ::4].max() - _GRAIN
    inked = np.flatnonzero(ink.mean(0) > 0.02)
    cuts: list[int] = []
    for gap in np.flatnonzero(np.diff(inked) > _GUTTER * height):
        start, end = inked[gap : gap + 2] + origin[0]
        middle = (start + end) / 2
        flanked = all(
            (np.abs(edges - side) < _FLUSH * height).any()
            for edges, side in ((right, start), (left, end))
        )
        crossed = ((left < middle - height) & (middle + height < right)).any()
        if flanked and not crossed and np.abs(area.box[::2] - middle).min() > _NARROWEST * height:
            cuts.append(int(gap) + 1)
    if not cuts:
        return []
    own_areas = [
        replace(area, box=_inked_box(ink, inked[first], inked[end - 1] + 1) + np.tile(origin, 2))
        for first, end in pairwise([0, *cuts, len(inked)])
    ]
    middles = np.array([own.box[::2].mean() for own in own_areas])
    parts = [replace(figure, area=own, lines=[]) for own in own_areas]
    for line in figure.lines:
        x = line.track.baseline.mean(0) @ area.to_page[0]
        parts[np.abs(middles - x).argmin()].lines.append(line)
    return parts


def _inked_box(ink: Array, left: int, right: int) -> Array:
    rows = np.flatnonzero(ink[:, left:right].any(1))
    return np.array([left, rows[0], right, rows[-1] + 1])
