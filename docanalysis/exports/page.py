"""PAGE XML 2019-07-15, one file for each page."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from xml.etree.ElementTree import Element

from docanalysis.exports.markup import DECLARATION, add, points, serialised
from docanalysis.exports.paragraphs import baseline, paragraphs, words
from docanalysis.exports.result import File, Result, software_version
from docanalysis.graph import Cell, Document, Line, Node, Page, Region, Word

_NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
_TEXT_TYPES = {
    "text": "paragraph",
    "title": "heading",
    "list": "paragraph",
    "caption": "caption",
    "note": "footnote",
    "header": "header",
    "footer": "footer",
    "page_number": "page-number",
}
_REGIONS = {
    "table": "TableRegion",
    "figure": "ImageRegion",
    "diagram": "LineDrawingRegion",
    "formula": "MathsRegion",
}


def write(result: Result) -> Iterator[File]:
    # The schema wants a date. The scan's keeps the file the same whenever it is written.
    changed = result.scan.stat().st_mtime if result.scan else datetime.now().timestamp()
    date = datetime.fromtimestamp(int(changed), UTC).isoformat()
    return result.page_files("page.xml", partial(_page, result.header, date))


def _page(header: Document, date: str, page: Page) -> str:
    root = add(None, "PcGts", xmlns=_NAMESPACE)
    add(metadata := add(root, "Metadata"), "Creator", f"docanalysis {software_version()}")
    add(metadata, "Created", date)
    add(metadata, "LastChange", date)
    for name, checksum in header.models.items():
        add(metadata, "MetadataItem", type="processingStep", name=f"model {name}", value=checksum)
    sheet = add(
        root,
        "Page",
        imageFilename=header.source or "",
        imageWidth=page.width,
        imageHeight=page.height,
        orientation=round(180 - (180 + page.rotation + page.skew) % 360, 2),
        conf=page.confidence,
    )
    if flow := page.flow:
        order = add(add(sheet, "ReadingOrder"), "OrderedGroup", id="flow")
        for index, region in enumerate(flow):
            add(order, "RegionRefIndexed", index=index, regionRef=region.id)
    for region in page.regions:
        _region(sheet, page, region)
    return DECLARATION + serialised(root)


def _region(sheet: Element, page: Page, region: Region) -> None:
    if region.kind in _TEXT_TYPES:
        custom = f"structure {{type:{region.kind};}}"
        element = _placed(sheet, "TextRegion", region, type=_TEXT_TYPES[region.kind], custom=custom)
        _lines(element, page, page.inside(region, Line))
        return
    element = _placed(sheet, _REGIONS[region.kind], region)
    if region.latex is not None:
        add(add(element, "UserDefined"), "UserAttribute", name="latex", value=region.latex)
    for holder, lines in paragraphs(page, region):
        inner = _placed(element, "TextRegion", holder, id=f"{holder.id}-text")
        if isinstance(holder, Cell):
            place = {"rowIndex": holder.row, "columnIndex": holder.column}
            spans = {"rowSpan": holder.row_span, "colSpan": holder.column_span}
            add(add(inner, "Roles"), "TableCellRole", **place, **spans)
        _lines(inner, page, lines)


def _lines(region: Element, page: Page, lines: list[Line]) -> None:
    for line in lines:
        element = _placed(region, "TextLine", line, comments="unread" if line.unread else None)
        add(element, "Baseline", points=points(baseline(line)))
        for word in words(page, line):
            _text(own := _placed(element, "Word", word), word.text, word.confidence)
            if isinstance(word, Word) and word.joined:
                add(add(own, "UserDefined"), "UserAttribute", name="joined", value=word.joined)
        _text(element, line.text, line.confidence)
    _text(region, "\n".join(line.text for line in lines), None)


def _placed(parent: Element, tag: str, node: Node, **attributes: object) -> Element:
    element = add(parent, tag, **{"id": node.id} | attributes)
    add(element, "Coords", points=points(node.outline()))
    return element


def _text(parent: Element, text: str, confidence: float | None) -> None:
    add(add(parent, "TextEquiv", conf=confidence), "Unicode", text)
