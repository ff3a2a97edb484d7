"""hOCR 1.2, as XHTML."""

from collections.abc import Iterator
from itertools import chain
from xml.etree.ElementTree import Element

from docanalysis.exports.markup import DECLARATION, add, opened, serialised
from docanalysis.exports.paragraphs import baseline, blocks, spaced
from docanalysis.exports.result import File, Result, software_version
from docanalysis.graph import InlineFormula, Line, Node, Page, Word

_CLASSES = {
    "table": "ocr_table",
    "figure": "ocr_photo",
    "diagram": "ocr_linedrawing",
    "formula": "ocr_display",
    "header": "ocr_header",
    "footer": "ocr_footer",
    "page_number": "ocr_pageno",
}
_ALWAYS = "ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrp_wconf"


def write(result: Result) -> Iterator[File]:
    html = add(None, "html", xmlns="http://www.w3.org/1999/xhtml")
    add(head := add(html, "head"), "title", result.header.source or " ")
    add(head, "meta", http_equiv="Content-Type", content="text/html;charset=utf-8")
    add(head, "meta", name="ocr-system", content=f"docanalysis {software_version()}")
    add(head, "meta", name="ocr-capabilities", content=" ".join([_ALWAYS, *_CLASSES.values()]))
    for name, checksum in result.header.models.items():
        add(head, "meta", name=f"docanalysis-model-{name}", content=checksum)
    add(html, "body")
    before, after = opened(html)
    pages = (serialised(_page(page, result.header.source or "")) for page in result.pages)
    yield File("hocr", chain([DECLARATION, "<!DOCTYPE html>\n", before], pages, [after]))


def _page(page: Page, source: str) -> Element:
    image = source.replace('"', "%22").replace(";", "%3B")
    title = f'image "{image}"; bbox 0 0 {page.width} {page.height}; ppageno {page.number - 1}'
    title += f"; scan_res {page.dpi[0]:.0f} {page.dpi[1]:.0f}" if page.dpi else ""
    # Each element has some text, since a browser takes <div/> for an opening tag.
    root = add(None, "div", "\n", class_="ocr_page", id=f"p{page.number}", title=title)
    for region in page.regions:
        kind = _CLASSES.get(region.kind, "ocr_carea")
        area = add(root, "div", "\n", class_=kind, id=region.id, title=_bbox(region))
        for holder, lines in blocks(page, region):
            paragraph = add(area, "p", class_="ocr_par", id=f"{holder.id}-par", title=_bbox(holder))
            for line, words in lines:
                title = f"{_bbox(line)}; {_direction(line)}"
                span = add(paragraph, "span", " ", class_="ocr_line", id=line.id, title=title)
                span.tail = "\n"
                for word, space in zip(words, spaced(line, words), strict=True):
                    _word(span, word).tail = " " * space
    return root


def _word(line: Element, word: Word | InlineFormula) -> Element:
    title = f"{_bbox(word)}; x_wconf {100 * word.confidence:.0f}"
    joined = word.joined if isinstance(word, Word) else None
    attributes = {"class_": "ocrx_word", "id": word.id, "title": title, "data_joined": joined}
    return add(line, "span", word.text, **attributes)


def _bbox(node: Node) -> str:
    return "bbox {} {} {} {}".format(*node.box)


def _direction(line: Line) -> str:
    (x0, y0), (x1, y1) = baseline(line)[0], baseline(line)[-1]
    if x1 - x0 > abs(y1 - y0):
        return f"baseline {(y1 - y0) / (x1 - x0):.4f} {y0 - line.box[3]}"
    return f"textangle {180 if x0 - x1 > abs(y1 - y0) else 90 if y1 < y0 else 270}"
