"""What PAGE and ALTO have in common: regions within regions, and lines within those."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np

from docanalysis.arrays import Array
from docanalysis.errors import InputError
from docanalysis.graph.geometry import bounds
from docanalysis.training.importing.kinds import WHOLES
from docanalysis.training.importing.records import TrueLine, TruePage, TrueRegion, tidied

_DISPLAYED_FORMULA = re.compile(r"\$\$.*\$\$")


class XmlPage(ABC):
    """`order` holds the regions' ids in reading order."""

    def __init__(self, sheet: Element, order: Sequence[str]) -> None:
        self._order = {name: place for place, name in enumerate(order)}
        self.page, self.faults = TruePage(complete=True), list[str]()
        self._visit(sheet, None)
        self.page.complete &= bool(self.page.lines)
        self.page.regions_complete &= bool(self.page.regions)
        self.page.text = "\n".join(line.text for line in self.page.lines) or None

    @abstractmethod
    def kind(self, element: Element, parent: Element) -> str | None:
        """None for whatever is not a region of ours."""

    @abstractmethod
    def outline(self, element: Element) -> Array:
        """(points, 2), with no points if it has no place."""

    @abstractmethod
    def baseline(self, line: Element) -> Array: ...

    @abstractmethod
    def text(self, line: Element) -> str: ...

    def _visit(self, parent: Element, region: int | None) -> None:
        in_whole = region is not None and self.page.regions[region].kind in WHOLES
        for element in parent:
            name, own = element.get("id") or element.get("ID") or "without an id", region
            try:
                if element.tag == "TextLine":
                    self._add_line(element, name, region)
                elif not in_whole and (kind := self.kind(element, parent)):
                    own = self._add_region(element, name, kind)
            except InputError as error:
                is_line = element.tag == "TextLine"
                self.faults.append(f"{'line' if is_line else 'region'} {name}: {error}")
                self.page.complete &= not is_line
                self.page.regions_complete &= is_line
            if element.tag != "TextLine":
                self._visit(element, own)

    def _add_region(self, element: Element, name: str, kind: str) -> int | None:
        if element.find(".//TextLine") is None:
            self.page.complete &= kind in ("figure", "diagram", "formula")
        elif kind not in WHOLES and element.find("TextLine") is None:
            return None  # It only groups other regions.
        if not len(outline := self.outline(element)):
            return None  # eScriptorium keeps lines that are in no region in such a one.
        order = self._order.get(name) if self._order else len(self.page.regions)
        self.page.regions.append(TrueRegion(kind, bounds(outline), order=order, id=name))
        return len(self.page.regions) - 1

    def _add_line(self, element: Element, name: str, region: int | None) -> None:
        if not (text := tidied(self.text(element))):
            self.page.complete = False
        elif not _DISPLAYED_FORMULA.fullmatch(text):
            outline, baseline = self.outline(element), self.baseline(element)
            self.page.lines.append(traced_line(text, outline, baseline, region, name))


def traced_line(
    text: str, outline: Array, baseline: Array, region: int | None, name: str
) -> TrueLine:
    """From a polygon and a baseline in reading direction, either of which may have no points."""
    run = baseline[-1] - baseline[0] if len(baseline) else np.zeros(2)
    if not (length := math.hypot(*run)):
        if not len(outline):
            raise InputError("has no coordinates")
        return TrueLine(text, bounds(outline), None, region, None, name)
    upward = run[::-1] * (1, -1) / length
    if not len(outline) or np.ptp(outline, axis=0).min() < 2:
        height = 2 * length / max(len(text), 2)  # A letter is about half as wide as a line is high.
        outline = np.vstack([baseline + share * height * upward for share in (0.75, -0.25)])
    box, turns = bounds(outline), round(math.atan2(run[1], run[0]) / (math.pi / 2)) % 4
    rises = (outline - baseline.mean(0)) @ upward
    if min(abs(rises)) > np.ptp(rises):
        return TrueLine(text, box, None, region, None, name)  # The baseline is another line's.
    # A baseline that was drawn backwards has its letters on its other side.
    if turns and rises.max() < -0.8 * rises.min():
        turns = (turns + 2) % 4
    return TrueLine(text, box, baseline.tolist(), region, turns, name)


def numbers(*texts: str | None) -> list[float]:
    """However they are set apart. Some programs put brackets round points."""
    words = re.findall(r"[^\s,;()]+", " ".join(text or "" for text in texts))
    try:
        found = [float(word) for word in words]
    except ValueError as error:
        raise InputError(f"has a coordinate that is no number: {error}") from error
    if not all(abs(number) < 1e9 for number in found):
        raise InputError("has a coordinate that is out of range")
    return found


def points(*texts: str | None) -> Array:
    if len(found := numbers(*texts)) % 2:
        raise InputError("has a point without its y")
    return np.reshape(found, (-1, 2))


def stated_size(width: str | None, height: str | None) -> tuple[float, float] | None:
    size = numbers(width, height)
    return (size[0], size[1]) if len(size) == 2 and min(size) > 0 else None


def stated_turns(correction: str | None) -> int:
    """Both formats give the degrees clockwise that would set the page upright."""
    return round(-sum(numbers(correction)) / 90) % 4
