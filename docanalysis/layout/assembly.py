"""Builds a page's layout graph from the regions that were found and read."""

import math
from collections.abc import Container, Sequence
from itertools import pairwise

import numpy as np

from docanalysis.arrays import Array
from docanalysis.detection.bands import rotation
from docanalysis.detection.parts import ReadSymbol
from docanalysis.detection.regions import FoundRegion
from docanalysis.detection.wording import TABLE_CAPTION
from docanalysis.graph import Edge, Page, geometry
from docanalysis.layout.continuations import link_within
from docanalysis.layout.nodes import OUTSIDE_FLOW, PageBuilder
from docanalysis.layout.order import reading_order
from docanalysis.pages.views import View

#: Text heights between a caption and what it describes.
_CAPTION_REACH = 12


def assemble_page(
    number: int, view: View, skew: float, regions: Sequence[FoundRegion], known: Container[str]
) -> Page:
    """`skew` is in radians clockwise. `known` words tell which hyphens belong to a word."""
    builder, to_page = PageBuilder(number, view), rotation(skew)
    if not regions:
        return builder.page()
    boxes = np.array([geometry.bounds(region.outline() @ to_page.T) for region in regions])
    ids = {
        index: builder.add_region(regions[index], geometry.corners(boxes[index]) @ to_page).id
        for index in _in_order(regions, boxes)
    }
    flow = [own for index, own in ids.items() if regions[index].kind not in OUTSIDE_FLOW]
    builder.edges += [Edge(source=a, target=b, kind="next") for a, b in pairwise(flow)]
    for index, own in ids.items():
        if (
            regions[index].kind == "caption"
            and (subject := _subject(regions, boxes, index)) is not None
        ):
            builder.edges.append(Edge(source=own, target=ids[subject], kind="caption_of"))
    return link_within(builder.page(math.degrees(skew)), known)


def assemble_diagram(number: int, view: View, symbols: list[ReadSymbol]) -> Page:
    """A page that is one diagram, or else empty."""
    builder = PageBuilder(number, view)
    if symbols:
        surest = max(flow.probability for symbol in symbols for flow in symbol.flows)
        box = geometry.bounds(np.vstack([symbol.points for symbol in symbols]))
        builder.add_region(
            FoundRegion("diagram", surest, 1, symbols=symbols), geometry.corners(box)
        )
    return builder.page()


def _in_order(regions: Sequence[FoundRegion], boxes: Array) -> list[int]:
    """What lies above the flow comes first, and what lies below it or beside it last."""
    aside = np.array([region.kind in OUTSIDE_FLOW for region in regions])
    ahead = aside & (boxes[:, 3] < (boxes[:, 1].min() + boxes[:, 3].max()) / 2)
    parts = map(np.flatnonzero, (ahead, ~aside, aside & ~ahead))
    return [
        int(part[index])
        for part in parts
        for index in reading_order([regions[own] for own in part.tolist()], boxes[part])
    ]


def _subject(regions: Sequence[FoundRegion], boxes: Array, caption: int) -> int | None:
    """The nearest table, figure or diagram. One of the kind that the caption names comes first."""
    gaps = np.maximum(boxes[:, :2] - boxes[caption, 2:], boxes[caption, :2] - boxes[:, 2:])
    distances = gaps.clip(0).sum(1) / regions[caption].text_height
    of_table = bool(TABLE_CAPTION.match(regions[caption].lines[0].text))
    choices = [
        ((region.kind == "table") != of_table, distance, index)
        for index, (region, distance) in enumerate(zip(regions, distances, strict=True))
        if region.area and distance < _CAPTION_REACH
    ]
    return min(choices)[2] if choices else None
