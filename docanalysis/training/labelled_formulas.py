"""Formulas on their way into and out of the database."""

from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from sqlalchemy import Engine, select

from docanalysis.arrays import Array, Grey
from docanalysis.errors import DatabaseError, InputError
from docanalysis.formulas.pictures import check_area, picture_of_image
from docanalysis.formulas.tree import Row, placed_tokens
from docanalysis.ink.strokes import SPACING, normalised, resampled
from docanalysis.store.tables import Dataset, LabelledFormula

#: Pixels. Any would do: it is only used to measure a picture.
_MEASURING_HEIGHT = 10


def latex_columns(row: Row) -> dict[str, Any]:
    tokens, places = zip(*placed_tokens(row), strict=True)
    return {"tokens": " ".join(tokens), "places": list(places) if any(places) else None}


def image_columns(row: Row, image: Grey) -> dict[str, Any]:
    if (picture := picture_of_image(image, _MEASURING_HEIGHT)) is None:
        raise InputError("is blank")
    height, width = (side / _MEASURING_HEIGHT - 0.7 for side in picture.ink.shape)
    encoded = cv2.imencode(".png", image)[1].tobytes()
    return latex_columns(row) | {"image": encoded, "width": width, "height": height}


def ink_columns(row: Row, strokes: Sequence[Array]) -> dict[str, Any]:
    """Each atom's `place` holds indices into `strokes`."""
    strokes = normalised(strokes)
    width, height = np.vstack(strokes).max(0).tolist()
    check_area(width, height)
    strokes = [resampled(stroke, SPACING / 2) for stroke in strokes]
    return latex_columns(row) | {
        "strokes": strokes_column(strokes),
        "width": width,
        "height": height,
        "points": sum(len(stroke) // 2 + 1 for stroke in strokes),
    }


def strokes_column(strokes: Sequence[Array]) -> bytes:
    numbers = np.repeat(np.arange(len(strokes)), [len(stroke) for stroke in strokes])
    return np.column_stack([np.vstack(strokes), numbers]).astype("<f4").tobytes()


def stored_strokes(data: bytes) -> list[Array]:
    points = np.frombuffer(data, "<f4").reshape(-1, 3).astype(float)
    return np.split(points[:, :2], np.flatnonzero(np.diff(points[:, 2])) + 1)


def formula_tokens(engine: Engine, datasets: Sequence[str], split: str) -> Iterator[list[str]]:
    """Each distinct formula of each set once."""
    for name in datasets:
        query = select(LabelledFormula.tokens).join(Dataset).where(Dataset.name == name)
        with engine.connect() as connection:
            found = set(connection.scalars(query.where(LabelledFormula.split == split)))
        if split == "train" and not found:
            raise DatabaseError(f"the database has no training formulas in {name}")
        yield from map(str.split, sorted(found))
