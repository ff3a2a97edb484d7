"""Keeps each correction as training data too, so that training needs no scans."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from docanalysis.errors import InputError
from docanalysis.formulas.parsing import parse_latex
from docanalysis.graph import InlineFormula, Line, Region
from docanalysis.layout.editing import Field, same_place
from docanalysis.review.scans import ScannedPage
from docanalysis.runtime import TEXT
from docanalysis.store.archive_tables import Correction, Reading, Scan
from docanalysis.store.database import ensure_dataset
from docanalysis.store.tables import (
    Dataset,
    LabelledFormula,
    LabelledLine,
    LabelledPage,
    LabelledRegion,
)
from docanalysis.text.ctc import COLUMNS_PER_FRAME
from docanalysis.training.holdings import text_model_for
from docanalysis.training.importing.records import with_formula_marks
from docanalysis.training.labelled_formulas import image_columns
from docanalysis.training.labelled_lines import STORED_ROWS, strip_columns
from docanalysis.training.synthesis.wear import encode

#: Lines in another script go to a set of this name and their language's code.
CORRECTIONS = "corrections"
_DOCUMENTS_FOR_ONE_VAL = 10


def forget(session: Session, number: int) -> None:
    """The line or formula that came of the correction with that id."""
    sets = select(Dataset.id).where(Dataset.name.startswith(CORRECTIONS))
    for table in (LabelledLine, LabelledFormula):
        session.execute(
            delete(table).where(table.name == _name(number), table.dataset_id.in_(sets))
        )


def learn(
    session: Session,
    scan: ScannedPage,
    reading: int,
    place: Line | Region,
    field: Field,
    number: int,
    models: Path | None,
) -> None:
    """From the correction with that id, which `scan` shows. One that was taken back has no row."""
    correction = session.get(Correction, number)
    if field == "kind":
        sha256 = session.scalars(select(Scan.sha256).join(Reading).where(Reading.id == reading))
        _learn_kinds(session, scan, sha256.one())
    elif correction and isinstance(place, Region):
        _learn_formula(session, scan, place, correction)
    elif correction and (line := same_place(place, scan.page.lines)):
        _learn_line(session, scan, line, correction, models)


def _learn_line(
    session: Session, scan: ScannedPage, line: Line, correction: Correction, models: Path | None
) -> None:
    formulas = scan.page.inside(line, InlineFormula)
    text = with_formula_marks(line.text, (own.text for own in formulas))
    columns = strip_columns(scan.strip(line, STORED_ROWS))
    # A whole paragraph that was typed for one box is no line.
    if len(text) <= columns["strip_columns"] // (COLUMNS_PER_FRAME + 1):
        model = text_model_for((own.text for own in scan.page.lines), models)
        name = CORRECTIONS + model.removeprefix(TEXT).replace("_", "-")
        place = _placement(session, LabelledLine, name, correction.sha256)
        session.add(LabelledLine(**place, name=_name(correction.id), text=text, **columns))


def _learn_formula(
    session: Session, scan: ScannedPage, own: Region, correction: Correction
) -> None:
    with suppress(InputError):  # LaTeX beyond the decoders' tokens is kept, but teaches nothing.
        columns = image_columns(parse_latex(correction.value), scan.upright(own))
        place = _placement(session, LabelledFormula, CORRECTIONS, correction.sha256)
        session.add(LabelledFormula(**place, name=_name(correction.id), **columns))


def _learn_kinds(session: Session, scan: ScannedPage, sha256: str) -> None:
    """The page, labelled with those regions whose kind a person has given."""
    place = _placement(session, LabelledPage, CORRECTIONS, sha256)
    key = {"dataset_id": place["dataset_id"], "name": f"{sha256}/{scan.page.number}"}
    if (page := session.scalar(select(LabelledPage).filter_by(**key))) is None:
        partial = {"lines_complete": False, "regions_complete": False}
        page = LabelledPage(**place | key, **partial, image=encode(scan.upright(), quality=92))
        session.add(page)
    for old in page.regions:
        session.delete(old)
    page.regions = [
        LabelledRegion(kind=region.kind, box=scan.upright_box(region))
        for region in scan.page.regions
        if "kind" in (region.machine or {})
    ]


def _name(correction: int) -> str:
    return f"correction {correction}"


def _placement(session: Session, table: Any, name: str, document: str) -> dict[str, Any]:
    """Every tenth document is kept for validation."""
    dataset = ensure_dataset(session, name, synthetic=False)
    query = select(table.document, table.split).filter_by(dataset_id=dataset.id).distinct()
    splits: dict[str, str] = dict(session.execute(query).tuples().all())
    usual = "train" if (len(splits) + 1) % _DOCUMENTS_FOR_ONE_VAL else "val"
    return {"dataset_id": dataset.id, "document": document, "split": splits.get(document, usual)}
