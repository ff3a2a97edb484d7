"""Queries on the labelled pages."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from docanalysis.errors import DatabaseError
from docanalysis.store.tables import Dataset, LabelledLine, LabelledPage, LabelledRegion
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


def labelled_kinds(session: Session, dataset: str) -> list[str]:
    """The kinds of region that the set labels."""
    query = select(LabelledRegion.kind).join(LabelledPage).join(Dataset)
    return sorted(session.scalars(query.where(Dataset.name == dataset).distinct()))


def true_regions(page: LabelledPage, width: int) -> list[tuple[str, list[float]]]:
    """Kinds and boxes, without equation numbers, which some sets call formulas or captions."""
    return [
        (region.kind, region.box)
        for region in page.regions
        if region.kind not in ("formula", "caption")
        or page.lines
        or region.box[2] - region.box[0] > _WIDEST_NUMBER * width
    ]


def displayed_formulas(page: LabelledPage, width: int) -> list[list[float]]:
    return [box for kind, box in true_regions(page, width) if kind == "formula"]
