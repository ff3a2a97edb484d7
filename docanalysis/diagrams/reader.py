"""Reads one diagram, from pen strokes or from an image."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.detection.bands import Bands, Cells
from docanalysis.detection.parts import ReadFlow, ReadSymbol
from docanalysis.diagrams.ink_labels import ink_strip, label_lines
from docanalysis.diagrams.recovery import recoveries
from docanalysis.diagrams.routes import route, spread
from docanalysis.diagrams.stroke_graph import stroke_graph
from docanalysis.diagrams.symbols import FoundSymbol, Grouping, SymbolFinder, doubt
from docanalysis.graph.geometry import bounds, corners
from docanalysis.runtime import (
    DIAGRAM_IMAGE,
    DIAGRAM_INK,
    STROKE_MAP,
    OnnxNetwork,
    model_folder,
)
from docanalysis.text.ctc import FORMULA
from docanalysis.text.reader import LineReader, LineReading
from docanalysis.text.strips import Track

#: Labels that the CRNN for print reads this confidently are not tried as handwriting.
_PRINTED = 0.97
#: The CRNN for handwriting reads print too, but less well than it thinks.
_HAND_LEAD = 0.03
#: An image that is read with more doubt is tried at other scales, unless that would take long.
_SURE, _MOST_STROKES_TO_RETRY = 0.15, 250
#: Text heights: the length of a line whose own size is trusted.
_TELLING = 8
#: Text heights by which a route may leave its arrow's ink.
_ROUTE_TOLERANCE = 0.5


class DiagramReader:
    """Loads each model when it is first needed. Without an arrow there is no diagram."""

    def __init__(
        self, models: str | os.PathLike[str] | None = None, grouping: Grouping = "edges"
    ) -> None:
        folder = partial(model_folder, models=None if models is None else Path(models))
        self._finder = cache(lambda name: SymbolFinder(folder(name)))
        self._lines = cache(lambda name: LineReader(folder(name)))
        self._map = cache(lambda: OnnxNetwork(folder(STROKE_MAP)))
        self._grouping = grouping

    def read_strokes(self, strokes: dict[str, Array], unit: float) -> list[ReadSymbol]:
        """`strokes` are by trace id, in the order of writing. `unit` is their text height."""
        paths, ids = list(strokes.values()), list(strokes)
        graph = stroke_graph([path / unit for path in paths])
        found = self._finder(DIAGRAM_INK).find(graph, self._grouping)
        if not (symbols := _located(found, paths, unit)):
            return []
        owners, tracks, strips = [], [], []
        for symbol, own in zip(symbols, found, strict=True):
            symbol.trace_ids = [ids[number] for number in own.strokes]
            written = [paths[number] / unit for number in own.strokes]
            for track, ink in label_lines(written) if own.role == "text" else ():
                owners.append(symbol)
                tracks.append(Track(track.baseline * unit, track.text_height * unit))
                strips.append(ink_strip(track, ink))
        reader = self._lines("text_hand")
        _hand_out(owners, reader.read_strips(strips, tracks), reader)
        return symbols

    def read_image(self, image: Grey, printed: LineReader | None = None) -> list[ReadSymbol]:
        """Printed labels are read by `printed`, or else as Latin."""
        attempts = []
        for recovered in recoveries(self._map(), image):
            found = self._finder(DIAGRAM_IMAGE).find(recovered.graph(), self._grouping)
            attempts.append((doubt(found), recovered, found))
            if attempts[-1][0] < _SURE or len(recovered.paths) > _MOST_STROKES_TO_RETRY:
                break
        if not attempts:
            return []
        _, recovered, found = min(attempts, key=lambda attempt: attempt[0])
        symbols = _located(found, recovered.paths, recovered.unit)
        if not (symbols and recovered.cells):
            return symbols
        lines = _label_lines(recovered.cells, found, recovered.unit)
        tracks, reader = [ways for _, ways in lines], printed or self._lines("text")
        readings = reader.read(image, tracks)
        if _sureness(readings) < _PRINTED:
            written = self._lines("text_hand").read(image, tracks)
            if _sureness(written) > _sureness(readings) + _HAND_LEAD:
                readings, reader = written, self._lines("text_hand")
        _hand_out([symbols[index] for index, _ in lines], readings, reader)
        for symbol in symbols:
            outlines = [line.track.outline() for line in symbol.lines]
            symbol.points = np.vstack([symbol.points, *outlines])
        return symbols


def _located(found: list[FoundSymbol], paths: Sequence[Array], unit: float) -> list[ReadSymbol]:
    if not any(chance > 0.5 for symbol in found for _, _, chance in symbol.flows):
        return []
    inks = [[paths[number] for number in symbol.strokes] for symbol in found]
    symbols, points = [], cache(lambda index: spread(inks[index]))
    for index, (symbol, ink) in enumerate(zip(found, inks, strict=True)):
        flows = []
        for source, target, chance in symbol.flows:
            way: Array = route(*map(points, (index, source, target))).astype(np.float32)
            way = cv2.approxPolyDP(way, _ROUTE_TOLERANCE * unit, False)[:, 0]
            flows.append(ReadFlow(source, target, chance, way))
        assert symbol.role != "clutter"
        box = corners(bounds(np.vstack(ink)))
        symbols.append(
            ReadSymbol(symbol.name, symbol.role, symbol.probability, box, symbol.owner, flows)
        )
    return symbols


def _label_lines(
    cells: Cells, found: list[FoundSymbol], unit: float
) -> list[tuple[int, list[Track]]]:
    """Joins each text's pieces into lines. Gives each line's symbol, and the ways it may run."""
    pieces = Bands(cells, cells.component)
    line_of, owners = np.arange(pieces.count), {}
    for index, symbol in enumerate(found):
        own = [piece for piece in symbol.strokes if piece < pieces.count and symbol.role == "text"]
        head = None
        for piece in sorted(own, key=lambda piece: (pieces.turned[piece], pieces.middle[piece])):
            if (
                head is None
                or abs(pieces.middle[piece] - pieces.middle[head]) > 0.7 * pieces.text_height[head]
            ):
                owners[head := piece] = index
            line_of[piece] = head
    heads, line_of = np.unique(line_of, return_inverse=True)
    lines = Bands(cells, line_of[cells.component])
    # A short word says little of its size, and small letters alone make it seem less.
    trust = np.where(lines.text_height > 0.6 * unit, lines.length / (_TELLING * unit), 1).clip(0, 1)
    lines.text_height = np.maximum(lines.text_height, unit + trust * (lines.text_height - unit))
    tracks = dict(zip(heads.tolist(), lines.all_tracks(), strict=True))
    return [(index, tracks[head]) for head, index in owners.items()]


def _sureness(readings: Sequence[LineReading]) -> float:
    """The mean confidence, by length."""
    lengths = [reading.track.length for reading in readings]
    return float(
        np.dot(lengths, [reading.confidence for reading in readings]) / max(sum(lengths), 1)
    )


def _hand_out(owners: list[ReadSymbol], readings: list[LineReading], reader: LineReader) -> None:
    for symbol, reading in zip(owners, readings, strict=True):
        if words := [word for word in reading.words if word.text != FORMULA]:
            symbol.lines.append(reader.respell(replace(reading, words=words), None))
