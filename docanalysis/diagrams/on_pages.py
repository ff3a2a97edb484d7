"""Reads the diagram in an area of a page."""

from dataclasses import replace

import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.detection.regions import FoundRegion
from docanalysis.diagrams.reader import DiagramReader
from docanalysis.errors import InputError
from docanalysis.graph.geometry import bounds, within
from docanalysis.text.reader import LineReader

#: Text heights beyond the area that are looked at too, since its edge is only roughly known.
_MARGIN = 1.5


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
    region.symbols = symbols
    region.lines = [
        line
        for line in region.lines
        if not any(within(line.word_middles(), box).any() for box in labels)
    ]
