"""From a file that holds a diagram and nothing else, to its layout graph."""

import hashlib
import os
from functools import cache
from pathlib import Path

import numpy as np

from docanalysis.arrays import Array
from docanalysis.diagrams.reader import DiagramReader
from docanalysis.diagrams.symbols import Grouping
from docanalysis.errors import InputError
from docanalysis.graph import Document, Page
from docanalysis.ink.inkml import ink_bytes, parse_inkml, read_traces
from docanalysis.ink.strokes import normalised
from docanalysis.layout.assembly import assemble_diagram
from docanalysis.pages.sources import Input, file_name, open_source
from docanalysis.pages.views import View, square_view
from docanalysis.runtime import DIAGRAM_IMAGE, DIAGRAM_INK, STROKE_MAP, checksums

#: Ink has no pixels. Its page has this many to a text height, and as many again round the drawing.
INK_PIXELS = 32
#: Text heights across or down.
_LARGEST_INK = 100_000


def diagram(
    given: Input,
    *,
    models: str | os.PathLike[str] | None = None,
    grouping: Grouping = "edges",
    password: str | None = None,
) -> Document:
    """Reads InkML or an image: a path, a file's bytes, a PIL image or an array.

    A page without a diagram has no nodes.
    """
    folder = None if models is None else Path(models)
    reader = _shipped_reader(grouping) if folder is None else DiagramReader(folder, grouping)
    return read_document(reader, given, folder, password)


def read_document(
    reader: DiagramReader, given: Input, models: Path | None, password: str | None = None
) -> Document:
    if (ink := ink_bytes(given)) is not None:
        return Document(
            source=file_name(given),
            sha256=hashlib.sha256(ink).hexdigest(),
            models=checksums(models, DIAGRAM_INK, "text_hand"),
            pages=[_ink_page(reader, read_traces(parse_inkml(ink)))],
        )
    with open_source(given, password) as source:
        pages = []
        for index in range(source.page_count):
            view = square_view(source.raster(index))
            pages.append(assemble_diagram(index + 1, view, reader.read_image(view.pixels)))
        used = checksums(models, STROKE_MAP, DIAGRAM_IMAGE, "text", "text_hand")
        return Document(source=source.name, sha256=source.sha256(), models=used, pages=pages)


def _ink_page(reader: DiagramReader, traces: dict[str, Array]) -> Page:
    strokes = [(stroke + 1) * INK_PIXELS for stroke in normalised(list(traces.values()))]
    size = np.vstack(strokes).max(0) + INK_PIXELS
    if size.max() > _LARGEST_INK * INK_PIXELS:
        raise InputError(f"is more than {_LARGEST_INK:,} times as large as its usual stroke")
    columns, rows = np.ceil(size).astype(int).tolist()
    blank = View(np.broadcast_to(np.uint8(255), (rows, columns)), (columns, rows))
    symbols = reader.read_strokes(dict(zip(traces, strokes, strict=True)), INK_PIXELS)
    return assemble_diagram(1, blank, symbols)


@cache
def _shipped_reader(grouping: Grouping) -> DiagramReader:
    return DiagramReader(None, grouping)
