"""Turns what was read into a page's nodes and edges, in the input's pixels."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np

from docanalysis.arrays import Array
from docanalysis.detection.parts import ReadSymbol
from docanalysis.detection.regions import FoundRegion
from docanalysis.graph import Cell, Edge, InlineFormula, Line, Node, Page, Region, Symbol, Word
from docanalysis.pages.views import View
from docanalysis.text.reader import LineReading
from docanalysis.text.strips import (
    ABOVE_BASELINE,
    ASCENT,
    BELOW_BASELINE,
    DESCENT,
    STRIP_ROWS,
    Track,
)

#: A node whose top edge climbs more than this many text heights gets a polygon.
_TILTED = 0.25
#: Where a word's corners lie in its strip.
_WORD_ROWS = np.add([-ASCENT, -ASCENT, DESCENT, DESCENT], ABOVE_BASELINE) * (
    STRIP_ROWS / (ABOVE_BASELINE + BELOW_BASELINE)
)
OUTSIDE_FLOW = "header", "footer", "page_number"


def mean_confidence(nodes: Sequence[Node]) -> float | None:
    sure = [node.confidence for node in nodes if isinstance(node, Word | InlineFormula)]
    return round(sum(sure) / len(sure), 4) if sure else None


def track_of_line(line: Line, words: Sequence[Node]) -> Track:
    """The track that a line's nodes were made from, in the input's pixels."""
    baseline = np.array(line.baseline, float)
    baseline[-1, 0] += (baseline[0] == baseline[-1]).all()
    downward = Track(baseline, 1).downward
    reach = np.median([np.ptp(np.array(own.outline()) @ downward) for own in words or [line]])
    return Track(baseline, max(float(reach), 1) / (ASCENT + DESCENT))


class PageBuilder:
    def __init__(self, number: int, view: View) -> None:
        self.nodes: list[Node] = []
        self.edges: list[Edge] = []
        self._number, self._view = number, view
        self._ids = {letter: map(f"p{number}-{letter}{{}}".format, count(1)) for letter in "rcslwf"}

    def page(self, skew: float = 0) -> Page:
        """`skew` is in degrees."""
        return Page.model_construct(
            number=self._number,
            width=self._view.input_size[0],
            height=self._view.input_size[1],
            dpi=self._view.dpi,
            rotation=self._view.rotation,
            skew=round(skew, 2) + 0.0,
            confidence=mean_confidence(self.nodes),
            nodes=self.nodes,
            edges=self.edges,
        )

    def add_region(self, found: FoundRegion, corners: Array) -> Region:
        tilted = abs(corners[1, 1] - corners[0, 1]) > _TILTED * found.text_height
        region = Region(
            id=next(self._ids["r"]),
            kind=found.kind,  # type: ignore[arg-type]
            **self._place(corners, tilted=tilted),
            probability=round(found.probability, 4),
            outside_flow=found.kind in OUTSIDE_FLOW,
            evidence=found.evidence,
        )
        first = len(self.nodes)
        self.nodes.append(region)
        for read in found.cells:
            spans = {
                name: getattr(read, name) for name in ("row", "column", "row_span", "column_span")
            }
            place = self._place(read.corners, tilted=tilted)
            self._add(region, cell := Cell(id=next(self._ids["c"]), **place, **spans))
            for line in read.lines:
                self._add_line(cell, line)
        self._add_symbols(region, found.symbols)
        lines = [self._add_line(region, line) for line in found.lines]
        if found.maths:
            region.latex, region.doubtful = found.maths.latex, found.maths.doubtful
            region.confidence = round(found.maths.confidence, 4)
            region.number = " ".join(line.text for line in lines) or None
        else:
            boxes = np.array([n.box for n in self.nodes[first:] if not isinstance(n, Word)])
            region.box = (*boxes[:, :2].min(0).tolist(), *boxes[:, 2:].max(0).tolist())
        return region

    def _add_symbols(self, region: Region, symbols: Sequence[ReadSymbol]) -> None:
        ids = {}
        for index in sorted(
            range(len(symbols)), key=lambda n: symbols[n].points.mean(0)[::-1].tolist()
        ):
            read = symbols[index]
            if read.role == "text" and not (read.lines or read.trace_ids):
                continue
            symbol = Symbol(
                id=next(self._ids["s"]),
                **self._place(read.points, tilted=False),
                class_=read.name,
                role=read.role,
                probability=round(read.probability, 4),
                strokes=read.trace_ids,
            )
            self._add(region, symbol)
            ids[index] = symbol.id
            for line in read.lines:
                self._add_line(symbol, line)
        for index, own in ids.items():
            if (owner := symbols[index].owner) is not None:
                self.edges.append(Edge(source=own, target=ids[owner], kind="label_of"))
            self.edges += [
                Edge(
                    source=ids[flow.source],
                    target=ids[flow.target],
                    kind="flows_to",
                    arrow=own,
                    route=self._view.input_pixels(flow.route).tolist(),
                    probability=round(flow.probability, 4),
                )
                for flow in symbols[index].flows
            ]

    def _add_line(self, owner: Node, reading: LineReading) -> Line:
        track = reading.track
        columns = np.array([(w.left, w.right, w.right, w.left) for w in reading.words])
        corners = track.locate(columns, _WORD_ROWS)
        heights = track.baseline[:, 1].tolist()
        tilted = max(heights) - min(heights) > _TILTED * track.text_height
        feet = corners - DESCENT * track.text_height * track.downward
        points, baseline = self._view.input_pixels(np.stack([corners, feet]))
        boxes, baseline = _boxes(points), [baseline[0, 3].tolist(), *baseline[:, 2].tolist()]
        polygons = points.tolist() if tilted else [None] * len(boxes)
        outline = np.vstack([points[0, 0], points[:, 1], points[::-1, 2], points[0, 3]])
        line = Line(
            id=next(self._ids["l"]),
            box=_boxes(outline[None])[0],
            polygon=outline.tolist() if tilted else None,
            text="" if reading.unread else reading.text,
            baseline=baseline if tilted else [baseline[0], baseline[-1]],
            confidence=0 if reading.unread else round(reading.confidence, 4),
            unread=reading.unread,
        )
        self._add(owner, line)
        for word, box, polygon in zip(
            reading.words * (not reading.unread), boxes, polygons, strict=False
        ):
            own = {"box": box, "polygon": polygon, "confidence": round(word.confidence, 4)}
            if word.maths:
                own |= {"latex": word.maths.latex, "doubtful": word.maths.doubtful}
                self._add(line, InlineFormula(id=next(self._ids["f"]), **own))
            else:
                self._add(line, Word(id=next(self._ids["w"]), text=word.text, **own))
        return line

    def _add(self, owner: Node, node: Node) -> None:
        self.nodes.append(node)
        self.edges.append(Edge(source=owner.id, target=node.id, kind="contains"))

    def _place(self, outline: Array, *, tilted: bool) -> dict[str, Any]:
        points = self._view.input_pixels(outline)
        return {"box": _boxes(points[None])[0], "polygon": points.tolist() if tilted else None}


def _boxes(outlines: Array) -> list[Any]:
    """Of (outlines, points, 2)."""
    return np.concatenate([outlines.min(1), outlines.max(1)], 1).tolist()
