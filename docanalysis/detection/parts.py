"""What the readers hand over to be assembled, in pixels of the page as it was read."""

from dataclasses import dataclass, field
from typing import Literal

from docanalysis.arrays import Array
from docanalysis.text.reader import LineReading


@dataclass
class ReadCell:
    row: int
    column: int
    row_span: int
    column_span: int
    #: (4, 2).
    corners: Array
    lines: list[LineReading]


@dataclass(frozen=True)
class ReadFlow:
    #: Indices of symbols.
    source: int
    target: int
    probability: float
    #: (points, 2).
    route: Array


@dataclass
class ReadSymbol:
    name: str
    role: Literal["shape", "arrow", "text"]
    probability: float
    #: (points, 2) that span it.
    points: Array
    #: A text's: the index of the symbol that it labels.
    owner: int | None
    flows: list[ReadFlow]
    lines: list[LineReading] = field(default_factory=list)
    trace_ids: list[str] | None = None
