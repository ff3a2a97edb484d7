"""Imports a folder of labelled data. docs/training.md gives the formats."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated, TypeVar

import cv2
import numpy as np
from pydantic import AfterValidator, BaseModel, ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from docanalysis.arrays import Grey
from docanalysis.errors import InputError, first_fault
from docanalysis.pages.images import read_grey
from docanalysis.store.database import ensure_dataset
from docanalysis.store.tables import Dataset, LabelledLine, LabelledPage, LabelledRegion
from docanalysis.text.strips import Track, cut_strip
from docanalysis.training.importing_diagrams import diagram_files, import_diagrams
from docanalysis.training.importing_formulas import formula_files, import_formulas
from docanalysis.training.labelled_lines import STORED_ROWS, strip_columns
from docanalysis.training.line_fitting import LooseLine, fit_tracks
from docanalysis.training.splits import split_of


def _has_area(box: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    if box[2] <= box[0] or box[3] <= box[1]:
        raise ValueError("a box is [x0, y0, x1, y1], with x0 < x1 and y0 < y1")
    return box


class _Line(BaseModel):
    box: Annotated[tuple[float, float, float, float], AfterValidator(_has_area)]
    text: str
    baseline: list[tuple[float, float]] | None = None


class _Region(BaseModel):
    kind: str
    box: tuple[float, float, float, float]
    text: str | None = None
    order: int | None = None


class _Page(BaseModel):
    image: str
    document: str
    text: str | None = None
    complete: bool = False
    lines_partial: bool = False
    regions: list[_Region] = []
    lines: list[_Line] = []


class _LineImage(BaseModel):
    image: str
    text: str
    document: str


_Record = TypeVar("_Record", bound=BaseModel)


def import_set(
    session: Session,
    folder: Path,
    name: str | None,
    page_class: str | None,
    held_out: Collection[str],
) -> Iterator[InputError | None]:
    """Adds what the database lacks. Yields None for each record added, or why it was not."""
    files = sorted([*folder.glob("*/*.json"), *folder.glob("*/lines.jsonl")])
    diagrams = diagram_files(folder)
    formulas = sorted({*formula_files(folder)} - {*diagrams})
    if not (files or formulas or diagrams):
        raise InputError(f"{folder}: has no labelled data: docs/training.md gives the formats")
    name = name or (folder.stem if folder.is_file() else folder.resolve().name)
    dataset = ensure_dataset(session, name, synthetic=False)
    yield from import_formulas(session, dataset, folder, formulas, held_out)
    yield from import_diagrams(session, dataset, folder, diagrams, held_out)
    importer = _Importer(session, dataset, page_class, held_out)
    for path in files:
        if path.suffix == ".jsonl":
            yield from importer.add_lines(path)
        elif _name(path) not in importer.present:
            try:
                importer.add_page(path)
            except InputError as error:
                yield error
            else:
                yield None
        session.commit()


class _Importer:
    def __init__(
        self, session: Session, dataset: Dataset, page_class: str | None, held_out: Collection[str]
    ) -> None:
        self.session, self.dataset = session, dataset
        self.page_class, self.held_out = page_class, held_out
        self.present = {
            *session.scalars(select(LabelledPage.name).filter_by(dataset_id=dataset.id)),
            *session.scalars(select(LabelledLine.name).filter_by(dataset_id=dataset.id)),
        }

    def add_page(self, path: Path) -> None:
        record = _parse(_Page, path.read_bytes(), str(path))
        image = read_grey(path.parent / record.image)
        if any(line.box[0] >= image.shape[1] or line.box[1] >= len(image) for line in record.lines):
            raise InputError(f"{path}: a line's box lies outside the image")
        page = LabelledPage(
            dataset=self.dataset,
            name=_name(path),
            **self._placement(path, record.document),
            page_class=self.page_class,
            text=record.text,
            lines_complete=record.complete and bool(record.lines) and not record.lines_partial,
            image=cv2.imencode(".png", image)[1].tobytes(),
            regions=[
                LabelledRegion(kind=r.kind, box=list(r.box), text=r.text, reading_order=r.order)
                for r in record.regions
            ],
        )
        loose = [LooseLine(image, line.text, line.box, line.baseline) for line in record.lines]
        for source, track in zip(loose, fit_tracks(loose), strict=True):
            line = self._line(source, track, path, record.document)
            line.box, line.baseline = list(source.box), track.baseline.round(1).tolist()
            line.text_height, line.light_on_dark = track.text_height, track.light_on_dark
            page.lines.append(line)
        self.session.add(page)

    def add_lines(self, path: Path) -> Iterator[InputError | None]:
        documents: dict[str, dict[str, LooseLine]] = defaultdict(dict)
        for number, row in enumerate(path.read_bytes().splitlines(), 1):
            try:
                if row.strip():
                    record = _parse(_LineImage, row, f"{path}:{number}")
                    if (name := f"{path.parent.name}/{record.image}") not in self.present:
                        image = read_grey(path.parent / record.image)
                        documents[record.document][name] = _on_paper(image, record.text)
            except InputError as error:
                yield error
        for document, loose in documents.items():
            for name, track in zip(loose, fit_tracks(list(loose.values())), strict=True):
                line = self._line(loose[name], track, path, document)
                line.name = name
                self.session.add(line)
                yield None

    def _placement(self, path: Path, document: str) -> dict[str, str]:
        return {"document": document, "split": split_of(path.parent.name, document, self.held_out)}

    def _line(self, source: LooseLine, track: Track, path: Path, document: str) -> LabelledLine:
        return LabelledLine(
            dataset_id=self.dataset.id,
            **self._placement(path, document),
            text=source.text,
            **strip_columns(cut_strip(source.image, track, STORED_ROWS)),
        )


def _name(path: Path) -> str:
    return f"{path.parent.name}/{path.stem}"


def _parse(kind: type[_Record], data: bytes, where: str) -> _Record:
    try:
        return kind.model_validate_json(data.decode("utf-8-sig"))
    except UnicodeError as error:
        raise InputError(f"{where}: is not UTF-8") from error
    except ValidationError as error:
        raise InputError(f"{where}: {first_fault(error)}") from error


def _on_paper(image: Grey, text: str) -> LooseLine:
    """A cut-out line, with paper round it."""
    rows, columns = image.shape
    padded = np.pad(image, rows, constant_values=np.percentile(image, 70))
    return LooseLine(padded, text, (rows, rows, rows + columns, 2 * rows))
