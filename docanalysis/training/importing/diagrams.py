"""Imports labelled diagrams, and their labels as lines. docs/importing.md gives the formats."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import cv2
import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from docanalysis.arrays import Array, Grey
from docanalysis.diagrams.ink_labels import ink_strip, label_lines
from docanalysis.diagrams.routes import route, spread
from docanalysis.diagrams.symbols import Role
from docanalysis.errors import InputError
from docanalysis.graph.geometry import bounds
from docanalysis.ink.inkml import XML_ID, parse_inkml, read_traces
from docanalysis.ink.strokes import normalised, resampled
from docanalysis.pages.images import read_grey
from docanalysis.store.tables import Dataset, LabelledDiagram, LabelledLine
from docanalysis.text.strips import cut_strip
from docanalysis.training.importing.folders import Folder
from docanalysis.training.importing.ink_truth import annotation
from docanalysis.training.importing.records import Outcome, Tally, name_taken, tidied
from docanalysis.training.importing.scans import Scans
from docanalysis.training.importing.splits import Splits
from docanalysis.training.labelled_diagrams import TrueSymbol, symbols_column
from docanalysis.training.labelled_formulas import strokes_column
from docanalysis.training.labelled_lines import STORED_ROWS, strip_columns
from docanalysis.training.line_fitting import LooseLine, fit_tracks


@dataclass(frozen=True)
class _Diagram:
    symbols: list[TrueSymbol]
    #: The table's `strokes` or `image`.
    content: dict[str, bytes]
    #: Strips, each with its text.
    lines: list[tuple[Grey, str]]


def is_ink_diagram(path: Path) -> bool:
    with suppress(OSError):  # It is then listed with the formulas.
        return path.suffix.lower() == ".inkml" and b"<flowchart" in path.read_bytes()
    return False


def import_diagrams(
    session: Session,
    dataset: Dataset,
    folder: Folder,
    scans: Scans,
    files: list[Path],
    splits: Splits,
) -> Iterator[Outcome]:
    records: dict[str, Callable[[], _Diagram]] = {}
    for path in files:
        try:
            for name, read in _records(folder, scans, path):
                if records.setdefault(name, read) is not read:
                    yield Tally.REPEATED
        except InputError as error:
            yield error
    for name, read in records.items():
        where = folder.root / name
        try:
            diagram = read()
        except InputError as error:
            yield InputError(f"{where}: {error}")
            continue
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            yield InputError(f"{where}: its labels lack or garble a field: {error}")
            continue
        query = select(LabelledDiagram.symbols).filter_by(dataset_id=dataset.id, name=name)
        symbols = symbols_column(diagram.symbols)
        if stored := session.scalar(query):
            yield Tally.PRESENT if _labels(stored) == _labels(symbols) else name_taken(where)
            continue
        document = Path(name).stem
        split = splits.place(document, folder.split(where) or "train")
        common = {"dataset_id": dataset.id, "document": document, "split": split}
        session.add(LabelledDiagram(**common, name=name, symbols=symbols, **diagram.content))
        session.add_all(
            LabelledLine(**common, name=f"{name}#{number}", text=text, **strip_columns(strip))
            for number, (strip, text) in enumerate(diagram.lines)
        )
        yield Tally.ADDED
    session.commit()


def _labels(symbols: list[dict[str, Any]]) -> list[tuple[Any, ...]]:
    return [(own["name"], own["text"], *np.round(own["box"], 2)) for own in symbols]


def _records(folder: Folder, scans: Scans, path: Path) -> list[tuple[str, Callable[[], _Diagram]]]:
    if path.suffix != ".json":
        return [(folder.name(path), partial(_ink, path))]
    try:
        listing = json.loads(path.read_bytes())
        pages = listing if isinstance(listing, list) else _from_coco(listing, path.stem)
        return [(str(page["image"]), partial(_image, folder, scans, page)) for page in pages]
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path}: is no list of diagrams, and not COCO: {error}") from error


def _from_coco(coco: dict[str, Any], split: str) -> list[dict[str, Any]]:
    names = {category["id"]: category["name"] for category in coco["categories"]}
    pages = {
        image["id"]: {"image": f"{split}/{image['file_name']}", "objects": []}
        for image in coco["images"]
    }
    for mark in coco["annotations"]:
        x, y, width, height = mark["bbox"]
        own = {"class": names[mark["category_id"]], "box": [x, y, x + width, y + height]}
        ends = {"source": mark.get("arrow_prev"), "target": mark.get("arrow_next")}
        pages[mark["image_id"]]["objects"].append(mark | own | ends)  # type: ignore[attr-defined]
    return list(pages.values())


def _role(name: str, *, has_ends: bool) -> Role:
    return "arrow" if has_ends or name == "arrow" else "text" if name == "text" else "shape"


def _box(given: Iterable[Any]) -> tuple[float, float, float, float]:
    x0, y0, x1, y1 = map(float, given)
    return x0, y0, x1, y1


def _image(folder: Folder, scans: Scans, page: dict[str, Any]) -> _Diagram:
    image = read_grey(scans.at(folder.root, page["image"]))
    marks = [mark for key in ("objects", "nodes", "edges") for mark in page.get(key, ())]
    index = {mark["id"]: number for number, mark in enumerate(marks) if "id" in mark}
    symbols, texts = [], []
    for number, mark in enumerate(marks):
        paths = [np.array(mark["waypoints"], float).reshape(-1, 2)] if mark.get("waypoints") else []
        box = _box(mark.get("box") or bounds(paths[0]))
        role = _role(mark["class"], has_ends=mark.get("source") is not None)
        symbols.append(symbol := TrueSymbol(str(mark["class"]), role, box, paths=paths))
        if mark.get("source") in index and mark.get("target") in index:
            symbol.sources, symbol.targets = [index[mark["source"]]], [index[mark["target"]]]
        if text_box := mark.get("text_box"):
            texts.append(TrueSymbol("text", "text", _box(text_box), mark.get("text"), number))
    if not symbols:
        raise InputError("has no labelled symbols")
    words = [LooseLine(image, tidied(w["text"]), _box(w["box"])) for w in page.get("words", ())]
    # Loose boxes do not say which way an upright word is read.
    words = [w for w in words if w.text and 1.1 * (w.box[2] - w.box[0]) > w.box_height > 3]
    lines = [
        (cut_strip(image, track, STORED_ROWS), word.text)
        for word, track in zip(words, fit_tracks(words), strict=True)
    ]
    return _Diagram(symbols + texts, {"image": cv2.imencode(".png", image)[1].tobytes()}, lines)


def _ink(path: Path) -> _Diagram:
    root = parse_inkml(path.read_bytes())
    traces = read_traces(root)
    numbers = {name: number for number, name in enumerate(traces)}
    strokes = [resampled(stroke, 0.08) for stroke in normalised(list(traces.values()))]
    symbols, index = list[TrueSymbol](), dict[str | None, int]()
    for group in root.iter("traceGroup"):
        views = (view.get("traceDataRef", "").lstrip("#") for view in group.findall("traceView"))
        if own := [numbers[name] for name in views if name in numbers]:
            index |= {link.get("href"): len(symbols) for link in group.findall("annotationXML")}
            name, box = annotation(group, "truth"), bounds(np.vstack([strokes[n] for n in own]))
            symbols.append(TrueSymbol(name, _role(name, has_ends=False), box, strokes=own))
    if not symbols:
        raise InputError("has no labelled symbols")
    _link(root, symbols, index)
    lines = _trace(symbols, strokes)
    return _Diagram(symbols, {"strokes": strokes_column(strokes)}, lines)


def _link(root: Element, symbols: list[TrueSymbol], index: dict[str | None, int]) -> None:
    for element in root.findall(".//flowchart/*"):
        own = index.get(element.get(XML_ID))
        ends = [index.get(element.get(end, "")) for end in ("source", "target")]
        if own is not None and ends[0] is not None and ends[1] is not None:
            arrow = symbols[own]
            arrow.role, arrow.sources, arrow.targets = "arrow", [ends[0]], [ends[1]]
        for text in element.findall("text"):
            if (label := index.get(text.get(XML_ID))) is not None:
                symbols[label].owner, symbols[label].text = own, tidied(text.text or "")


def _trace(symbols: list[TrueSymbol], strokes: list[Array]) -> list[tuple[Grey, str]]:
    """Gives the symbols their paths, heads and lines. Returns each label as one strip."""
    inks = [[strokes[number] for number in symbol.strokes] for symbol in symbols]
    strips = []
    for symbol, ink in zip(symbols, inks, strict=True):
        if symbol.role == "text":
            lines = label_lines(ink)
            symbol.lines = [track for track, _ in lines]
            if symbol.text and lines:
                strip = np.hstack([ink_strip(*line, STORED_ROWS) for line in lines])
                strips.append((strip, symbol.text))
        elif symbol.sources:
            ends = inks[symbol.sources[0]], inks[symbol.targets[0]]
            shaft = resampled(route(*map(spread, (ink, *ends))), 0.2)
            symbol.paths, symbol.heads = [shaft], [shaft[[-min(4, len(shaft)), -1]]]
        else:
            symbol.paths = [resampled(stroke, 0.2) for stroke in ink]
    return strips
