"""From a file to its layout graph."""

import os
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from docanalysis.detection.candidates import Candidates
from docanalysis.detection.detector import Detector
from docanalysis.detection.orientation import page_rotation
from docanalysis.detection.regions import FoundRegion
from docanalysis.errors import InputError
from docanalysis.graph import Document, Page
from docanalysis.layout.assembly import assemble_page
from docanalysis.layout.continuations import link_across
from docanalysis.layout.tables import find_cells
from docanalysis.pages.sources import Input, Source, open_source
from docanalysis.pages.views import View, square_view
from docanalysis.runtime import (
    DIAGRAM_IMAGE,
    PRINT,
    STROKE_MAP,
    TEXT_DRAFT,
    TEXT_HAND,
    checksums,
    model_folder,
    text_models,
)
from docanalysis.text.ctc import FORMULA
from docanalysis.text.leaders import without_leader_ends
from docanalysis.text.reader import LineReader, LineReading
from docanalysis.text.scripts import Readers

if TYPE_CHECKING:
    from docanalysis.diagrams.reader import DiagramReader
    from docanalysis.formulas.on_pages import PageMaths
    from docanalysis.text.lexicon import Lexicon


class Analyzer:
    """Loads the models once, for any number of inputs."""

    def __init__(
        self,
        models: str | os.PathLike[str] | None = None,
        lexicon: "Lexicon | None" = None,
        *,
        language: str | None = None,
        explain: bool = False,
        threads: int = 1,
    ) -> None:
        """More `threads` read one page sooner. For many pages, processes do better."""
        self._folder = folder = None if models is None else Path(models)
        self._readers, self._lexicon = Readers(folder, language, threads), lexicon
        maps = model_folder("detector", folder), model_folder("layout", folder)
        self._detector = Detector(*maps, explain=explain, threads=threads)
        readers = *text_models(folder), TEXT_DRAFT, TEXT_HAND, PRINT, STROKE_MAP, DIAGRAM_IMAGE
        self.models = {"detector": self._detector.checksum} | checksums(folder, "layout", *readers)

    def analyze(self, given: Input, password: str | None = None) -> Document:
        """A page that cannot be read has an `error`. If none can, that is raised."""
        with open_source(given, password) as source:
            pages = [self.page(source, index) for index in range(source.page_count)]
            if pages and all(page.error for page in pages):
                raise InputError(pages[0].error)
            known = {"source": source.name, "sha256": source.sha256(), "models": self.models}
            return Document(**known, pages=list(link_across(pages)))  # type: ignore[arg-type]

    def page(self, source: Source, index: int) -> Page:
        try:
            view = square_view(source.raster(index))
        except InputError as error:
            return Page.failed(index + 1, str(error))
        found, reader, readings = self._find_and_read(view)
        if rotation := page_rotation(view.pixels, readings, reader):
            view = view.turned(rotation)
            found, reader, readings = self._find_and_read(view)
        regions = self._detector.classify(view.pixels, found, readings, reader.read)
        for region in regions:
            self._read_region(view, region, reader)
        return assemble_page(index + 1, view, found.skew, regions, reader.vocabulary)

    def _find_and_read(self, view: View) -> tuple[Candidates, LineReader, list[LineReading]]:
        found = self._detector.locate(view.pixels)
        return found, *self._readers.read(view.pixels, found.tracks())

    def _read_region(self, view: View, region: FoundRegion, reader: LineReader) -> None:
        if region.kind == "diagram":
            from docanalysis.diagrams.on_pages import read_diagram

            read_diagram(self._diagrams, view.pixels, region, reader)
        region.lines = [self._finish_line(view, line, reader) for line in region.lines]
        if region.display:
            region.maths = self._maths.displayed(region.display.image)
        elif region.kind == "table" and region.area and region.lines:
            region.cells, region.lines = find_cells(view.pixels, region.area, region.lines), []

    def _finish_line(self, view: View, line: LineReading, reader: LineReader) -> LineReading:
        if line.unread:
            return line
        line = without_leader_ends(view.pixels, reader.respell(line, self._lexicon))
        if FORMULA in line.text:
            return self._maths.with_inline(view.pixels, line)
        return line

    @cached_property
    def _maths(self) -> "PageMaths":
        from docanalysis.formulas.on_pages import PageMaths  # Most pages need none of this.

        return PageMaths(self._folder)

    @cached_property
    def _diagrams(self) -> "DiagramReader":
        from docanalysis.diagrams.reader import DiagramReader  # SciPy loads slowly.

        return DiagramReader(self._folder)


def analyze(
    given: Input,
    *,
    models: str | os.PathLike[str] | None = None,
    language: str | None = None,
    lexicon: "Lexicon | str | Path | None" = None,
    password: str | None = None,
    explain: bool = False,
) -> Document:
    """Reads a path, a file's bytes, a PIL image or an array. Raises `InputError` if it cannot."""
    if isinstance(lexicon, str | Path):
        from docanalysis.text.lexicon import Lexicon

        lexicon = Lexicon.from_file(lexicon)
    if models is None and lexicon is None:
        return _shipped_analyzer(language, explain).analyze(given, password)
    return Analyzer(models, lexicon, language=language, explain=explain).analyze(given, password)


@cache
def _shipped_analyzer(language: str | None, explain: bool) -> Analyzer:
    return Analyzer(language=language, explain=explain)
