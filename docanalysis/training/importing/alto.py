"""ALTO 2 to 4."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from docanalysis.arrays import Array
from docanalysis.errors import InputError
from docanalysis.graph.geometry import corners
from docanalysis.graph.spacing import join_words
from docanalysis.training.importing.folders import Folder
from docanalysis.training.importing.kinds import kind_of
from docanalysis.training.importing.records import Found, PageRecord, with_formula_marks
from docanalysis.training.importing.scans import Scans, page_of
from docanalysis.training.importing.xml_pages import (
    XmlPage,
    numbers,
    points,
    stated_size,
    stated_turns,
)

_UNITS_PER_INCH = {"mm10": 254, "inch1200": 1200}
_USUAL_KINDS = {"TextBlock": "text", "Illustration": "figure", "ComposedBlock": None}
_MARGINS = {
    "TopMargin": "header",
    "BottomMargin": "footer",
    "LeftMargin": "note",
    "RightMargin": "note",
}
#: A soft hyphen, and its code as ABBYY writes it.
_PLAIN_HYPHENS = "", "\xad", "173"


def read_alto(root: Element, file: Path, folder: Folder, scans: Scans) -> Iterator[Found]:
    if not (sheets := root.findall("Layout/Page")):
        raise InputError("has no Page")
    named = root.findtext("Description/sourceImageInformation/fileName", "")
    image = scans.find(file, [named, file.stem.removesuffix(".alto")])
    labels = {tag.get("ID", ""): tag.get("LABEL", "") for tag in root.findall("Tags/*")}
    order = [own.get("REF", "") for own in root.findall("ReadingOrder//ElementRef")]
    unit = root.findtext("Description/MeasurementUnit", "").strip()
    for sheet in sheets:
        scan = page_of(image, round(sum(numbers(sheet.get("PHYSICAL_IMG_NR")))))
        if len(sheets) > 1 and not scan.number:
            raise InputError(f"has {len(sheets)} pages, but {image.name} has one")
        read = _Page(sheet, order, labels)
        read.page.size = stated_size(sheet.get("WIDTH"), sheet.get("HEIGHT"))
        read.page.units_per_inch = _UNITS_PER_INCH.get(unit)
        read.page.turns = stated_turns(sheet.get("ROTATION"))
        yield from map(InputError, read.faults)
        document, split = folder.document(file.parent, scan), folder.split(file)
        yield PageRecord(file=file, scan=scan, document=document, split=split, page=read.page)


class _Page(XmlPage):
    def __init__(self, sheet: Element, order: list[str], labels: dict[str, str]) -> None:
        self._labels = labels
        super().__init__(sheet, order)

    def kind(self, element: Element, parent: Element) -> str | None:
        if element.tag not in _USUAL_KINDS:
            return None
        tags = map(self._labels.get, element.get("TAGREFS", "").split())
        margin = _MARGINS.get(parent.tag) if element.tag == "TextBlock" else None
        return kind_of(*tags, element.get("TYPE"), margin, _USUAL_KINDS[element.tag])

    def outline(self, element: Element) -> Array:
        polygon = points(*(own.get("POINTS") for own in element.findall("Shape/Polygon")))
        place = numbers(*map(element.get, ("HPOS", "VPOS", "WIDTH", "HEIGHT")))
        if len(polygon) > 2 or len(place) != 4:
            return polygon
        x, y, width, height = place
        return corners((x, y, x + width, y + height))

    def baseline(self, line: Element) -> Array:
        """Before 4.2 it was one y, which says no more than the ink does."""
        given = line.get("BASELINE")
        return points(given) if len(numbers(given)) > 1 else np.empty((0, 2))

    def text(self, line: Element) -> str:
        words = [word.get("CONTENT", "") for word in line.findall("String")]
        # Spaces are optional, so only a line that has some says where there are none.
        if line.find("SP") is None:
            text = join_words(words)
        else:
            parts = (part for part in line if part.tag in ("String", "SP"))
            text = "".join(" " if part.tag == "SP" else part.get("CONTENT", "") for part in parts)
        for mark in (own.get("CONTENT", "") for own in line.findall("HYP") if text.strip()):
            hyphen = "-" if mark in _PLAIN_HYPHENS else mark
            text = text.rstrip().removesuffix(hyphen) + hyphen
        return with_formula_marks(text, words)
