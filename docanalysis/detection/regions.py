"""The regions that the detector reports, and how formulas take their ink out of the text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby

import numpy as np

from docanalysis.arrays import Array
from docanalysis.detection.displays import Display, is_equation_number
from docanalysis.text.reader import LineReading
from docanalysis.text.words import Maths


@dataclass
class FoundRegion:
    kind: str
    probability: float
    #: From the top. A formula's are its equation numbers.
    lines: list[LineReading]
    #: By module, in natural log odds.
    evidence: dict[str, float] | None
    #: A formula's ink, and what ABM makes of it.
    display: Display | None = None
    maths: Maths | None = None

    @property
    def text_height(self) -> float:
        return (self.display or self.lines[0].track).text_height

    def outline(self) -> Array:
        """Page points that span it. A formula's leave out its number."""
        if self.display:
            return self.display.outline()
        return np.vstack([line.track.outline() for line in self.lines])


def with_formulas(
    texts: Sequence[FoundRegion], formulas: Sequence[FoundRegion]
) -> Iterator[FoundRegion]:
    """All the regions. Text that runs through a formula is parted there."""
    for region in texts:
        left = (_unclaimed(line, formulas) for line in region.lines)
        for kept, lines in groupby(left, lambda line: line is not None):
            if kept:
                yield replace(region, lines=list(filter(None, lines)))
    yield from formulas


def _unclaimed(line: LineReading, formulas: Sequence[FoundRegion]) -> LineReading | None:
    """What is left of a line when the formulas have taken their symbols and their numbers."""
    displays = [(formula, formula.display) for formula in formulas if formula.display]
    for _, display in displays:
        if (held := display.holds(line)).all():
            return None
        line = replace(line, words=list(compress(line.words, ~held)))
    if not is_equation_number(line.text):
        return line
    beside = []
    for formula, display in displays:
        (x, y), (x0, y0, x1, y1) = display.word_places(line)[0], display.box
        if y0 - display.text_height < y < y1 + display.text_height:
            # Most numbers stand on the right, and may be nearer to the next column's formula.
            beside.append(((x < x0, not y0 < y < y1, max(x - x1, x0 - x)), formula))
    if not beside:
        return line
    min(beside, key=lambda pair: pair[0])[1].lines.append(line)
    return None
