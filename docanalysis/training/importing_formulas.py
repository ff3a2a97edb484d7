"""Imports labelled InkML, labelled formula images, and files of LaTeX."""

from collections.abc import Callable, Collection, Iterator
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
from docanalysis.training.ink_truth import annotation, ink_truth
from docanalysis.training.labelled_formulas import image_columns, ink_columns, latex_columns
from docanalysis.training.splits import SPLITS, split_of

#: A record's name, its split, and what gives its columns.
_Record = tuple[str, str, Callable[[], dict[str, Any]]]


def formula_files(source: Path) -> list[Path]:
    if source.is_file():
        return [source]
    inks = (path for path in source.rglob("*") if path.suffix.lower() == ".inkml")
    return sorted([*inks, *source.glob("*/labels.tsv")])


def import_formulas(
    session: Session, dataset: Dataset, source: Path, files: list[Path], held_out: Collection[str]
) -> Iterator[InputError | None]:
    """Adds what the database lacks. Yields None for each record added, or why it was not."""
    present = set(session.scalars(select(LabelledFormula.name).filter_by(dataset_id=dataset.id)))
    for path in files:
        for name, split, columns_of in _records(source, path):
            if name in present:
                continue
            try:
                columns = {"document": name} | columns_of()
            except InputError as error:
                yield InputError(f"{source if source.is_dir() else source.parent}/{name}: {error}")
                continue
            placement = {"name": name, "split": split_of(split, columns["document"], held_out)}
            session.execute(
                insert(LabelledFormula), {"dataset_id": dataset.id} | placement | columns
            )
            present.add(name)
            yield None
    session.commit()


def _records(source: Path, path: Path) -> Iterator[_Record]:
    name = path.name if path == source else path.relative_to(source).as_posix()
    if path.suffix.lower() == ".inkml":
        folder = name.partition("/")[0]
        yield name, folder if folder in SPLITS else "train", partial(_ink, path)
        return
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeError as error:
        raise InputError(f"{path}: is not UTF-8") from error
    for number, line in enumerate(lines, 1):
        if line.strip() and path == source:
            yield f"{name}:{number}", "train", partial(_latex, line)
        elif line.strip():
            image, latex, *_ = *line.split("\t"), ""
            read = partial(_image, path.parent / "images" / image, latex)
            yield f"{path.parent.name}/images/{image}", path.parent.name, read


def _latex(latex: str) -> dict[str, Any]:
    return latex_columns(parse_latex(latex))


def _image(path: Path, latex: str) -> dict[str, Any]:
    return image_columns(parse_latex(latex), read_grey(path))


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
