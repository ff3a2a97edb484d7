"""Which way up a page is: the way in which it reads best."""

import math
from collections import Counter
from collections.abc import Sequence

from docanalysis.arrays import Grey
from docanalysis.text.reader import LineReader, LineReading
from docanalysis.text.words import CLEAR

#: A line read less confidently than this may be upside down.
_SUSPECT_CONFIDENCE, _LEGIBLE = 0.92, 0.75
_LINES_TRIED = 4
#: Clear characters in known words that show a page to be upright, whatever else is on it.
_ENOUGH = 30
#: Clear characters by which another way must beat twice the present one. "6" is not "9".
_LEAD = 4


def page_rotation(page: Grey, readings: Sequence[LineReading], reader: LineReader) -> int:
    """Degrees clockwise by which the text is turned: 0, 90, 180 or 270."""
    clear: Counter[int] = Counter()
    for reading in readings:
        clear[_rotation(reading)] += round(reading.clarity)
    if (best := max(clear, key=clear.__getitem__, default=0)) and _leads(clear[best], clear[0]):
        return best
    level = [reading for reading in readings if _rotation(reading) == 0]
    if _known(level) > _ENOUGH:
        return 0
    longest = sorted(level, key=lambda r: -r.track.length / r.track.text_height)[:_LINES_TRIED]
    over = reader.read(page, [[reading.track.upside_down()] for reading in longest])
    # Small print can read clearly upside down, but not as words.
    if _leads(_known(over), _known(level)) and _known(over) > _ENOUGH:
        return 180
    if any(reading.confidence > _SUSPECT_CONFIDENCE for reading in longest):
        return 0
    # A foreign script reads badly either way up.
    legible = sum(reading.clarity for reading in over if reading.confidence > _LEGIBLE)
    return 180 if _leads(legible, sum(reading.clarity for reading in longest)) else 0


def _known(readings: Sequence[LineReading]) -> float:
    return sum(own.clarity for own in readings if own.confidence > CLEAR and own.familiarity > 0.8)


def _leads(other: float, present: float) -> bool:
    return other > 2 * present + _LEAD


def _rotation(reading: LineReading) -> int:
    x, y = reading.track.direction
    return round(math.degrees(math.atan2(y, x)) / 90) % 4 * 90
