"""Imports a folder or a file as a data set."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from sqlalchemy.orm import Session

from docanalysis.archive.folders import SCAN_SUFFIXES
from docanalysis.errors import InputError
from docanalysis.store.database import ensure_dataset
from docanalysis.training.importing.diagrams import import_diagrams, is_ink_diagram
from docanalysis.training.importing.folders import Folder, storable
from docanalysis.training.importing.formats import may_have_pages_or_lines, read_file
from docanalysis.training.importing.formulas import has_formulas, import_formulas
from docanalysis.training.importing.records import (
    LineRecord,
    Outcome,
    PageRecord,
    Record,
    Scan,
    Tally,
)
from docanalysis.training.importing.scans import Scans
from docanalysis.training.importing.splits import Splits, speaks_of_testing
from docanalysis.training.importing.storing import Store

#: Lines that are fitted together, and so are in memory together.
_MOST_LINES = 5000
_CHECKSUM_DIGITS = 12
_DOCUMENTS_SHOWN = 3


class Importer:
    """Call `settle` after the last `add`. `scans` are further folders that hold images."""

    def __init__(
        self,
        session: Session,
        page_class: str | None = None,
        held_out: Collection[str] = (),
        scans: Sequence[Path] = (),
    ) -> None:
        self._session, self._page_class = session, page_class
        self._held_out, self._scans = held_out, scans
        self._splits: dict[str, Splits] = {}

    def add(self, source: Path, name: str | None = None) -> Iterator[Outcome]:
        folder = Folder(source, is_part=name is not None)
        if folder.is_file and source.suffix.lower() in {".zip", *SCAN_SUFFIXES}:
            raise InputError(f"{source}: give a folder, unpacked, or the file of ground truth")
        scans = Scans(folder, self._scans)
        yield from folder.faults
        texts = [file for file in folder.files if may_have_pages_or_lines(file)]
        found = [own for file in texts for own in read_file(file, folder, scans)]
        inks = set(filter(is_ink_diagram, folder.files))
        diagrams = sorted([*inks, *(own for own in found if isinstance(own, Path))])
        others = sorted({*folder.files} - {*texts, *inks})
        formulas = [file for file in others if has_formulas(file, folder)]
        if not (found or formulas or diagrams):
            raise InputError(f"{source}: has no labelled data: docs/importing.md gives the formats")
        yield from (own for own in found if not isinstance(own, Record | Path))
        if not (formulas or diagrams or any(isinstance(own, Record) for own in found)):
            return
        name = name or storable(source.stem if folder.is_file else source.resolve().name)
        dataset = ensure_dataset(self._session, name, synthetic=False)
        if name not in self._splits:
            self._splits[name] = Splits(self._session, dataset, self._held_out)
        splits = self._splits[name]
        unplaced = [own.file for own in found if isinstance(own, Record) and not own.split]
        unplaced += [file for file in (*formulas, *inks) if not folder.split(file)]
        yield from _test_data_remarks(folder, unplaced)
        yield from import_formulas(self._session, dataset, folder, scans, formulas, splits)
        yield from import_diagrams(self._session, dataset, folder, scans, diagrams, splits)
        store = Store(self._session, dataset, splits, self._page_class)
        yield from _add_pages(store, [r for r in found if isinstance(r, PageRecord)], folder, scans)
        yield from _add_lines(store, [r for r in found if isinstance(r, LineRecord)], folder, scans)

    def settle(self) -> Iterator[str]:
        """Makes the last choices of split, which depend on all that a set holds. Yields remarks."""
        for name, splits in self._splits.items():
            if held := splits.settle():
                yield f"{name}: moved from train to val: {', '.join(held)}"
        documents = sorted({name for own in self._splits.values() for name in own.documents})
        idle = [own for own in self._held_out if not any(fnmatchcase(d, own) for d in documents)]
        if idle and documents:
            shown = ", ".join(documents[:_DOCUMENTS_SHOWN])
            yield f"--hold-out {', '.join(idle)}: matches no document: they have names like {shown}"


def _test_data_remarks(folder: Folder, unplaced: list[Path]) -> Iterator[str]:
    """`unplaced` are the files of ground truth whose split no name decides."""
    paths = {path for file in unplaced for path in (folder.source, *file.parents)}
    for path in sorted(paths):
        if path.is_relative_to(folder.source) and speaks_of_testing(path.name):
            yield (
                f"{path}: looks like test data, but its name sets no split, so it may be trained"
                " on: see Splits in docs/importing.md"
            )


def _add_pages(
    store: Store, records: list[PageRecord], folder: Folder, scans: Scans
) -> Iterator[Outcome]:
    best: dict[Scan, PageRecord] = {}
    for record in sorted(records, key=_worth, reverse=True):
        best.setdefault(record.scan, record)
    for record in records:
        taken = best[record.scan]
        if record.name is None and record is not taken:
            if not _texts(record) <= _texts(taken) or (
                record.page.regions and not taken.page.lines
            ):
                yield f"{record.file}: is left out, since {taken.file} describes the same page"
            yield Tally.REPEATED
        elif not (record.name or record.page.lines or record.page.regions):
            yield Tally.UNLABELLED
        else:
            try:
                yield from store.add_page(record, _full_name(record, folder, scans))
            except InputError as error:
                yield InputError(f"{record.file}: {error}")


def _add_lines(
    store: Store, records: list[LineRecord], folder: Folder, scans: Scans
) -> Iterator[Outcome]:
    groups = defaultdict(list)
    for record in records:
        try:
            full_name = _full_name(record, folder, scans)
            groups[record.file.parent, record.document].append((record, full_name))
        except InputError as error:
            yield InputError(f"{record.file}: {error}")
    for group in groups.values():
        for start in range(0, len(group), _MOST_LINES):
            yield from store.add_lines(group[start : start + _MOST_LINES])


def _worth(record: PageRecord) -> tuple[int, ...]:
    """An OCR-D workspace has programs' output beside the file groups of ground truth."""
    is_truth = "GT" in re.split("[-_]", record.file.parent.name)
    page = record.page
    kinds = {region.kind for region in page.regions}
    baselines = sum(bool(line.baseline) for line in page.lines)
    return bool(record.name), is_truth, len(page.lines), len(kinds), baselines, len(page.regions)


def _texts(record: PageRecord) -> set[str]:
    return {line.text for line in record.page.lines}


def _full_name(record: Record, folder: Folder, scans: Scans) -> str:
    scan = record.scan
    path = record.name or folder.name(scan.path) + f"#{scan.number}" * bool(scan.number)
    return f"{path}~{scans.checksum(scan.path)[:_CHECKSUM_DIGITS]}"
