"""How well models read a data set's labelled lines and pages."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from docanalysis.graph import Page
from docanalysis.graph.geometry import overlaps
from docanalysis.graph.spacing import words_of
from docanalysis.pipeline import Analyzer
from docanalysis.store.archive_tables import InputFile, Scan
from docanalysis.store.tables import Dataset, LabelledLine, LabelledPage
from docanalysis.text.reader import LineReader
from docanalysis.text.strips import STRIP_ROWS, Track
from docanalysis.training.holdings import text_model_for
from docanalysis.training.labelled_pages import labelled_kinds, true_regions
from docanalysis.training.synthesis.wear import decode, resample

_LINES_AT_ONCE = 64
_LEAST_OVERLAP = 0.5
#: Characters. A longer run of errors is no confusion of one thing with another.
_LONGEST_CONFUSION = 3


@dataclass
class Scores:
    #: For each figure: what is wrong, and out of how much.
    _tallies: dict[str, list[int]] = field(default_factory=lambda: defaultdict(lambda: [0, 0]))
    #: The same, of the words of each page. A loose line counts under its document.
    _pages: dict[str, list[int]] = field(default_factory=lambda: defaultdict(lambda: [0, 0]))
    #: By the true text and what was read for it.
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)

    def count(self, figure: str, wrong: int, total: int, page: str | None = None) -> None:
        for tally in [self._tallies[figure], *([self._pages[page]] if page else [])]:
            tally[0], tally[1] = tally[0] + wrong, tally[1] + total

    @property
    def figures(self) -> dict[str, float]:
        """In %."""
        shares = _shares(self._tallies)
        return {name: own if is_error(name) else 100 - own for name, own in shares.items()}

    @property
    def pages(self) -> dict[str, float]:
        """Word error in %, the worst first."""
        return dict(sorted(_shares(self._pages).items(), key=lambda pair: -pair[1]))


def is_error(figure: str) -> bool:
    return "error" in figure


def _shares(tallies: dict[str, list[int]]) -> dict[str, float]:
    return {name: 100 * wrong / total for name, (wrong, total) in tallies.items() if total}


class Evaluator:
    """Of the models in a folder, or of the shipped ones."""

    def __init__(self, session: Session, models: Path | None) -> None:
        self._session, self._models = session, models

    def score(self, dataset: Dataset, split: str) -> Scores:
        scores, own = Scores(), {"dataset_id": dataset.id, "split": split}
        whole, kinds = set(), labelled_kinds(self._session, dataset.name)
        for number in self._session.scalars(select(LabelledPage.id).filter_by(**own)).all():
            page = self._session.get_one(LabelledPage, number)
            read = self._analyzer.analyze(decode(page.image)).pages[0]
            _count_regions(scores, page, read, kinds)
            if (
                truth := page.text
                or "\n".join(line.text for line in page.lines) * page.lines_complete
            ):
                _count_words(scores, page, truth, read.text)
                whole.add(page.id)
            self._session.expunge(page)
        files = self._file_names(own)
        for line, text in self._read_lines(own):
            scores.count("character error", Levenshtein.distance(line.text, text), len(line.text))
            true_words = words_of(line.text)
            document = files.get(line.document, line.document)
            name = None if line.page_id in whole else line.page or document
            scores.count(
                "word error",
                Levenshtein.distance(true_words, words_of(text)),
                len(true_words),
                name,
            )
            scores.confusions.update(
                (line.text[part.src_start : part.src_end], text[part.dest_start : part.dest_end])
                for part in Levenshtein.opcodes(line.text, text)
                if part.tag != "equal"
                and max(part.src_end - part.src_start, part.dest_end - part.dest_start)
                <= _LONGEST_CONFUSION
            )
        return scores

    @cached_property
    def _analyzer(self) -> Analyzer:
        return Analyzer(self._models)

    def _file_names(self, own: dict[str, Any]) -> dict[str, str]:
        """By document. That of a corrected line is its scan's checksum."""
        documents = select(LabelledLine.document).filter_by(**own)
        query = select(Scan.sha256, func.min(InputFile.name)).join_from(Scan, InputFile)
        query = query.where(Scan.sha256.in_(documents)).group_by(Scan.sha256)
        return dict(self._session.execute(query).tuples().all())

    def _read_lines(self, own: dict[str, Any]) -> Iterator[tuple[Any, str]]:
        line = LabelledLine
        query = select(line.text).filter_by(**own).where(line.strip_columns.is_not(None))
        name = text_model_for(self._session.scalars(query), self._models)
        reader = LineReader.named(name, self._models)
        query = query.add_columns(line.strip, line.page_id, line.document)
        query = query.add_columns(LabelledPage.name.label("page")).outerjoin_from(
            line, LabelledPage
        )
        for rows in self._session.execute(query.order_by(line.id)).partitions(_LINES_AT_ONCE):
            stored = [decode(row.strip) for row in rows]
            strips = [resample(strip, STRIP_ROWS / len(strip)) for strip in stored]
            nowhere = [Track(np.eye(2), 1)] * len(rows)
            for row, reading in zip(rows, reader.read_strips(strips, nowhere), strict=True):
                yield row, reader.respell(reading, None).text


def _count_words(scores: Scores, page: LabelledPage, truth: str, read: str) -> None:
    """1 - F1 of the bags of words, or 1 - recall where the truth may not be whole."""
    true, found = Counter(words_of(truth)), Counter(words_of(read))
    total = true.total() + (found if page.lines_complete else true).total()
    scores.count("word error on pages", total - 2 * (true & found).total(), total, page.name)


def _count_regions(scores: Scores, page: LabelledPage, read: Page, kinds: list[str]) -> None:
    truth = true_regions(page, read.width)
    for kind in kinds:
        true = np.array([box for own, box in truth if own == kind]).reshape(-1, 4)
        found = np.array([own.box for own in read.regions if own.kind == kind]).reshape(-1, 4)
        matched = overlaps(true, found) >= _LEAST_OVERLAP
        hits = min(int(matched.any(axis).sum()) for axis in (0, 1))
        total = len(true) + (len(found) if page.regions_complete else hits)
        for figure in ("region F1", f"region F1 of {kind}"):
            scores.count(figure, total - 2 * hits, total)
