"""The regions that the detector reports, and how areas and formulas take their lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, groupby

import numpy as np

from docanalysis.arrays import Array
from docanalysis.detection.areas import Area
from docanalysis.detection.displays import Display, is_equation_number
from docanalysis.detection.parts import ReadCell, ReadSymbol
from docanalysis.detection.wording import CAPTION, may_run_on
from docanalysis.text.reader import LineReading
from docanalysis.text.words import CLEAR, Maths

#: Text heights.
_PROSE_LENGTH = 11


@dataclass
class FoundRegion:
    kind: str
    probability: float
    text_height: float
    #: From the top. A formula's are its equation numbers. Cells and symbols take over an area's.
    lines: list[LineReading] = field(default_factory=list)
    #: By module, in natural log odds.
    evidence: dict[str, float] | None = None
    #: A formula's ink, and what ABM makes of it.
    display: Display | None = None
    maths: Maths | None = None
    #: Where a table, figure or diagram lies, and what is read in it.
    area: Area | None = None
    cells: list[ReadCell] = field(default_factory=list)
    symbols: list[ReadSymbol] = field(default_factory=list)

    def outline(self) -> Array:
        """Page points that span it. A formula's leave out its number."""
        if frame := self.display or self.area:
            return frame.outline()
        return np.vstack([line.track.outline() for line in self.lines])


def without_rivals(
    areas: Sequence[FoundRegion], formulas: Sequence[FoundRegion], readings: Sequence[LineReading]
) -> tuple[list[FoundRegion], list[FoundRegion]]:
    """Formulas in an area are part of it. But columns of formulas with little else are no table."""
    middles = np.array([own.outline().mean(0) for own in formulas]).reshape(-1, 2)
    kept, free = [], np.ones(len(formulas), bool)
    for region in areas:
        assert region.area is not None
        held = region.area.holds(middles)
        displays = [own.display for own in compress(formulas, held) if own.display]
        if region.kind == "table" and displays:
            clear = (own for own in readings if own.confidence > CLEAR)
            cells = sum(
                region.area.holds(line.word_middles()).all()
                and not any(display.holds(line).any() for display in displays)
                for line in clear
            )
            if cells < len(displays):
                continue
        kept.append(region)
        free &= ~held
    return kept, list(compress(formulas, free))


def left_over(
    texts: Sequence[FoundRegion], areas: Sequence[FoundRegion], formulas: Sequence[FoundRegion]
) -> Iterator[FoundRegion]:
    """The text that no area or formula takes. Text that runs through one is parted there."""
    for region in texts:
        homes = _homes(region, areas)
        for home, line in zip(homes, region.lines, strict=True):
            if home:
                home.lines.append(line)
        left = [
            None if home else _unclaimed(line, formulas)
            for home, line in zip(homes, region.lines, strict=True)
        ]
        for kept, lines in groupby(left, bool):
            if kept:
                yield replace(region, lines=list(filter(None, lines)))


def _homes(text: FoundRegion, areas: Sequence[FoundRegion]) -> list[FoundRegion | None]:
    """The area that takes each line. A picture that overreaches is trimmed instead."""
    homes: list[FoundRegion | None] = [None] * len(text.lines)
    if not areas:
        return homes
    middles, outline = [line.word_middles() for line in text.lines], text.outline()
    long = max(line.track.length for line in text.lines) > _PROSE_LENGTH * text.text_height
    runs_on = long and any(may_run_on(line.text) for line in text.lines[1:])
    for region in areas:
        assert region.area is not None
        held = np.array([region.area.holds(points).mean() >= 0.5 for points in middles])
        picture, trimmed = region.kind != "table", region.area.without(outline)
        at_its_edge = held.mean() <= 0.5 or (runs_on and trimmed is not region.area)
        if (picture and long and at_its_edge) or CAPTION.match(text.lines[0].text):
            region.area = trimmed
        else:
            homes = [
                home or (region if own else None) for home, own in zip(homes, held, strict=True)
            ]
    return homes


def _unclaimed(line: LineReading, formulas: Sequence[FoundRegion]) -> LineReading | None:
    """What is left of a line when the formulas have taken their symbols and their numbers."""
    displays = [(formula, formula.display) for formula in formulas if formula.display]
    for _, display in displays:
        if (held := display.holds(line)).all():
            return None
        if held.any():
            line = replace(line, words=list(compress(line.words, ~held)))
    if not is_equation_number(line.text):
        return line
    beside = []
    for formula, display in displays:
        (x, y), (x0, y0, x1, y1) = line.word_middles()[0] @ display.to_page.T, display.box
        if y0 - display.text_height < y < y1 + display.text_height:
            # Most numbers stand on the right, and may be nearer to the next column's formula.
            beside.append(((x < x0, not y0 < y < y1, max(x - x1, x0 - x)), formula))
    if not beside:
        return line
    min(beside, key=lambda pair: pair[0])[1].lines.append(line)
    return None
