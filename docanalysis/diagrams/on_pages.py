"""Reads the diagram in an area of a page."""

from dataclasses import replace

import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.detection.regions import FoundRegion
from docanalysis.diagrams.reader import DiagramReader
from docanalysis.errors import InputError
from docanalysis.graph.geometry import bounds, within
from docanalysis.text.reader import LineReader, LineReading

#: Text heights beyond the area that are looked at too, since its edge is only roughly known.
_MARGIN = 1.5
#: Text heights from an arrow's tip to the middle of its head.
_HEAD = 1.5


def read_diagram(
    reader: DiagramReader, page: Grey, region: FoundRegion, printed: LineReader
) -> None:
    """Gives the region its symbols, which take over its lines. Without any, it is a figure."""
    assert region.area is not None
    area = region.area
    image, origin = area.picture(page, _MARGIN)
    try:
        symbols = reader.read_image(image, printed)
    except InputError:  # Too intricate to be a diagram.
        symbols = []
    if not symbols:
        region.kind = "figure"
        return

    def on_page(points: Array) -> Array:
        return (points + origin) @ area.to_page

    for symbol in symbols:
        symbol.points = on_page(symbol.points)
        symbol.flows = [replace(flow, route=on_page(flow.route)) for flow in symbol.flows]
        lines = [
            replace(line, track=replace(line.track, baseline=on_page(line.track.baseline)))
            for line in symbol.lines
        ]
        # What the margin shows of a caption or of prose is read where it belongs.
        symbol.lines = [line for line in lines if area.holds(line.track.outline().mean(0))]
    labels = [np.array(bounds(line.track.outline())) for symbol in symbols for line in symbol.lines]
    tips = np.reshape([flow.route[-1] for symbol in symbols for flow in symbol.flows], (-1, 2))
    region.symbols = symbols
    region.lines = [
        line
        for line in region.lines
        if not any(within(line.word_middles(), box).any() for box in labels)
        and not _is_arrowhead(line, tips)
    ]


def _is_arrowhead(line: LineReading, tips: Array) -> bool:
    """One reads as a V, or as another lone sign."""
    apart = np.linalg.norm(tips - line.word_middles()[0], axis=1)
    return len(line.text) == 1 and bool((apart < _HEAD * line.track.text_height).any())
