"""Adds synthetic samples to a data set.

A sample depends only on the set's name and its number, so a stopped run goes on where it was.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

import numpy as np
from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from docanalysis.graph.geometry import bounds
from docanalysis.store.tables import (
    Dataset,
    LabelledDiagram,
    LabelledLine,
    LabelledPage,
    LabelledRegion,
)
from docanalysis.training.labelled_diagrams import symbols_column
from docanalysis.training.labelled_lines import strip_columns
from docanalysis.training.synthesis.flowcharts import synthesise_diagram
from docanalysis.training.synthesis.forking import in_order
from docanalysis.training.synthesis.lines import handwritten_line, synthesise_line
from docanalysis.training.synthesis.pages import SyntheticPage, blank_verso, synthesise_page
from docanalysis.training.synthesis.phrases import Phrases
from docanalysis.training.synthesis.recombination import InkBank
from docanalysis.training.synthesis.typefaces import Catalogue
from docanalysis.training.synthesis.wear import encode

_LINES_PER_COMMIT = 2000


@dataclass(frozen=True)
class Materials:
    fonts: Catalogue
    phrases: Phrases
    #: The share of the lines and of the printed pages that hold formulas.
    maths_share: float
    #: The share of the pages whose prose is in a script that the CRNN cannot read.
    foreign_share: float
    #: Whether pages are turned over, to their empty backs.
    blank: bool
    #: With it, lines are handwritten.
    bank: InkBank | None
    #: Processes that make samples, beside the one that stores them.
    workers: int


def fill_lines(session: Session, dataset: Dataset, count: int, given: Materials) -> Iterator[int]:
    """Adds lines until the set has `count` without a page. Yields the number reached."""
    loose = LabelledLine.dataset_id == dataset.id, LabelledLine.name.is_not(None)
    present = session.execute(select(func.count()).where(*loose)).scalar_one()
    name, common = dataset.name, {"dataset_id": dataset.id, "document": dataset.name}

    def line(number: int) -> dict[str, Any]:
        random = Random(f"{name} line {number}")
        strip, text = (
            handwritten_line(random, given.fonts, given.phrases, given.bank)
            if given.bank
            else synthesise_line(random, given.fonts, given.phrases, given.maths_share)
        )
        split = "val" if number % 1000 == 999 else "train"
        return common | {"name": str(number), "split": split, "text": text} | strip_columns(strip)

    def lot(first: int) -> list[dict[str, Any]]:
        return [line(number) for number in range(first, min(first + _LINES_PER_COMMIT, count))]

    for rows in in_order(lot, range(present, count, _LINES_PER_COMMIT), given.workers):
        session.execute(insert(LabelledLine), rows)
        session.commit()
        yield (present := present + len(rows))


def fill_pages(session: Session, dataset: Dataset, count: int, given: Materials) -> Iterator[int]:
    """Adds pages until the set has `count`. Yields the number reached."""
    name, place = dataset.name, partial(_placement, dataset.id, dataset.name)

    def page(number: int) -> LabelledPage:
        random = Random(f"{name} page {number}")
        made = synthesise_page(
            random, given.fonts, given.phrases, given.maths_share, given.foreign_share
        )
        return _labelled(blank_verso(random, made) if given.blank else made, place(number), number)

    return _fill(session, LabelledPage, dataset, page, count, given.workers)


def fill_diagrams(
    session: Session, dataset: Dataset, count: int, given: Materials
) -> Iterator[int]:
    """Adds diagrams until the set has `count`. Yields the number reached."""
    name, place = dataset.name, partial(_placement, dataset.id, dataset.name)

    def diagram(number: int) -> LabelledDiagram:
        random = Random(f"{name} diagram {number}")
        image, symbols = synthesise_diagram(random, given.fonts, given.phrases)
        content = {"symbols": symbols_column(symbols), "image": encode(image, quality=90)}
        return LabelledDiagram(**place(number), name=str(number), **content)

    return _fill(session, LabelledDiagram, dataset, diagram, count, given.workers)


def _fill(
    session: Session,
    table: type[LabelledPage | LabelledDiagram],
    dataset: Dataset,
    make: Callable[[int], LabelledPage | LabelledDiagram],
    count: int,
    workers: int,
) -> Iterator[int]:
    present = session.scalars(select(func.count()).where(table.dataset_id == dataset.id)).one()
    for reached, sample in enumerate(in_order(make, range(present, count), workers), present + 1):
        session.add(sample)
        session.commit()
        yield reached


def _placement(dataset_id: int, name: str, number: int) -> dict[str, object]:
    split = "val" if number % 100 == 99 else "train"
    return {"dataset_id": dataset_id, "document": name, "split": split}


def _labelled(page: SyntheticPage, common: dict[str, object], number: int) -> LabelledPage:
    stored = LabelledPage(
        **common,
        name=str(number),
        page_class=page.page_class,
        text="\n".join(line.text for region in page.regions for line in region.lines),
        lines_complete=True,
        image=encode(page.image, quality=90),
    )
    for order, region in enumerate(page.regions):
        outlines = [line.track.outline() for line in region.lines]
        box = list(region.frame or bounds(np.vstack(outlines)))
        owner = LabelledRegion(kind=region.kind, box=box, reading_order=order)
        stored.regions.append(owner)
        stored.lines += [
            LabelledLine(
                **common,
                region=owner,
                text=line.text,
                box=list(bounds(outline)),
                baseline=line.track.baseline.round(1).tolist(),
                text_height=float(line.track.text_height),
                light_on_dark=line.track.light_on_dark,
            )
            for line, outline in zip(region.lines, outlines, strict=True)
        ]
    return stored
