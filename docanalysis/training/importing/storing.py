"""Puts pages and lines into a data set, once each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from docanalysis.arrays import Grey
from docanalysis.errors import InputError
from docanalysis.store.tables import Dataset, LabelledLine, LabelledPage, LabelledRegion
from docanalysis.text.strips import cut_strip
from docanalysis.training.importing.placing import placed, tracks_of
from docanalysis.training.importing.records import (
    LineRecord,
    Outcome,
    PageRecord,
    Record,
    Tally,
    TruePage,
    tidied,
)
from docanalysis.training.importing.scans import read_scan
from docanalysis.training.importing.splits import Splits
from docanalysis.training.labelled_lines import STORED_ROWS, strip_columns
from docanalysis.training.line_fitting import LooseLine, fit_tracks
from docanalysis.training.synthesis.wear import decode

#: Grey levels by which two decoders may differ on one JPEG.
_DECODING_SLACK = 16


class _Names:
    """The names in one table of a set. A full name is an image's path, `~` and its checksum."""

    def __init__(self, session: Session, dataset: Dataset, table: Any) -> None:
        self.documents: dict[str, str] = {}
        self._paths, self._by_file = set[str](), defaultdict[str, list[str]](list)
        query = select(table.name, table.document).filter_by(dataset_id=dataset.id)
        for name, document in session.execute(query.where(table.name.is_not(None))):
            self.note(name, document)

    def note(self, name: str, document: str) -> None:
        self.documents[name] = document
        self._paths.add(name.rpartition("~")[0] or name)
        self._by_file[name.rpartition("/")[2]].append(name)

    def twin(self, full_name: str, document: str) -> str | None:
        """The same image, even if it was imported from a folder further up or down."""
        if full_name in self.documents:
            return full_name
        alike = self._by_file.get(full_name.rpartition("/")[2], [])
        own = [name for name in alike if self.documents[name] == document]
        nested = [n for n in alike if n.endswith(f"/{full_name}") or full_name.endswith(f"/{n}")]
        return next(iter(own + nested), None)

    def for_new(
        self, record: Record, full_name: str, wanted: str | None = None
    ) -> tuple[str, list[Outcome]]:
        """`wanted` if it is free, and a remark if another image had the same path."""
        name = wanted if wanted and wanted not in self.documents else full_name
        path = record.name or full_name.rpartition("~")[0]
        remark = f"{record.file}: the set has another image named {path}, and now keeps both"
        remarks: list[Outcome] = [remark] if path in self._paths else []
        self.note(name, record.document)
        return name, remarks


class Store:
    def __init__(
        self, session: Session, dataset: Dataset, splits: Splits, page_class: str | None
    ) -> None:
        self._session, self._dataset = session, dataset
        self._splits, self._page_class = splits, page_class
        self._pages = _Names(session, dataset, LabelledPage)
        self._lines = _Names(session, dataset, LabelledLine)

    def add_page(self, record: PageRecord, full_name: str) -> Iterator[Outcome]:
        image, page, faults = placed(record.page, read_scan(record.scan))
        where = f"{record.file}: " + f"page {record.scan.number}: " * bool(record.scan.number)
        yield from (InputError(where + fault) for fault in faults)
        stored = self._stored(LabelledPage, record.name)
        if not (stored and _alike(decode(stored.image), image)):
            stored = self._stored(LabelledPage, self._pages.twin(full_name, record.document))
        page_class = self._page_class or (stored.page_class if stored else None)
        if stored is None:
            name, remarks = self._pages.for_new(record, full_name, record.name)
            stored = LabelledPage(**self._placement(record, name))
            outcomes = [*remarks, Tally.ADDED]
        elif _has_labels(stored, page) and stored.page_class == page_class:
            yield Tally.PRESENT
            return
        else:
            outcomes = [f"{where}has changed, and replaces what was stored", Tally.UPDATED]
        stored.page_class = page_class
        _fill(self._session, stored, image, page)
        self._session.add(stored)
        self._session.commit()
        yield from outcomes

    def add_lines(self, records: Sequence[tuple[LineRecord, str]]) -> Iterator[Outcome]:
        """Of one document, each with its full name."""
        pending: list[tuple[LabelledLine, LooseLine]] = []
        for record, full_name in records:
            name = self._lines.twin(full_name, record.document) or self._renamed(record, full_name)
            line = self._stored(LabelledLine, name)
            if name and (line is None or tidied(line.text) == record.text):
                yield Tally.PRESENT if line else Tally.REPEATED
                continue
            try:
                loose = _on_paper(record)
            except InputError as error:
                yield InputError(f"{record.file}: {error}")
                continue
            if line:
                yield f"{record.file}: the text of {record.scan.path.name} replaces what was stored"
                yield Tally.UPDATED
            else:
                name, remarks = self._lines.for_new(record, full_name)
                line = LabelledLine(**self._placement(record, name))
                yield from [*remarks, Tally.ADDED]
            pending.append((line, loose))
        tracks = fit_tracks([loose for _, loose in pending])
        for (line, loose), track in zip(pending, tracks, strict=True):
            columns = strip_columns(cut_strip(loose.image, track, STORED_ROWS))
            line.text, line.strip = loose.text, columns["strip"]
            line.strip_columns = columns["strip_columns"]
            self._session.add(line)
        self._session.commit()

    def _renamed(self, record: LineRecord, full_name: str) -> str | None:
        """A line that is stored under its bare path is taken for this image, and named in full."""
        if not record.name or self._lines.documents.get(record.name) != record.document:
            return None
        self._stored(LabelledLine, record.name).name = full_name
        self._lines.note(full_name, self._lines.documents.pop(record.name))
        return full_name

    def _placement(self, record: Record, name: str) -> dict[str, Any]:
        """The columns that say where a new page or line belongs."""
        document, split = record.document, self._splits.place(record.document, record.split)
        return {"dataset_id": self._dataset.id, "name": name, "document": document, "split": split}

    def _stored(self, table: Any, name: str | None) -> Any:
        query = select(table).filter_by(dataset_id=self._dataset.id, name=name)
        return self._session.scalar(query) if name else None


def _fill(session: Session, stored: LabelledPage, image: Grey, page: TruePage) -> None:
    """Replaces the image and labels by those that `placed` gave."""
    for old in (*stored.lines, *stored.regions):
        session.delete(old)
    stored.text, stored.lines_complete = page.text, page.complete
    stored.regions_complete = page.regions_complete
    stored.image = cv2.imencode(".png", image)[1].tobytes()
    regions = [
        LabelledRegion(kind=own.kind, box=list(own.box), text=own.text, reading_order=own.order)
        for own in page.regions
    ]
    lines = [
        LabelledLine(
            dataset_id=stored.dataset_id,
            document=stored.document,
            split=stored.split,
            region=None if line.region is None else regions[line.region],
            text=line.text,
            box=list(line.box),
            baseline=track.baseline.round(1).tolist(),
            text_height=float(track.text_height),
            light_on_dark=track.light_on_dark,
            **strip_columns(cut_strip(image, track, STORED_ROWS)),
        )
        for line, track in zip(page.lines, tracks_of(page.lines, image), strict=True)
    ]
    stored.regions, stored.lines = regions, lines


def _alike(one: Grey, other: Grey) -> bool:
    return one.shape == other.shape and cv2.norm(one, other, cv2.NORM_INF) <= _DECODING_SLACK


def _has_labels(stored: LabelledPage, page: TruePage) -> bool:
    """Baselines are stored as fitted to the ink, and so cannot be compared."""
    return (
        (stored.lines_complete, stored.text) == (page.complete, page.text)
        and stored.regions_complete == page.regions_complete
        and [(tidied(own.text), own.box) for own in stored.lines]
        == [(own.text, list(own.box)) for own in page.lines]
        and [(own.kind, own.box, own.text, own.reading_order) for own in stored.regions]
        == [(own.kind, list(own.box), own.text, own.order) for own in page.regions]
    )


def _on_paper(record: LineRecord) -> LooseLine:
    """A cut-out line, with paper round it."""
    image, text = read_scan(record.scan).pixels, record.text
    rows, columns = image.shape
    if rows < 3 or (record.name is None and len(text) > 8 and rows > columns):
        raise InputError(f"its image, of {columns} x {rows}, is not that of a level line")
    padded = np.pad(image, rows, constant_values=np.percentile(image, 70))
    return LooseLine(padded, text, (rows, rows, rows + columns, 2 * rows))
