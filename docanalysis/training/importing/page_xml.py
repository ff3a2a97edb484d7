"""PAGE XML of any version, with what Transkribus and eScriptorium add to it."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from docanalysis.arrays import Array
from docanalysis.errors import InputError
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

_STRUCTURE = re.compile(r"structure\s*\{[^}]*?\btype:([^;}]*)")
#: As in scan.pdf.0002.page.xml. PAGE itself has no place for it.
_PAGE_NUMBER = re.compile(r"(\d+)(\.page)?$")


def read_page_xml(root: Element, file: Path, folder: Folder, scans: Scans) -> Iterator[Found]:
    if (sheet := root.find("Page")) is None:
        raise InputError("has no Page")
    read = _Page(sheet, [name for group in sheet.findall("ReadingOrder") for name in _ids(group)])
    read.page.size = stated_size(sheet.get("imageWidth"), sheet.get("imageHeight"))
    read.page.turns = stated_turns(sheet.get("orientation"))
    image = scans.find(file, [sheet.get("imageFilename", ""), file.stem.removesuffix(".page")])
    number = _PAGE_NUMBER.search(file.stem)
    scan = page_of(image, int(number[1]) if number else None)
    yield from map(InputError, read.faults)
    document, split = folder.document(file.parent, scan), folder.split(file)
    yield PageRecord(file=file, scan=scan, document=document, split=split, page=read.page)


class _Page(XmlPage):
    def kind(self, element: Element, parent: Element) -> str | None:
        if not element.tag.endswith("Region"):
            return None
        tagged = _STRUCTURE.search(element.get("custom", ""))
        labels = [tagged and tagged[1], element.get("type"), element.tag.removesuffix("Region")]
        # The type of a chart or an image may be a word that means something else for text.
        return kind_of(
            *labels[2 * (element.tag not in ("TextRegion", "GraphicRegion", "CustomRegion")) :]
        )

    def outline(self, element: Element) -> Array:
        return _points(element.find("Coords"))

    def baseline(self, line: Element) -> Array:
        return _points(line.find("Baseline"))

    def text(self, line: Element) -> str:
        words = [
            _text(word) or "".join(map(_text, word.findall("Glyph")))
            for word in line.findall("Word")
        ]
        return with_formula_marks(_text(line) or (join_words(words) if all(words) else ""), words)


def _points(holder: Element | None) -> Array:
    """Before 2013, each point was an element."""
    if holder is None:
        return points()
    return points(
        holder.get("points"), *(p.get(axis) for p in holder.findall("Point") for axis in "xy")
    )


def _text(element: Element) -> str:
    """The reading of the lowest index is the main one."""
    readings = sorted(element.findall("TextEquiv"), key=_index)[:1]
    texts = (own.findtext("Unicode") or own.findtext("PlainText") or "" for own in readings)
    return "".join(texts).strip()


def _index(element: Element) -> float:
    return sum(numbers(element.get("index")))


def _ids(group: Element) -> Iterator[str]:
    for member in sorted(group, key=_index):
        if name := member.get("regionRef"):
            yield name
        yield from _ids(member)
