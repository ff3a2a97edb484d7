"""The pages of one input, and their JSON."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ValidationError

from docanalysis.errors import InputError, first_fault
from docanalysis.graph.nodes import Node
from docanalysis.graph.page import Page

if TYPE_CHECKING:
    from networkx import MultiDiGraph

FORMAT_VERSION: Literal[1] = 1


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

    def walk(self) -> Iterator[tuple[Page, Node]]:
        """Every node in reading order, with its page."""
        return ((page, node) for page in self.pages for node in page.nodes)

    def select(self, *kinds: str) -> list[tuple[Page, Node]]:
        return [(page, node) for page, node in self.walk() if node.kind in kinds]

    def to_networkx(self) -> "MultiDiGraph":
        """Nodes and edges have their fields as attributes."""
        from networkx import MultiDiGraph  # Reading a page need not wait for it to load.

        graph = MultiDiGraph(**self.model_dump(exclude={"pages"}))
        for page, node in self.walk():
            graph.add_node(node.id, page=page.number, **node.model_dump(exclude={"id"}))
        for edge in (edge for page in self.pages for edge in page.edges):
            graph.add_edge(
                edge.source, edge.target, **edge.model_dump(exclude={"source", "target"})
            )
        return graph

    def to_json(self) -> str:
        return self.model_dump_json()

    @classmethod
    def from_json(cls, text: str | bytes) -> "Document":
        try:
            return cls.model_validate_json(
                text.removeprefix(b"\xef\xbb\xbf") if isinstance(text, bytes) else text
            )
        except ValidationError as error:
            raise InputError(
                f"not a layout graph that this version reads: {first_fault(error)}"
            ) from error
