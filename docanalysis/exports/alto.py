"""ALTO 4.4, one file for each page."""

from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element

from docanalysis.exports.markup import DECLARATION, add, points, serialised
from docanalysis.exports.paragraphs import baseline, blocks, spaced
from docanalysis.exports.result import File, Result, software_version
from docanalysis.graph import Document, InlineFormula, Line, Node, Page, Region, Word


def write(result: Result) -> Iterator[File]:
    return result.page_files("alto.xml", partial(_alto, result.header))


def _alto(header: Document, page: Page) -> str:
    root = add(None, "alto", xmlns="http://www.loc.gov/standards/alto/ns-v4#", SCHEMAVERSION="4.4")
    add(description := add(root, "Description"), "MeasurementUnit", "pixel")
    add(add(description, "sourceImageInformation"), "fileName", header.source or "")
    step = add(description, "Processing", ID="recognition")
    add(step, "processingCategory", "contentGeneration")
    add(step, "processingStepSettings", "; ".join(f"{k}={v}" for k, v in header.models.items()))
    add(software := add(step, "processingSoftware"), "softwareName", "docanalysis")
    add(software, "softwareVersion", software_version())
    tags = add(root, "Tags")
    for kind in sorted({region.kind for region in page.regions}):
        add(tags, "LayoutTag", ID=kind, LABEL=kind)
    if flow := page.flow:
        order = add(add(root, "ReadingOrder"), "OrderedGroup", ID="flow")
        for region in flow:
            add(order, "ElementRef", ID=f"{region.id}-order", REF=region.id)
    size = {"WIDTH": page.width, "HEIGHT": page.height}
    sheet = add(
        add(root, "Layout"),
        "Page",
        ID=f"p{page.number}",
        PHYSICAL_IMG_NR=page.number,
        PC=page.confidence,
        ROTATION=round(-page.rotation - page.skew, 2) % 360 or None,
        **size,
    )
    space = add(sheet, "PrintSpace", HPOS=0, VPOS=0, **size)
    for region in page.regions:
        _block(space, page, region)
    return DECLARATION + serialised(root)


def _block(space: Element, page: Page, region: Region) -> None:
    composed = region.kind in ("table", "figure", "diagram")
    if composed:
        space = _placed(space, "ComposedBlock", region, TYPE=region.kind, TAGREFS=region.kind)
    if region.kind in ("figure", "diagram"):
        _placed(space, "Illustration", region, ID=f"{region.id}-picture")
    for holder, lines in blocks(page, region):
        own = {"ID": f"{holder.id}-text"} if composed else {"TAGREFS": region.kind}
        block = _placed(space, "TextBlock", holder, **own)
        for line, words in lines:
            _line(_placed(block, "TextLine", line, BASELINE=points(baseline(line))), line, words)


def _line(element: Element, line: Line, words: list[Word | InlineFormula]) -> None:
    if not words:
        _placed(element, "String", line, ID=f"{line.id}-unread", CONTENT="", WC=0)
    for word, space in zip(words, spaced(line, words), strict=True):
        joined = word.joined if isinstance(word, Word) else None
        broken = bool(joined) and word is words[-1] and word.text.endswith("-")
        _placed(
            element,
            "String",
            word,
            CONTENT=word.text[:-1] if broken else word.text,
            WC=word.confidence,
            SUBS_TYPE=joined and ("HypPart1" if broken else "HypPart2"),
            SUBS_CONTENT=joined,
        )
        if broken:
            add(element, "HYP", CONTENT="-")
        elif space:
            add(element, "SP")


def _placed(parent: Element, tag: str, node: Node, **attributes: object) -> Element:
    x0, y0, x1, y1 = node.box
    place = {"ID": node.id, "HPOS": x0, "VPOS": y0, "WIDTH": x1 - x0, "HEIGHT": y1 - y0}
    element = add(parent, tag, **place | attributes)
    if node.polygon:
        add(add(element, "Shape"), "Polygon", POINTS=points(node.polygon))
    return element
