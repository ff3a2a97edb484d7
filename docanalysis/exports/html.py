"""One page that needs nothing else: each scan with its regions marked, beside what was read."""

import base64
import io
from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from itertools import groupby
from xml.etree.ElementTree import Element, fromstring

from PIL import Image

from docanalysis.errors import InputError
from docanalysis.exports.markup import add, opened, points, serialised
from docanalysis.exports.paragraphs import own_lines
from docanalysis.exports.prose import items, pieces
from docanalysis.exports.result import File, Result
from docanalysis.exports.svg import drawing
from docanalysis.formulas.mathml import to_mathml
from docanalysis.formulas.parsing import parse_latex
from docanalysis.graph import Cell, InlineFormula, Line, Page, Region

#: A word that is less certain than this is marked.
_DOUBTFUL = 0.8
#: Pixels: the scan is shown at about this size, or up to twice as large.
_SHOWN = 1100
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write(result: Result) -> Iterator[File]:
    yield File("html", _document(result))


def _document(result: Result) -> Iterator[str]:
    add(head := add(html := add(None, "html"), "head"), "meta", charset="utf-8")
    add(head, "meta", http_equiv="Content-Security-Policy", content=_POLICY)
    add(head, "meta", name="viewport", content="width=device-width")
    add(head, "title", title := result.header.source or "docanalysis")
    add(head, "style", (files(__package__) / "page.css").read_text("utf-8"))
    add(add(html, "body"), "h1", title)
    before, after = opened(html, "html")
    with result.open_scan() as source:
        yield f"<!DOCTYPE html>\n{before}"
        for page in result.pages:
            section = add(None, "section", id=f"p{page.number}")
            sure = "" if page.confidence is None else f" · confidence {page.confidence:.1%}"
            fault = f": {page.error}" if page.error else ""
            add(section, "header", f"Page {page.number}{sure}{fault}")
            if not page.error:
                _scan(section, page, source.picture(page.number - 1, _SHOWN))
                article = add(section, "article")
                for region in page.regions:
                    holder = add(article, "div", id=region.id, class_=f"region {region.kind}")
                    _region(holder, page, region)
            yield serialised(section, "html")
    yield after


def _scan(section: Element, page: Page, image: Image.Image) -> None:
    image.save(data := io.BytesIO(), "JPEG", quality=70)
    width, height = page.upright_size
    frame = {"viewBox": f"0 0 {width} {height}", "font_size": max(width, height) // 65}
    svg = add(section, "svg", class_="scan", **frame)
    turn = f"translate({width / 2} {height / 2}) rotate({-page.rotation})"
    sheet = add(svg, "g", transform=f"{turn} translate({-page.width / 2} {-page.height / 2})")
    address = f"data:image/jpeg;base64,{base64.b64encode(data.getvalue()).decode()}"
    size = {"width": page.width, "height": page.height}
    add(sheet, "image", href=address, **size, preserveAspectRatio="none")
    for region in page.regions:
        link = add(sheet, "a", href=f"#{region.id}", class_=region.kind)
        add(link, "title", f"{region.kind}, {region.probability:.0%}")
        add(link, "polygon", points=points(region.outline()))
    doubtful = [word.outline() for word in page.words if word.confidence < _DOUBTFUL]
    for corners in doubtful + [line.outline() for line in page.lines if line.unread]:
        add(sheet, "polygon", class_="doubtful", points=points(corners))
    for number, region in enumerate(page.flow, 1):
        x, y = region.outline()[0]
        place = {"x": x, "y": y, "dx": "-.2em", "dy": ".8em"}
        turn = f"rotate({page.rotation} {x} {y})"
        add(sheet, "text", str(number), **place, transform=turn, class_=region.kind)


def _region(parent: Element, page: Page, region: Region) -> None:
    parent.set("data-kind", region.kind.replace("_", " "))
    lines = page.inside(region, Line)
    if region.latex is not None:
        _maths(parent, region.latex, "block", doubtful=bool(region.doubtful))
    elif region.kind == "diagram":
        parent.append(drawing(page, region))
        lines = []
    elif region.kind == "table" and (cells := page.inside(region, Cell)):
        lines = own_lines(page, region)
        table = add(parent, "table")
        for _, row in groupby(cells, lambda cell: cell.row):
            element = add(table, "tr")
            for cell in row:
                own = add(element, "td", rowspan=cell.row_span, colspan=cell.column_span)
                _prose(own, page, page.inside(cell, Line))
    for part in items(page, region) if region.kind == "list" else [lines] * bool(lines):
        _prose(add(parent, "h2" if region.kind == "title" else "p"), page, part)


def _prose(parent: Element, page: Page, lines: list[Line]) -> None:
    last = add(parent, "span", "[unread] " if any(line.unread for line in lines) else None)
    for word, text, space in pieces(page, lines):
        if isinstance(word, InlineFormula):
            last = _maths(parent, word.latex, "inline", doubtful=word.doubtful)
        elif word.confidence < _DOUBTFUL:
            last = add(parent, "mark", text, title=f"{word.confidence:.0%}")
        else:
            last.tail = (last.tail or "") + text
        last.tail = (last.tail or "") + " " * space


def _maths(parent: Element, latex: str, display: str, *, doubtful: bool) -> Element:
    holder = add(parent, "mark" if doubtful else "span", latex, title=latex)
    with suppress(InputError):  # LaTeX that was edited in the JSON may be beyond the parser.
        holder.append(maths := fromstring(to_mathml(parse_latex(latex))))
        for element in maths.iter():
            element.tag = element.tag.rpartition("}")[2]
        holder.text = None
        maths.set("display", display)
    return holder
