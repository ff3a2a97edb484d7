"""Leader dots, which run from an entry to its number. A line's end takes in one or two of them,
and page 53 would be read as `.53`."""

import re
from dataclasses import replace

import cv2
import numpy as np

from docanalysis.arrays import Grey
from docanalysis.text.reader import LineReading
from docanalysis.text.strips import ABOVE_BASELINE, BELOW_BASELINE, STRIP_ROWS, Track, cut_strip

#: Text heights beside a line in which a leader shows so many dots.
_REACH, _FEWEST_DOTS = 4, 3
#: Strip pixels: the largest dot, the row of the baseline, and how far a dot's middle is from that.
_DOT, _BASELINE, _NEAR = 7, STRIP_ROWS * ABOVE_BASELINE / (ABOVE_BASELINE + BELOW_BASELINE), 5
#: Grey levels.
_LEAST_CONTRAST = 40
_FIRST_DOTS, _LAST_DOTS = re.compile(r"^[., ]+"), re.compile(r"[., ]+$")


def without_leader_ends(page: Grey, line: LineReading) -> LineReading:
    for end, dots in ((0, _FIRST_DOTS), (-1, _LAST_DOTS)):
        if dots.sub("", line.text) not in (line.text, "") and _goes_on(page, line, end):
            words = list(line.words)
            while not (rest := dots.sub("", words[end].text)):
                del words[end]
            words[end] = replace(words[end], text=rest)
            line = replace(line, words=words)
    return line


def _goes_on(page: Grey, line: LineReading, end: int) -> bool:
    """Whether evenly set dots, and nothing else, stand beyond the start (0) or the end (-1)."""
    track, outward = line.track, 1 if end else -1
    along = line.span[end] + outward * track.text_height * np.array([0.5, _REACH])
    beside = track.beside(np.sort(along), np.zeros(2))
    strip = cut_strip(page, Track(beside, track.text_height, track.light_on_dark))
    if np.ptp(strip) < _LEAST_CONTRAST:
        return False
    _, ink = cv2.threshold(strip, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    ink[:6] = ink[-4:] = 0  # The lines above and below reach in.
    _, _, stats, middles = cv2.connectedComponentsWithStats(ink)
    x, y = middles[1:].T
    if len(x) < _FEWEST_DOTS or stats[1:, 2:4].max() > _DOT or abs(y - _BASELINE).max() > _NEAR:
        return False
    # From the line outward. A wider gap at first means that the line's own dot is a decimal point.
    steps = np.diff([0, *np.sort(x if end else ink.shape[1] - x)])
    return bool(steps.max() < 1.5 * np.median(steps[1:]))
