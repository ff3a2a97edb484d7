"""What the data sets hold for each model."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, and_, func, select

from docanalysis.runtime import (
    DIAGRAM_IMAGE,
    DIAGRAM_INK,
    HAND,
    INK,
    PRINT,
    STROKE_MAP,
    describe,
    model_folder,
    text_models,
)
from docanalysis.store.tables import (
    Dataset,
    LabelledDiagram,
    LabelledFormula,
    LabelledLine,
    LabelledPage,
    LabelledRegion,
)
from docanalysis.text.ctc import Alphabet

_LINES = LabelledLine, LabelledLine.strip_columns.is_not(None)
#: The table of each model's samples, and which of its rows are of use. The CRNNs take `_LINES`.
_SAMPLES: dict[str, tuple[Any, Any]] = {
    "detector": (LabelledPage, LabelledPage.lines.any() | LabelledPage.regions.any()),
    "layout": (LabelledPage, and_(LabelledPage.regions.any(), LabelledPage.regions_complete)),
    PRINT: (LabelledFormula, LabelledFormula.image.is_not(None)),
    HAND: (LabelledFormula, LabelledFormula.width.is_not(None)),
    INK: (LabelledFormula, LabelledFormula.points.is_not(None)),
    STROKE_MAP: (LabelledDiagram, LabelledDiagram.strokes.is_not(None)),
    DIAGRAM_INK: (LabelledDiagram, LabelledDiagram.strokes.is_not(None)),
    DIAGRAM_IMAGE: (LabelledDiagram, LabelledDiagram.id.is_not(None)),
}
#: What can change in a row.
_LABELS: dict[Any, Any] = {
    LabelledPage: LabelledPage.name,
    LabelledLine: LabelledLine.text,
    LabelledFormula: LabelledFormula.tokens,
    LabelledDiagram: LabelledDiagram.name,
}
#: The share of a set's characters that another script's model must add to be the one for it.
_OWN_SHARE = 0.1


def sample_counts(engine: Engine, model: str, *, synthetic: bool = True) -> dict[str, int]:
    """By data set, the `train` samples that the model can learn from."""
    table, usable = _SAMPLES.get(model, _LINES)
    query = select(Dataset.name, func.count()).join_from(table, Dataset).group_by(Dataset.name)
    query = query.where(usable, table.split == "train", Dataset.synthetic.in_({False, synthetic}))
    with engine.connect() as connection:
        return dict(connection.execute(query.order_by(Dataset.name)).tuples().all())


def fingerprints(engine: Engine, model: str, datasets: Iterable[str]) -> dict[str, Any]:
    """By data set: how many samples the model learns from, and a checksum of their labels."""
    (table, usable), found = _SAMPLES.get(model, _LINES), {}
    with engine.connect() as connection:
        for name in datasets:
            query = select(table.id, _LABELS[table]).join(Dataset).order_by(table.id)
            query = query.where(usable, table.split == "train", Dataset.name == name)
            rows = connection.execute(query).all()
            checksum = hashlib.sha256(repr(rows).encode())
            if table is LabelledPage:
                pages = page_checksums(connection, name)
                checksum.update(repr([pages[row.id] for row in rows]).encode())
            found[name] = {"samples": len(rows), "sha256": checksum.hexdigest()}
    return found


def page_checksums(connection: Connection, dataset: str) -> dict[int, str]:
    """Of all the labels of each `train` page."""
    page, line, region = LabelledPage, LabelledLine, LabelledRegion
    pages = select(page.id).join_from(page, Dataset)
    pages = pages.where(Dataset.name == dataset, page.split == "train")
    of_page = page.name, page.page_class, page.text, page.lines_complete, page.regions_complete
    of_region = region.id, region.kind, region.box, region.text, region.reading_order
    of_line = line.region_id, line.text, line.box, line.baseline, line.text_height
    checksums: dict[int, Any] = defaultdict(hashlib.sha256)
    for query in (
        pages.add_columns(*of_page),
        pages.join_from(page, region).add_columns(*of_region).order_by(region.id),
        pages.join_from(page, line).add_columns(*of_line).order_by(line.id),
    ):
        for row in connection.execute(query):
            checksums[row[0]].update(repr(row).encode())
    return {number: own.hexdigest() for number, own in checksums.items()}


def line_texts(engine: Engine, datasets: Sequence[str]) -> Iterator[str]:
    query = select(LabelledLine.text).join(Dataset).where(Dataset.name.in_(datasets))
    with engine.connect().execution_options(yield_per=10_000) as connection:
        yield from connection.scalars(query.where(LabelledLine.split == "train"))


def text_model_for(texts: Iterable[str], models: Path | None) -> str:
    """The name of the model for the script that they are in."""
    seen = Counter(character for text in texts for character in text if character.isalpha())
    shares = {}
    for number, name in enumerate(text_models(models)):
        alphabet = Alphabet.described(describe(model_folder(name, models)))
        spelt = sum(count for character, count in seen.items() if alphabet.spells(character))
        shares[name] = spelt / max(seen.total(), 1) - _OWN_SHARE * (number > 0)
    return max(shares, key=shares.__getitem__)
