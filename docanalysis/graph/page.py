"""A page's graph, and the views of it that callers use most."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby, pairwise
from typing import TypeVar

from pydantic import BaseModel, Field, model_validator

from docanalysis.graph.nodes import (
    Box,
    Cell,
    Edge,
    EdgeKind,
    Line,
    Node,
    Probability,
    Region,
    Symbol,
    Word,
    absent,
)
from docanalysis.graph.spacing import join_words

_Kind = TypeVar("_Kind")


class Page(BaseModel):
    """`nodes` are in reading order, each before what it contains."""

    #: From 1.
    number: int
    width: int
    height: int
    #: Across and down, where the input says.
    dpi: tuple[float, float] | None = None
    #: Degrees clockwise that the text is turned in the input: whole quarter turns, and the rest.
    rotation: int = 0
    skew: float = 0
    #: The expected share of its words that are right. None where it has none.
    confidence: Probability | None = None
    #: Why the page could not be read. It then has no size and no nodes.
    error: str | None = Field(None, exclude_if=absent)
    nodes: list[Node] = []
    edges: list[Edge] = []

    @classmethod
    def failed(cls, number: int, error: str) -> "Page":
        return cls(number=number, width=0, height=0, error=error)

    @model_validator(mode="after")
    def _edges_join_nodes(self) -> "Page":
        places = {node.id: place for place, node in enumerate(self.nodes)}
        for edge in self.edges:
            ends = [edge.source, edge.arrow, edge.kind != "continues" and edge.target]
            if not places.keys() >= set(filter(None, ends)):
                raise ValueError(f"the edge from {edge.source} names a node that the page lacks")
            if edge.kind == "contains" and places[edge.source] >= places[edge.target]:
                raise ValueError(f"{edge.source} must come before what it contains")
        return self

    @property
    def regions(self) -> list[Region]:
        return self.inside(None, Region)

    @property
    def flow(self) -> list[Region]:
        """The regions that are read one after another: all but running heads and the like."""
        return [region for region in self.regions if not region.outside_flow]

    @property
    def lines(self) -> list[Line]:
        return self.inside(None, Line)

    @property
    def words(self) -> list[Word]:
        return self.inside(None, Word)

    @property
    def symbols(self) -> list[Symbol]:
        return self.inside(None, Symbol)

    def with_edges(self, edges: list[Edge]) -> "Page":
        """A page with the same nodes, and these edges too."""
        fields = {name: getattr(self, name) for name in Page.model_fields}
        return (
            Page.model_construct(None, **fields | {"edges": self.edges + edges}) if edges else self
        )

    def select(self, *kinds: str) -> list[Node]:
        return [node for node in self.nodes if node.kind in kinds]

    def node(self, id: str) -> Node:
        return self._nodes[id]

    def children(self, node: Node) -> list[Node]:
        """A region's lines, cells or symbols; their lines; a line's words and inline formulas."""
        return self.targets(node, "contains")

    def targets(self, node: Node, kind: EdgeKind) -> list[Node]:
        """Where its edges of that kind lead, on this page."""
        return self._neighbours.get((node.id, kind, True), [])

    def sources(self, node: Node, kind: EdgeKind) -> list[Node]:
        """Such as a figure's captions, or a shape's labels."""
        return self._neighbours.get((node.id, kind, False), [])

    def walk(self, node: Node | None = None) -> Iterator[Node]:
        """Everything inside a node, or on the page, in reading order."""
        if node is None:
            yield from self.nodes
            return
        for child in self.children(node):
            yield child
            yield from self.walk(child)

    def inside(self, node: Node | None, kind: type[_Kind]) -> list[_Kind]:
        return [inner for inner in self.walk(node) if isinstance(inner, kind)]

    def text_of(self, node: Node) -> str:
        """With the printed line breaks. A table has a line for each row, and tabs between cells."""
        if not isinstance(node, Region | Cell | Symbol):
            return node.text
        lines = [line for line in self.inside(node, Line) if line.text]
        if isinstance(node, Region) and node.latex is not None:
            return " ".join([f"$${node.latex}$$", *(line.text for line in lines)])
        if node.kind == "table" and (rows := self.rows(node)):
            return "\n".join(filter(None, ("\t".join(row).rstrip() for row in rows)))
        boxes = [self.upright(line.box) for line in lines]
        gaps = ("\t" if _in_a_row(a, b) and a[2] <= b[0] else "\n" for a, b in pairwise(boxes))
        return "".join(gap + line.text for gap, line in zip(["", *gaps], lines, strict=False))

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.rotation % 180 else (self.width, self.height)

    def upright(self, box: Box) -> Box:
        """Where the box would be if the page were turned the right way up."""
        (x0, y0, x1, y1), width, height = box, self.width, self.height
        for _ in range(self.rotation // 90):
            x0, y0, x1, y1, width, height = y0, width - x1, y1, width - x0, height, width
        return x0, y0, x1, y1

    def rows(self, table: Node) -> list[list[str]]:
        """A cell's text stands at its first row and column."""
        cells = sorted(self.inside(table, Cell), key=lambda cell: cell.row)
        width = max((cell.column + cell.column_span for cell in cells), default=0)
        rows = []
        for _, row in groupby(cells, lambda cell: cell.row):
            texts = {
                cell.column: join_words(re.split("[\t\n]", self.text_of(cell))) for cell in row
            }
            rows.append([texts.get(column, "") for column in range(width)])
        return rows

    def label(self, symbol: Node) -> str:
        """What is written in a diagram's shape, or on its arrow."""
        return "\n".join(filter(None, map(self.text_of, self.sources(symbol, "label_of"))))

    @property
    def text(self) -> str:
        """A blank line parts regions, but a tab parts one-line regions that stand side by side."""
        parts: list[str] = []
        previous = None
        for region in self.regions:
            if text := self.text_of(region):
                lone = None if "\n" in text else self.upright(region.box)
                parts += ["\t" if previous and lone and _in_a_row(previous, lone) else "\n\n", text]
                previous = lone
        return "".join([*parts[1:], "\n"]) if parts else ""

    @cached_property
    def _nodes(self) -> dict[str, Node]:
        return {node.id: node for node in self.nodes}

    @cached_property
    def _neighbours(self) -> dict[tuple[str, EdgeKind, bool], list[Node]]:
        """By node, kind of edge, and whether the edge leaves the node."""
        nodes, neighbours = self._nodes, defaultdict(list)
        for edge in self.edges:
            if edge.target in nodes:
                neighbours[edge.source, edge.kind, True].append(nodes[edge.target])
                neighbours[edge.target, edge.kind, False].append(nodes[edge.source])
        return neighbours


def _in_a_row(left: Box, right: Box) -> bool:
    return left[0] < right[0] and left[1] < (right[1] + right[3]) / 2 < left[3]
