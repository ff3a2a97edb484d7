"""Imports labelled InkML, labelled formula images, and files of LaTeX."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from docanalysis.errors import InputError
from docanalysis.formulas.parsing import parse_latex
from docanalysis.formulas.tree import placed_tokens, row_of
from docanalysis.ink.inkml import parse_inkml, read_traces
from docanalysis.pages.images import read_grey
from docanalysis.store.tables import Dataset, LabelledFormula
from docanalysis.training.importing.folders import Folder
from docanalysis.training.importing.ink_truth import annotation, ink_truth
from docanalysis.training.importing.records import Outcome, Tally, name_taken
from docanalysis.training.importing.scans import Scans
from docanalysis.training.importing.splits import Splits
from docanalysis.training.labelled_formulas import image_columns, ink_columns, latex_columns

#: A record's name, its split, and what gives its columns.
_Record = tuple[str, str, Callable[[], dict[str, Any]]]


def has_formulas(file: Path, folder: Folder) -> bool:
    is_table = file.name == "labels.tsv" and file.parent.parent == folder.root
    return folder.is_file or is_table or file.suffix.lower() == ".inkml"


def import_formulas(
    session: Session,
    dataset: Dataset,
    folder: Folder,
    scans: Scans,
    files: list[Path],
    splits: Splits,
) -> Iterator[Outcome]:
    query = select(LabelledFormula.name, LabelledFormula.tokens).filter_by(dataset_id=dataset.id)
    present = {row.name: row.tokens for row in session.execute(query)}
    for path in files:
        try:
            records = list(_records(path, folder, scans))
        except (UnicodeError, OSError) as error:
            yield InputError(f"{path}: {getattr(error, 'strerror', 'is not UTF-8')}")
            continue
        for name, split, columns_of in records:
            try:
                columns = {"document": name} | columns_of()
            except (InputError, OSError) as error:
                yield InputError(f"{folder.root / name}: {getattr(error, 'strerror', error)}")
                continue
            if name in present:
                is_same = present[name] == columns["tokens"]
                yield Tally.PRESENT if is_same else name_taken(folder.root / name)
                continue
            placement = {"name": name, "split": splits.place(columns["document"], split)}
            session.execute(
                insert(LabelledFormula), {"dataset_id": dataset.id} | placement | columns
            )
            present[name] = columns["tokens"]
            yield Tally.ADDED
    session.commit()


def _records(path: Path, folder: Folder, scans: Scans) -> Iterator[_Record]:
    name, split = folder.name(path), folder.split(path) or "train"
    if path.suffix.lower() == ".inkml":
        yield name, split, partial(_ink, path)
        return
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        if line.strip() and folder.is_file:
            yield f"{name}:{number}", split, partial(_latex, line)
        elif line.strip():
            image, latex, *_ = *line.split("\t"), ""
            read = partial(_image, scans, path.parent / "images", image, latex)
            yield f"{folder.name(path.parent)}/images/{image}", split, read


def _latex(latex: str) -> dict[str, Any]:
    return latex_columns(parse_latex(latex))


def _image(scans: Scans, images: Path, name: str, latex: str) -> dict[str, Any]:
    return image_columns(parse_latex(latex), read_grey(scans.at(images, name)))


def _ink(path: Path) -> dict[str, Any]:
    root = parse_inkml(path.read_bytes())
    traces = read_traces(root)
    numbers = {name: number for number, name in enumerate(traces)}
    row = row_of(
        (token, [numbers[name] for name in place or () if name in numbers] or None)
        for token, place in placed_tokens(ink_truth(root))
    )
    writer = annotation(root, "writer")
    known = {"document": writer} if writer.lower() not in ("", "unknown") else {}
    return known | ink_columns(row, list(traces.values()))
