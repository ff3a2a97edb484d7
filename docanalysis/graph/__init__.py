"""The layout graph: typed nodes and edges, and their JSON. docs/results.md describes the format."""

from docanalysis.graph.document import FORMAT_VERSION, Document, Page
from docanalysis.graph.nodes import (
    Box,
    Edge,
    InlineFormula,
    Line,
    Node,
    Point,
    Region,
    RegionKind,
    Word,
)

__all__ = [
    "FORMAT_VERSION",
    "Box",
    "Document",
    "Edge",
    "InlineFormula",
    "Line",
    "Node",
    "Page",
    "Point",
    "Region",
    "RegionKind",
    "Word",
]
