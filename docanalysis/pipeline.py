"""From a file to its layout graph."""

import os
from functools import cache
from pathlib import Path

from docanalysis.detection.detector import Candidates, Detector
from docanalysis.detection.orientation import page_rotation
from docanalysis.errors import InputError
from docanalysis.formulas.on_pages import read_maths, with_inline_formulas
from docanalysis.formulas.reader import FormulaReader
from docanalysis.graph import Document, Page
from docanalysis.layout.assembly import assemble_page
from docanalysis.pages.sources import Input, Source, open_source
from docanalysis.pages.views import View, square_view
from docanalysis.runtime import PRINT, model_checksum, model_folder
from docanalysis.text.ctc import FORMULA
from docanalysis.text.lexicon import Lexicon
from docanalysis.text.reader import LineReader, LineReading


class Analyzer:
    """Loads the models once, for any number of inputs."""

    def __init__(
        self,
        models: str | os.PathLike[str] | None = None,
        lexicon: Lexicon | None = None,
        *,
        explain: bool = False,
    ) -> None:
        folder = None if models is None else Path(models)
        self._reader = LineReader(model_folder("text", folder))
        self._detector = Detector(model_folder("detector", folder), self._reader.read)
        self._formulas = FormulaReader(folder)
        self._lexicon, self._explain = lexicon, explain
        self.models = {
            "detector": self._detector.checksum,
            "text": self._reader.checksum,
            PRINT: model_checksum(model_folder(PRINT, folder)),
        }

    def analyze(self, given: Input, password: str | None = None) -> Document:
        with open_source(given, password) as source:
            return self.document(source, [self.page(source, n) for n in range(source.page_count)])

    def document(self, source: Source, pages: list[Page]) -> Document:
        return Document(source=source.name, sha256=source.sha256(), models=self.models, pages=pages)

    def page(self, source: Source, index: int) -> Page:
        number = index + 1
        try:
            raster = source.raster(index)
        except InputError as error:
            raise (
                InputError(f"page {number}: {error}") if source.page_count > 1 else error
            ) from None
        view = square_view(raster)
        found, readings = self._find_and_read(view)
        if rotation := page_rotation(view.pixels, readings, self._reader):
            view = view.turned(rotation)
            found, readings = self._find_and_read(view)
        regions = self._detector.classify(view.pixels, found, readings, explain=self._explain)
        for region in regions:
            region.lines = [self._finish_line(view, line) for line in region.lines]
            if region.display:
                region.maths = read_maths(self._formulas, region.display.image)
        return assemble_page(number, raster, view, found.skew, regions)

    def _find_and_read(self, view: View) -> tuple[Candidates, list[LineReading]]:
        found = self._detector.locate(view.pixels)
        return found, self._reader.read(view.pixels, found.tracks())

    def _finish_line(self, view: View, line: LineReading) -> LineReading:
        line = self._reader.respell(line, self._lexicon)
        if FORMULA in line.text:
            return with_inline_formulas(self._formulas, view.pixels, line)
        return line


def analyze(
    given: Input,
    *,
    models: str | os.PathLike[str] | None = None,
    lexicon: Lexicon | str | Path | None = None,
    password: str | None = None,
    explain: bool = False,
) -> Document:
    """Reads a path, a file's bytes, a PIL image or an array. Raises `InputError` if it cannot."""
    if isinstance(lexicon, str | Path):
        lexicon = Lexicon.from_file(lexicon)
    if models is None and lexicon is None:
        return _shipped_analyzer(explain).analyze(given, password)
    return Analyzer(models, lexicon, explain=explain).analyze(given, password)


@cache
def _shipped_analyzer(explain: bool) -> Analyzer:
    return Analyzer(explain=explain)
