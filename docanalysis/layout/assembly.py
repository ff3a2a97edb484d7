"""Builds a page's layout graph from the regions that were found and read."""

import math
from collections.abc import Sequence
from itertools import count, pairwise
from typing import Any

import numpy as np

from docanalysis.arrays import Array
from docanalysis.detection.bands import rotation
from docanalysis.detection.regions import FoundRegion
from docanalysis.graph import Edge, InlineFormula, Line, Node, Page, Region, Word, geometry
from docanalysis.layout.order import reading_order
from docanalysis.pages.images import Raster
from docanalysis.pages.views import View
from docanalysis.text.reader import LineReading
from docanalysis.text.strips import ABOVE_BASELINE, ASCENT, DESCENT

#: A node whose baseline climbs more than this many text heights gets a polygon.
_TILTED = 0.25


def assemble_page(
    number: int, raster: Raster, view: View, skew: float, regions: Sequence[FoundRegion]
) -> Page:
    """`skew` is in radians clockwise."""
    to_level = rotation(skew).T
    boxes = np.array([geometry.bounds(region.outline() @ to_level) for region in regions]).reshape(
        -1, 4
    )
    heights = np.array([region.text_height for region in regions])
    line_counts = np.array([1 if region.display else len(region.lines) for region in regions])
    order = reading_order(boxes, heights, line_counts)

    graph = _Graph(number, view)
    region_ids = []
    for index in order:
        outline = geometry.corners(boxes[index]) @ to_level.T
        tilted = abs(outline[1, 1] - outline[0, 1]) > _TILTED * heights[index]
        region_ids.append(graph.add_region(regions[index], outline, tilted=tilted))
    graph.edges += [Edge(source=a, target=b, kind="next") for a, b in pairwise(region_ids)]
    rows, columns = raster.pixels.shape
    return Page(
        number=number,
        width=columns,
        height=rows,
        dpi=raster.dpi,
        rotation=view.rotation,
        skew=round(math.degrees(skew), 2) + 0 if regions else 0,
        nodes=graph.nodes,
        edges=graph.edges,
    )


class _Graph:
    def __init__(self, number: int, view: View) -> None:
        self.nodes: list[Node] = []
        self.edges: list[Edge] = []
        self._view = view
        self._ids = {letter: map(f"p{number}-{letter}{{}}".format, count(1)) for letter in "rlwf"}

    def add_region(self, found: FoundRegion, corners: Array, *, tilted: bool) -> str:
        region = Region(
            id=next(self._ids["r"]),
            kind=found.kind,  # type: ignore[arg-type]
            **self._places(corners[None], tilted=tilted)[0],
            probability=round(found.probability, 4),
            evidence=found.evidence,
        )
        self.nodes.append(region)
        lines = [self._add_line(region, line) for line in found.lines]
        if found.maths:
            region.latex, region.doubtful = found.maths.latex, found.maths.doubtful
            region.confidence = round(found.maths.confidence, 4)
            region.number = " ".join(line.text for line in lines) or None
        else:
            boxes = np.array([region.box, *(line.box for line in lines)])
            region.box = (*boxes[:, :2].min(0).tolist(), *boxes[:, 2:].max(0).tolist())
        return region.id

    def _add_line(self, region: Region, reading: LineReading) -> Line:
        track = reading.track
        reach = np.array([-ASCENT, -ASCENT, DESCENT, DESCENT]) + ABOVE_BASELINE
        columns = np.array([(w.left, w.right, w.right, w.left) for w in reading.words])
        corners = track.locate(columns, reach * track.text_height / track.strip_pixel)
        tilted = np.ptp(track.baseline[:, 1]) > _TILTED * track.text_height
        outline = np.vstack([corners[0, 0], corners[:, 1], corners[::-1, 2], corners[0, 3]])
        baseline = (
            np.vstack([corners[0, 3], corners[:, 2]]) - DESCENT * track.text_height * track.downward
        )
        line = Line(
            id=next(self._ids["l"]),
            **self._places(outline[None], tilted=tilted)[0],
            text=reading.text,
            baseline=self._view.input_pixels(baseline if tilted else baseline[[0, -1]]).tolist(),
            confidence=round(reading.confidence, 4),
        )
        self._add(region, line)
        for word, place in zip(reading.words, self._places(corners, tilted=tilted), strict=True):
            place["confidence"] = round(word.confidence, 4)
            if word.maths:
                place |= {"latex": word.maths.latex, "doubtful": word.maths.doubtful}
                self._add(line, InlineFormula(id=next(self._ids["f"]), **place))
            else:
                self._add(line, Word(id=next(self._ids["w"]), **place, text=word.text))
        return line

    def _add(self, owner: Node, node: Node) -> None:
        self.nodes.append(node)
        self.edges.append(Edge(source=owner.id, target=node.id, kind="contains"))

    def _places(self, outlines: Array, *, tilted: bool) -> list[dict[str, Any]]:
        """A box and perhaps a polygon for each of (outlines, points, 2)."""
        points = self._view.input_pixels(outlines)
        boxes = np.hstack([points.min(1), points.max(1)]).tolist()
        return [
            {"box": box, "polygon": polygon.tolist() if tilted else None}
            for box, polygon in zip(boxes, points, strict=True)
        ]
