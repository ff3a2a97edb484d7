"""Nodes and edges. Coordinates are pixels of the input as a viewer shows it, from the top left."""

from operator import not_
from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, Field

#: x0, y0, x1, y1.
Box: TypeAlias = tuple[int, int, int, int]
Point: TypeAlias = tuple[int, int]
Probability: TypeAlias = Annotated[float, Field(ge=0, le=1)]
RegionKind: TypeAlias = Literal[
    "text",
    "title",
    "list",
    "caption",
    "note",
    "header",
    "footer",
    "page_number",
    "table",
    "figure",
    "formula",
    "diagram",
]


def _absent(value: object) -> bool:
    return value is None


class _Node(BaseModel):
    id: str
    kind: str
    box: Box
    #: Clockwise from the top left of the text. Present where the node is tilted.
    polygon: list[Point] | None = Field(None, exclude_if=not_)


class Region(_Node):
    kind: RegionKind
    #: The Bayes network's posterior for `kind`.
    probability: Probability
    #: On request: what each module added to the log odds of the decision.
    evidence: dict[str, float] | None = Field(None, exclude_if=not_)
    # The rest are a formula's. Its equation number is also a line inside it, but outside its box.
    latex: str | None = Field(None, exclude_if=_absent)
    number: str | None = Field(None, exclude_if=_absent)
    confidence: Probability | None = Field(None, exclude_if=_absent)
    doubtful: bool | None = Field(None, exclude_if=_absent)


class Line(_Node):
    kind: Literal["line"] = "line"
    text: str
    #: In reading direction.
    baseline: list[Point]
    confidence: Probability


class Word(_Node):
    kind: Literal["word"] = "word"
    text: str
    confidence: Probability


class InlineFormula(_Node):
    kind: Literal["inline_formula"] = "inline_formula"
    latex: str
    confidence: Probability
    doubtful: bool


Node: TypeAlias = Annotated[Region | Line | Word | InlineFormula, Field(discriminator="kind")]


class Edge(BaseModel):
    source: str
    target: str
    kind: Literal["contains", "next"]
