"""Pages and documents, and the views of their graphs that callers use most."""

from collections import defaultdict
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, ValidationError

from docanalysis.errors import InputError, first_fault
from docanalysis.graph.nodes import Box, Edge, Line, Node, Region, Word

FORMAT_VERSION: Literal[1] = 1


class Page(BaseModel):
    """`nodes` and `edges` are in reading order."""

    #: From 1.
    number: int
    width: int
    height: int
    #: Across and down, where the input says.
    dpi: tuple[float, float] | None = None
    #: Degrees clockwise that the text is turned in the input: whole quarter turns, and the rest.
    rotation: int = 0
    skew: float = 0
    nodes: list[Node] = []
    edges: list[Edge] = []

    @property
    def regions(self) -> list[Region]:
        return [node for node in self.nodes if isinstance(node, Region)]

    @property
    def lines(self) -> list[Line]:
        return [node for node in self.nodes if isinstance(node, Line)]

    @property
    def words(self) -> list[Word]:
        return [node for node in self.nodes if isinstance(node, Word)]

    def children(self, node: Node) -> list[Node]:
        """A region's lines, or a line's words and inline formulas."""
        return self._children.get(node.id, [])

    @cached_property
    def _children(self) -> dict[str, list[Node]]:
        nodes, children = {node.id: node for node in self.nodes}, defaultdict(list)
        for edge in self.edges:
            if edge.kind == "contains":
                children[edge.source].append(nodes[edge.target])
        return children

    @property
    def text(self) -> str:
        """A blank line parts regions, but a tab parts one-line regions that stand side by side."""
        parts: list[str] = []
        previous = None
        for region in self.regions:
            lines = [node.text for node in self.children(region) if isinstance(node, Line)]
            if region.latex is not None:
                lines = [" ".join([f"$${region.latex}$$", *lines])]
            lone = region.box if len(lines) == 1 else None
            parts += ["\t" if previous and lone and _in_a_row(previous, lone) else "\n\n"]
            parts += ["\n".join(lines)]
            previous = lone
        return "".join([*parts[1:], "\n"]) if parts else ""


def _in_a_row(left: Box, right: Box) -> bool:
    return left[0] < right[0] and left[1] < (right[1] + right[3]) / 2 < left[3]


class Document(BaseModel):
    format_version: Literal[1] = FORMAT_VERSION
    #: The input file's name, if there was a file.
    source: str | None = None
    sha256: str
    #: The checksum of each model that the reading could draw on.
    models: dict[str, str]
    pages: list[Page]

    @property
    def text(self) -> str:
        """A form feed stands between pages."""
        return "\f".join(page.text for page in self.pages)

    def to_json(self) -> str:
        return self.model_dump_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> "Document":
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise InputError(
                f"not a layout graph that this version reads: {first_fault(error)}"
            ) from error
