"""Nodes and edges. Coordinates are pixels of the input as a viewer shows it, from the top left."""

from operator import not_
from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

#: x0, y0, x1, y1.
Box: TypeAlias = tuple[int, int, int, int]
Point: TypeAlias = tuple[int, int]
Probability: TypeAlias = Annotated[float, Field(ge=0, le=1)]
#: What was read, for each field that a person has since corrected or confirmed.
MachineReading: TypeAlias = dict[str, str] | None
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
EdgeKind: TypeAlias = Literal["contains", "next", "continues", "caption_of", "label_of", "flows_to"]


def absent(value: object) -> bool:
    return value is None


class _Node(BaseModel):
    id: str
    kind: str
    box: Box
    #: Clockwise from the top left of the text. Present where the node is tilted.
    polygon: list[Point] | None = Field(default=None, exclude_if=not_)

    def outline(self) -> list[Point]:
        """Its polygon, or else its box's corners."""
        x0, y0, x1, y1 = self.box
        return self.polygon or [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


class Region(_Node):
    kind: RegionKind
    #: The Bayes network's posterior for `kind`.
    probability: Probability
    #: Running heads, feet and page numbers, which no `next` edge leads to.
    outside_flow: bool = Field(default=False, exclude_if=not_)
    #: On request: what each module added to the log odds of the decision.
    evidence: dict[str, float] | None = Field(default=None, exclude_if=not_)
    # The rest are a formula's. Its equation number is also a line inside it, but outside its box.
    latex: str | None = Field(default=None, exclude_if=absent)
    number: str | None = Field(default=None, exclude_if=absent)
    confidence: Probability | None = Field(default=None, exclude_if=absent)
    doubtful: bool | None = Field(default=None, exclude_if=absent)
    machine: MachineReading = Field(default=None, exclude_if=not_)


class Cell(_Node):
    kind: Literal["cell"] = "cell"
    #: From 0.
    row: NonNegativeInt
    column: NonNegativeInt
    row_span: PositiveInt = 1
    column_span: PositiveInt = 1


class Symbol(_Node):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    kind: Literal["symbol"] = "symbol"
    #: One of the classes that the model was trained on.
    class_: str = Field(validation_alias="class", serialization_alias="class")
    role: Literal["shape", "arrow", "text"]
    probability: Probability
    #: For ink: its traces' ids.
    strokes: list[str] | None = Field(default=None, exclude_if=absent)


class Line(_Node):
    kind: Literal["line"] = "line"
    text: str
    #: In reading direction.
    baseline: list[Point]
    confidence: Probability
    #: In a script that the models cannot read. It has no text and no words.
    unread: bool = Field(default=False, exclude_if=not_)
    machine: MachineReading = Field(default=None, exclude_if=not_)


class Word(_Node):
    kind: Literal["word"] = "word"
    text: str
    confidence: Probability
    #: On both halves of a word that is broken at a line's end: the whole word.
    joined: str | None = Field(default=None, exclude_if=absent)


class InlineFormula(_Node):
    kind: Literal["inline_formula"] = "inline_formula"
    latex: str
    confidence: Probability
    doubtful: bool

    @property
    def text(self) -> str:
        return f"${self.latex}$"


Node: TypeAlias = Annotated[
    Region | Cell | Symbol | Line | Word | InlineFormula, Field(discriminator="kind")
]


class Edge(BaseModel):
    source: str
    target: str
    kind: EdgeKind
    # The rest are those of `flows_to`: the arrow's id, and its way from source to target.
    arrow: str | None = Field(default=None, exclude_if=absent)
    route: list[Point] | None = Field(default=None, exclude_if=absent)
    probability: Probability | None = Field(default=None, exclude_if=absent)
