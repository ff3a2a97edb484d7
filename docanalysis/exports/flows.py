"""A diagram as its writers see it: shapes, and the arrows between them, each with its label."""

from collections.abc import Iterable
from dataclasses import dataclass

from docanalysis.graph import Edge, Node, Page, Symbol


@dataclass(frozen=True)
class Flowchart:
    region: Node
    #: With the shapes come the texts that label nothing, so that none is lost.
    boxes: list[tuple[Symbol, str]]
    arrows: list[tuple[Edge, str]]


def flowchart(page: Page, region: Node) -> Flowchart:
    symbols = {symbol.id: symbol for symbol in page.inside(region, Symbol)}
    flows = [edge for edge in page.edges if edge.kind == "flows_to" and edge.arrow in symbols]
    drawn = {edge.arrow for edge in flows} | {s.id for s in symbols.values() if s.role == "shape"}
    boxes = [
        (symbol, page.label(symbol) if symbol.role == "shape" else page.text_of(symbol))
        for symbol in symbols.values()
        if symbol.role == "shape"
        or (
            page.text_of(symbol)
            and drawn.isdisjoint(n.id for n in page.targets(symbol, "label_of"))
        )
    ]
    return Flowchart(region, boxes, [(edge, _label(page, edge, flows)) for edge in flows])


def flowcharts(pages: Iterable[Page]) -> list[Flowchart]:
    return [flowchart(page, region) for page in pages for region in page.select("diagram")]


def _label(page: Page, edge: Edge, flows: list[Edge]) -> str:
    """Of arrows that merge or fork, a text labels those that pass closest to it."""
    siblings = [other for other in flows if other.arrow == edge.arrow]
    texts = [
        page.text_of(text)
        for text in page.sources(page.node(edge.arrow or ""), "label_of")
        if _distance(text, edge)
        < min(_distance(text, other) for other in siblings) + (text.box[3] - text.box[1]) + 1
    ]
    return "\n".join(filter(None, texts))


def _distance(text: Node, edge: Edge) -> float:
    x0, y0, x1, y1 = text.box
    places = [complex(x, y) - complex(x0 + x1, y0 + y1) / 2 for x, y in edge.route or [(x0, y0)]]
    legs = [(a, b - a) for a, b in zip(places, places[1:] or places, strict=False)]
    return min(abs(a + leg * min(max((-a / (leg or 1)).real, 0), 1)) for a, leg in legs)
