"""The regions that the detector reports, and how areas and formulas take their lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, groupby

import numpy as np

from docanalysis.arrays import Array
from docanalysis.detection.areas import Area
from docanalysis.detection.displays import Display, is_equation_number
from docanalysis.detection.wording import CAPTION
from docanalysis.layout.parts import ReadCell, ReadSymbol
from docanalysis.text.reader import LineReading
from docanalysis.text.words import Maths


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


def left_over(
    texts: Sequence[FoundRegion], areas: Sequence[FoundRegion], formulas: Sequence[FoundRegion]
) -> Iterator[FoundRegion]:
    """The text that no area or formula takes. Text that runs through one is parted there."""
    for region in texts:
        # The map often stretches a figure over its caption.
        rivals = [] if CAPTION.match(region.lines[0].text) else areas
        left = [_outside(line, rivals) and _unclaimed(line, formulas) for line in region.lines]
        for kept, lines in groupby(left, bool):
            if kept:
                yield replace(region, lines=list(filter(None, lines)))


def _outside(line: LineReading, areas: Sequence[FoundRegion]) -> LineReading | None:
    """The line, unless it is given to an area that holds most of it."""
    for region in areas:
        if region.area and region.area.holds(line.word_middles()).mean() >= 0.5:
            region.lines.append(line)
            return None
    return line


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
