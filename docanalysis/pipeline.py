"""From a file to its layout graph."""

import os
from functools import cache
from pathlib import Path

from docanalysis.detection.detector import Detector
from docanalysis.graph import Document, Page
from docanalysis.layout.assembly import assemble_page
from docanalysis.pages.sources import Input, Source, open_source
from docanalysis.pages.views import square_view
from docanalysis.runtime import model_folder
from docanalysis.text.lexicon import Lexicon
from docanalysis.text.reader import LineReader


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
        self._detector = Detector(model_folder("detector", folder))
        self._reader = LineReader(model_folder("text", folder))
        self._lexicon, self._explain = lexicon, explain
        self.models = {"detector": self._detector.checksum, "text": self._reader.checksum}

    def analyze(self, given: Input, password: str | None = None) -> Document:
        with open_source(given, password) as source:
            return self.document(source, [self.page(source, n) for n in range(source.page_count)])

    def document(self, source: Source, pages: list[Page]) -> Document:
        return Document(source=source.name, sha256=source.sha256(), models=self.models, pages=pages)

    def page(self, source: Source, index: int) -> Page:
        raster, number = source.raster(index), index + 1
        view = square_view(raster)
        grouping = self._detector.locate(view.pixels)
        if grouping is None:
            return assemble_page(number, raster, view, 0, [])
        readings = self._reader.read(view.pixels, grouping.lines.all_tracks())
        regions = self._detector.classify(view.pixels, grouping, readings, explain=self._explain)
        for region in regions:
            region.lines[:] = [self._reader.respell(line, self._lexicon) for line in region.lines]
        return assemble_page(number, raster, view, grouping.lines.skew, regions)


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
