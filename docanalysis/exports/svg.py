"""Diagrams drawn afresh, with clean shapes where the drawn ones were."""

from collections.abc import Iterator
from statistics import median
from xml.etree.ElementTree import Element

import numpy as np

from docanalysis.arrays import Array
from docanalysis.exports.flows import flowchart
from docanalysis.exports.markup import DECLARATION, add, points, serialised
from docanalysis.exports.result import File, Result
from docanalysis.graph import Box, Edge, Line, Node, Page, Symbol

#: Outlines in a box from -1 to 1. Any other class is a rectangle, rounded if it is one of `_ROUND`.
_POLYGONS: dict[str, list[tuple[float, float]]] = {
    "decision": [(0, -1), (1, 0), (0, 1), (-1, 0)],
    "data": [(-0.8, -1), (1, -1), (0.8, 1), (-1, 1)],
}
_ROUND = "terminator", "connection"
#: A leg of an arrow that is this close to level or upright, as a slope, is made so.
_STRAIGHTENED = 0.2


def write(result: Result) -> Iterator[File]:
    root, width, height = add(None, "svg", xmlns="http://www.w3.org/2000/svg"), 1, 0
    for page in result.pages:
        for region in page.select("diagram"):
            root.append(own := drawing(page, region))
            own.set("y", str(height))
            width, height = max(width, int(own.attrib["width"])), height + int(own.attrib["height"])
    root.attrib |= {
        "width": str(width),
        "height": str(height or 1),
        "viewBox": f"0 0 {width} {height or 1}",
    }
    yield File("svg", [DECLARATION, serialised(root)])


def drawing(page: Page, region: Node) -> Element:
    """Upright, however the page was turned."""
    chart = flowchart(page, region)
    turn = np.linalg.matrix_power([[0, -1], [1, 0]], page.rotation // 90)

    def upright(box: Box) -> Array:
        return np.sort(np.reshape(box, (2, 2)) @ turn, 0)

    sizes = [min(np.ptp(upright(line.box), axis=0)) for line in page.inside(region, Line)]
    size = max(round(0.8 * median(sizes or [20])), 4)
    (x0, y0), (x1, y1) = (upright(region.box) + np.array([[-size], [size]])).tolist()
    frame = {"viewBox": f"{x0} {y0} {x1 - x0} {y1 - y0}", "width": x1 - x0, "height": y1 - y0}
    root = add(None, "svg", **frame, font_family="sans-serif", font_size=size, text_anchor="middle")
    head = {"viewBox": "0 0 10 10", "refX": 9, "refY": 5, "markerWidth": 8, "markerHeight": 8}
    marker = add(root, "marker", id=f"{region.id}-head", orient="auto", **head)
    add(marker, "path", d="M0 1 10 5 0 9z")
    pen = add(root, "g", stroke="black", stroke_width=round(size / 12, 1), fill="none")
    shapes = {symbol.id: upright(symbol.box) for symbol, _ in chart.boxes if symbol.role == "shape"}
    for symbol, _ in chart.boxes:
        if symbol.id in shapes:
            _shape(pen, symbol, shapes[symbol.id])
    for edge, _ in chart.arrows:
        way = _straightened(_way(page, edge) @ turn).round().astype(int)
        add(pen, "polyline", points=points(way), marker_end=f"url(#{region.id}-head)")
    for line in page.inside(region, Line):
        (left, top), (right, bottom) = upright(line.box).tolist()
        fitting = min(size, round(2 * (right - left) / max(len(line.text), 1)) or 1)
        place = {"x": (left + right) / 2, "y": (top + bottom) / 2 + round(0.35 * fitting)}
        add(root, "text", line.text, **place, font_size=fitting if fitting < size else None)
    return root


def _shape(pen: Element, symbol: Symbol, box: Array) -> None:
    (x, y), (width, height) = box[0].tolist(), np.ptp(box, axis=0).tolist()
    if corners := _POLYGONS.get(symbol.class_):
        placed = box.mean(0) + np.multiply(corners, (width / 2, height / 2))
        add(pen, "polygon", points=points(placed.round(1)), class_=symbol.class_)
    else:
        radius = min(width, height) / 2 if symbol.class_ in _ROUND else None
        add(pen, "rect", x=x, y=y, width=width, height=height, rx=radius, class_=symbol.class_)


def _way(page: Page, edge: Edge) -> Array:
    middles = [np.reshape(page.node(end).box, (2, 2)).mean(0) for end in (edge.source, edge.target)]
    return np.array(edge.route if edge.route and len(edge.route) > 1 else middles, float)


def _straightened(way: Array) -> Array:
    for index in range(len(way) - 1):
        leg = np.abs(way[index + 1] - way[index])
        if leg.min() < _STRAIGHTENED * leg.max():
            way[index + 1, leg.argmin()] = way[index, leg.argmin()]
    return way
