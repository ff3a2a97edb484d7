"""Queries on the labelled pages."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from docanalysis.errors import DatabaseError
from docanalysis.store.tables import Dataset, LabelledLine, LabelledPage
from docanalysis.text.strips import Track


def page_ids(session: Session, dataset: str, split: str) -> list[int]:
    """The pages that have labelled lines. A set without any to train on is an error."""
    page = LabelledPage
    query = select(page.id).join(Dataset).where(Dataset.name == dataset, page.split == split)
    ids = list(session.scalars(query.where(page.lines.any()).order_by(page.id)))
    if split == "train" and not ids:
        raise DatabaseError(f"the database has no training pages with lines in {dataset}")
    return ids


def track_of(line: LabelledLine) -> Track:
    assert line.text_height is not None
    return Track(np.array(line.baseline), line.text_height, line.light_on_dark)
