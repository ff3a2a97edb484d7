"""Diagrams on their way into and out of the database."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from docanalysis.arrays import Array
from docanalysis.diagrams.symbols import Role
from docanalysis.errors import DatabaseError
from docanalysis.graph.geometry import bounds, corners
from docanalysis.store.tables import Dataset, LabelledDiagram
from docanalysis.text.strips import Track

#: The owner of a text that labels nothing.
NO_OWNER = -1


@dataclass
class TrueSymbol:
    """Symbols refer to each other by index. None, and an empty list, mean not labelled."""

    name: str
    role: Role
    box: Sequence[float]
    text: str | None = None
    owner: int | None = None
    sources: list[int] = field(default_factory=list)
    targets: list[int] = field(default_factory=list)
    #: For ink: indices.
    strokes: list[int] = field(default_factory=list)
    #: A shape's outline, or an arrow's shafts, each (points, 2).
    paths: list[Array] = field(default_factory=list)
    #: An arrow's heads, each (2, 2) from its base to its tip.
    heads: list[Array] = field(default_factory=list)
    #: A text's.
    lines: list[Track] = field(default_factory=list)

    def moved(self, move: Array) -> "TrueSymbol":
        """By an affine map, (2, 3)."""

        def apply(points: Array) -> Array:
            return points @ move[:, :2].T + move[:, 2]

        paths = [apply(path) for path in self.paths]
        outline = np.vstack(paths) if paths and self.role == "shape" else apply(corners(self.box))
        taller = float(np.hypot(*move[:, 1]))
        return replace(
            self,
            box=bounds(outline),
            paths=paths,
            heads=[apply(head) for head in self.heads],
            lines=[
                replace(line, baseline=apply(line.baseline), text_height=line.text_height * taller)
                for line in self.lines
            ],
        )


def symbols_column(symbols: Sequence[TrueSymbol]) -> list[Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [plain(inner) for inner in value]
        return np.round(value, 2).tolist() if isinstance(value, np.ndarray | np.number) else value

    return [plain(asdict(symbol)) for symbol in symbols]


def stored_symbols(diagram: LabelledDiagram) -> list[TrueSymbol]:
    return [
        replace(
            TrueSymbol(**stored),
            paths=[np.array(path, float) for path in stored["paths"]],
            heads=[np.array(head, float) for head in stored["heads"]],
            lines=[
                Track(**line | {"baseline": np.array(line["baseline"])}) for line in stored["lines"]
            ],
        )
        for stored in diagram.symbols
    ]


def diagram_ids(session: Session, dataset: str, split: str, *, ink: bool = False) -> list[int]:
    """A set without any to train on is an error."""
    own = LabelledDiagram
    query = select(own.id).join(Dataset).where(Dataset.name == dataset, own.split == split)
    ids = list(session.scalars(query.where(*[own.strokes.is_not(None)] * ink).order_by(own.id)))
    if split == "train" and not ids:
        kind = "diagrams in ink" if ink else "diagrams"
        raise DatabaseError(f"the database has no training {kind} in {dataset}")
    return ids
