"""The layout graph: typed nodes and edges, and their JSON. docs/results.md describes the format."""

from docanalysis.graph.document import FORMAT_VERSION, Document
from docanalysis.graph.nodes import (
    Box,
    Cell,
    Edge,
    InlineFormula,
    Line,
    Node,
    Point,
    Region,
    RegionKind,
    Symbol,
    Word,
)
from docanalysis.graph.page import Page

__all__ = [
    "FORMAT_VERSION",
    "Box",
    "Cell",
    "Document",
    "Edge",
    "InlineFormula",
    "Line",
    "Node",
    "Page",
    "Point",
    "Region",
    "RegionKind",
    "Symbol",
    "Word",
]
