"""Candidates for displayed formulas: the two maps' patches, fitted to the ink under them."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TypeAlias

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.bayes.hierarchy import Instances
from docanalysis.detection.bands import probability, rotation
from docanalysis.detection.frames import Frame
from docanalysis.detection.layout_map import KINDS, opinions
from docanalysis.detection.marks import Marks
from docanalysis.detection.text_map import DISPLAY, TextMap
from docanalysis.graph.geometry import bounds, within
from docanalysis.text.ctc import FORMULA
from docanalysis.text.reader import LineReading
from docanalysis.text.strips import Track
from docanalysis.text.words import peel

#: Above even odds, so that formulas one under another stay apart. Patches grow to their ink later.
_LEAST_LOGIT = 0.8
# In text heights: the widest gap that is bridged between patches, the least white that sets a
# mark apart from a formula, and the margin in its box.
_BRIDGED, _APART, _MARGIN = 3, 1.1, 0.25
#: Text heights. A number further away is left to be found as a line of text.
_NUMBER_REACH = 8
_EQUATION_NUMBER = re.compile(r"[(\[](?:[A-Z]{1,4}[-–.]?)?\d+(?:[-–.]\d+)*\.?[a-z]?['’*]?[)\]]")
_SIGNS = {*"=+<>≤≥≈×→", FORMULA}
_ACROSS, _DOWN = 0, 1
_FORMULA, _TABLE = KINDS.index("formula"), KINDS.index("table")
#: The layout map takes a sheet of formulas for a table, so that speaks little against one.
_TABLE_SHARE = 0.5
#: The layout map's share in the mean of the two maps' logits.
_LAYOUT_SHARE = 0.45
#: `LineReader.read`.
Read: TypeAlias = Callable[[Grey, Sequence[Sequence[Track]]], list[LineReading]]


@dataclass(frozen=True)
class Display(Frame):
    #: Its box with the equation `numbers` that stand close by.
    claim: Array
    numbers: list[LineReading]
    #: Level, and without the ink of its neighbours.
    image: Grey
    #: The mean probability there: the text map's, and the layout map's.
    strength: float
    opinion: float
    #: The share of its width that the patch spans.
    coverage: float
    #: Text heights of white round it and its numbers.
    clearance: float

    def holds(self, reading: LineReading) -> Array:
        """For each word of a line, whether it is a part of this."""
        return within(reading.word_middles() @ self.to_page.T, self.claim)


def is_equation_number(text: str) -> bool:
    return bool(_EQUATION_NUMBER.fullmatch(text.replace(" ", "")))


def find_displays(
    page: Grey, text_map: TextMap, layout: TextMap, read: Read, skew: float, height: float
) -> list[Display]:
    """`height` is the page's usual text height."""
    to_page, displays = rotation(skew), []
    margin = _MARGIN * height * np.array([-1, -1, 1, 1])
    for points, chances in _patches(text_map, layout, height):
        patch = np.array(bounds(points @ to_page.T))
        marks = Marks(page, to_page, patch, height)
        row = marks.whole & within(marks.middles, patch + margin * (1e9, 1, 1e9, 1))
        under = row & within(marks.middles, patch + margin)
        if not under.any():
            continue
        runs = marks.runs(row, _ACROSS, _APART * height)
        near = patch + _NUMBER_REACH * height * np.array([-1, -1, 1, 1])
        runs = [run for run in runs if within(marks.middles[run], near).any()]
        touched = [index for index, run in enumerate(runs) if (run & under).any()]
        first, last = touched[0], touched[-1]
        own, numbered, numbers = np.any(runs[first : last + 1], 0), np.zeros_like(row), []
        for index in {first - 1, first, last, last + 1} & set(range(len(runs))):
            tracks = _number_tracks(marks, runs[index], to_page, height)
            if tracks and (own & ~runs[index]).any():
                lines = read(page, tracks)
                if all(is_equation_number(line.text) for line in lines):
                    own, numbered = own & ~runs[index], numbered | runs[index]
                    numbers += lines
        box, claim = marks.box(own) + margin, marks.box(own | numbered) + margin
        image = marks.picture(own, 2 * _MARGIN * height)
        strength, opinion = (
            float(chances.mean()),
            float(opinions(layout, points)[:, _FORMULA].mean()),
        )
        coverage = min(1, (patch[2] - patch[0]) / (box[2] - box[0]))
        clearance = marks.clearance(own | numbered, 1.5 * height) / height
        displays.append(
            Display(
                box, to_page, height, claim, numbers, image, strength, opinion, coverage, clearance
            )
        )
    return _distinct(displays)


def _patches(text_map: TextMap, layout: TextMap, height: float) -> Iterator[tuple[Array, Array]]:
    """The page points of each one's cells, and the text map's probabilities there."""
    logits = text_map.channels[DISPLAY]
    chances = layout.channels[_FORMULA] + _TABLE_SHARE * layout.channels[_TABLE]
    chances = chances.clip(1e-3, 1 - 1e-3)
    if chances.max() < 0.05:
        return
    second = layout.on_cells_of(text_map, np.log(chances / (1 - chances)))
    marked = cv2.addWeighted(logits, 1 - _LAYOUT_SHARE, second, _LAYOUT_SHARE, 0) > _LEAST_LOGIT
    cells_high = height * text_map.scale / 2
    bridge = np.ones((1, math.ceil(_BRIDGED * cells_high) | 1), np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(
        cv2.morphologyEx(marked.view(np.uint8), cv2.MORPH_CLOSE, bridge), connectivity=4
    )
    for label, (left, top, across, down, _) in enumerate(stats[1:], 1):
        window = np.s_[top : top + down, left : left + across]
        rows, columns = np.nonzero((labels[window] == label) & marked[window])
        if len(rows) > cells_high**2:
            chances = probability(logits[window][rows, columns])
            yield text_map.page_points(columns + left, rows + top), chances


def _number_tracks(marks: Marks, run: Array, to_page: Array, height: float) -> list[list[Track]]:
    """Its lines, if each has the size of an equation number."""
    tracks = []
    for line in marks.runs(run, _DOWN, 1):
        x0, y0, x1, y1 = marks.box(line)
        if not (0.8 * height < y1 - y0 < 2.2 * height and x1 - x0 < 6 * height):
            return []
        # Brackets reach a quarter of their height below the baseline.
        baseline = np.array([[x0, y1], [x1, y1]]) - (0, 0.24 * (y1 - y0))
        tracks.append([Track(baseline @ to_page, 0.72 * (y1 - y0), marks.light_on_dark)])
    return tracks


def _distinct(displays: list[Display]) -> list[Display]:
    """Two patches may have been fitted to the same ink. The larger stays."""
    kept: list[Display] = []
    for display in sorted(displays, key=lambda one: -np.prod(one.box[2:] - one.box[:2])):
        middle = display.box.reshape(2, 2).mean(0, keepdims=True)
        if not any(within(middle, other.box) for other in kept):
            kept.append(display)
    return kept


def display_evidence(displays: Sequence[Display], readings: Sequence[LineReading]) -> Instances:
    rows = [_attributes(display, readings) for display in displays]
    values = {name: np.array([row[name] for row in rows], float) for name in rows[0]}
    return Instances(len(rows), values)


def _attributes(display: Display, readings: Sequence[LineReading]) -> dict[str, float]:
    width, height = (display.box[2:] - display.box[:2]) / display.text_height
    words_beside, words_within, signs, overhang = 0, 0, 0, 0.0
    for reading in readings:
        if reading.words and (held := display.holds(reading)).any():
            overhang += sum(
                (word.right - word.left) * reading.track.strip_pixel / display.text_height
                for word in compress(reading.words, ~held)
                if not is_equation_number(word.text)
            )
            for word, inside in zip(reading.words, held, strict=True):
                _, letters, _ = peel(word.text)
                spelt = bool(word.choices) or (len(letters) > 2 and letters.isalpha())
                prose = spelt and word.confidence > 0.8
                words_within += prose and inside
                words_beside += prose and not inside
                signs += inside and not _SIGNS.isdisjoint(word.text)
    return {
        "strength": display.strength,
        "opinion": display.opinion,
        "coverage": display.coverage,
        "width": width,
        "height": height,
        "clearance": display.clearance,
        "numbered": bool(display.numbers),
        "overhang": overhang,
        "words_beside": words_beside,
        "words_within": words_within / width,
        "signs": signs,
    }
