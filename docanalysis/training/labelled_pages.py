"""Queries on the labelled pages."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from docanalysis.errors import DatabaseError
from docanalysis.store.tables import Dataset, LabelledLine, LabelledPage
from docanalysis.text.strips import Track

#: As a share of the page's width.
_WIDEST_NUMBER = 0.06


def page_ids(session: Session, dataset: str, split: str) -> list[int]:
    """The labelled pages, blank ones too. A set without any to train on is an error."""
    page = LabelledPage
    query = select(page.id).join(Dataset).where(Dataset.name == dataset, page.split == split)
    labelled = page.lines.any() | page.regions.any() | page.lines_complete
    ids = list(session.scalars(query.where(labelled).order_by(page.id)))
    if split == "train" and not ids:
        raise DatabaseError(f"the database has no labelled training pages in {dataset}")
    return ids


def track_of(line: LabelledLine) -> Track:
    assert line.text_height is not None
    return Track(np.array(line.baseline), line.text_height, line.light_on_dark)


def displayed_formulas(page: LabelledPage, width: int) -> list[list[float]]:
    """Their boxes, without the equation numbers that some sets label as formulas too."""
    boxes = [region.box for region in page.regions if region.kind == "formula"]
    return [box for box in boxes if page.lines or box[2] - box[0] > _WIDEST_NUMBER * width]
