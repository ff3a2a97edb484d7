"""Candidates for displayed formulas: the text map's patches, fitted to the ink under them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.bayes.hierarchy import Instances
from docanalysis.detection.bands import probability, rotation
from docanalysis.detection.text_map import DISPLAY, TextMap
from docanalysis.graph.geometry import bounds, corners
from docanalysis.text.ctc import FORMULA
from docanalysis.text.reader import LineReading
from docanalysis.text.strips import STRIP_ROWS
from docanalysis.text.words import peel

#: Below even odds, so that doubtful patches reach the Bayes network.
_LEAST_LOGIT = -0.8
# In text heights: the widest gap that is bridged between patches, the widest between a formula
# and a symbol that its patch missed, and how far beyond the patch ink is looked at.
_BRIDGED, _SYMBOL_GAP, _SURROUNDINGS = 3, 0.8, (5, 1.5)
#: Text heights: the least white before an equation number, and the margin in a formula's box.
_NUMBER_GAP, _MARGIN = 1, 0.2
EQUATION_NUMBER = re.compile(r"[(\[](?:[A-Z]{1,4}[-–.]?)?\d+(?:[-–.]\d+)*\.?[a-z]?['’*]?[)\]]")
_SIGNS = {*"=+<>≤≥≈×→", FORMULA}


@dataclass(frozen=True)
class Display:
    #: x0, y0, x1, y1 in the level frame, which `to_page` leads out of.
    box: Array
    to_page: Array
    text_height: float
    #: Level, and without the ink of its neighbours.
    image: Grey
    #: The map's mean and highest probability there.
    strength: float
    peak: float

    def outline(self) -> Array:
        return corners(self.box) @ self.to_page

    def word_places(self, reading: LineReading) -> Array:
        """(words, 2): the middle of each word of a line, in the level frame."""
        columns = np.array([(word.left + word.right) / 2 for word in reading.words])
        return reading.track.locate(columns, np.full(len(columns), STRIP_ROWS / 2)) @ self.to_page.T

    def holds(self, reading: LineReading) -> Array:
        """For each word of a line, whether it is a part of this."""
        return _within(self.word_places(reading), self.box)


def _within(points: Array, box: Array) -> Array:
    inside = (points > box[:2]) & (points < box[2:])
    return inside[:, 0] & inside[:, 1]


def find_displays(
    page: Grey, text_map: TextMap, readings: Sequence[LineReading], skew: float, text_height: float
) -> list[Display]:
    logits = text_map.channels[DISPLAY]
    if not (marked := logits > _LEAST_LOGIT).any():
        return []
    bridge = np.ones((1, math.ceil(_BRIDGED * text_height * text_map.scale / 2) | 1), np.uint8)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(
        cv2.morphologyEx(marked.view(np.uint8), cv2.MORPH_CLOSE, bridge), connectivity=4
    )
    to_page, displays = rotation(skew), []
    numbers = _number_boxes(readings, to_page)
    for label in range(1, count):
        left, top, width, height, _ = stats[label]
        window = np.s_[top : top + height, left : left + width]
        rows, columns = np.nonzero((labels[window] == label) & marked[window])
        if len(rows) * (2 / text_map.scale) ** 2 < text_height**2:
            continue
        points = text_map.page_points(columns + left, rows + top) @ to_page.T
        chances = probability(logits[window][rows, columns])
        if fitted := _fitted(page, to_page, np.array(bounds(points)), numbers, text_height):
            box, image = fitted
            strength, peak = float(chances.mean()), float(chances.max())
            displays.append(Display(box, to_page, text_height, image, strength, peak))
    return _distinct(displays)


def _number_boxes(readings: Sequence[LineReading], to_page: Array) -> list[Array]:
    """In the level frame, of the words that may be equation numbers."""
    return [
        np.array(bounds(line.track.locate(*corners((word.left, 6, word.right, 28)).T) @ to_page.T))
        for line in readings
        for word in line.words[:1] + line.words[1:][-1:]
        if EQUATION_NUMBER.fullmatch(word.text)
    ]


def _fitted(
    page: Grey, to_page: Array, patch: Array, numbers: Sequence[Array], height: float
) -> tuple[Array, Grey] | None:
    """The box and the picture of the marks whose middles lie in the patch, or just beside it."""
    reach = height * np.array(_SURROUNDINGS)
    origin = np.round(patch[:2] - reach)
    size = (patch[2:] + reach - origin).astype(int).tolist()
    move = np.vstack([to_page, origin @ to_page]).T
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    image = cv2.warpAffine(page, move, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    _, ink = cv2.threshold(image, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    ink = 1 - ink if ink.mean() > 0.5 else ink
    _, labels, stats, middles = cv2.connectedComponentsWithStats(ink)
    starts, ends = stats[:, :2], stats[:, :2] + stats[:, 2:4]
    low, high = patch[:2] - origin - 0.15 * height, patch[2:] - origin + 0.15 * height
    level = (middles[:, 1] > low[1]) & (middles[:, 1] < high[1])
    level &= (starts > 0).all(1) & (ends < size).all(1)  # Neither the paper nor a frame.
    for number in numbers:
        x0, y0, x1, y1 = box = number - np.tile(origin, 2)
        others = (
            level & ~(digits := _within(middles, box)) & (ends[:, 1] > y0) & (starts[:, 1] < y1)
        )
        gap = _NUMBER_GAP * height
        if (ends[others, 0] < x0 - gap).all() or (starts[others, 0] > x1 + gap).all():
            level &= ~digits
    own = level & (middles[:, 0] > low[0]) & (middles[:, 0] < high[0])
    if not own.any():
        return None
    while True:
        gaps = np.maximum(starts[:, 0] - ends[own, 0].max(), starts[own, 0].min() - ends[:, 0])
        if (grown := level & (gaps < _SYMBOL_GAP * height)).sum() == own.sum():
            break
        own = grown
    box = np.concatenate([starts[own].min(0), ends[own].max(0)])
    own[0] = True
    strangers = cv2.dilate((~own).view(np.uint8)[labels], np.ones((3, 3), np.uint8))
    image[strangers > 0] = np.median(image[::4, ::4])
    outward = height * np.array([-1, -1, 1, 1])
    x0, y0, x1, y1 = (box + 2 * _MARGIN * outward).clip(0).astype(int)
    return box + _MARGIN * outward + np.tile(origin, 2), image[y0:y1, x0:x1]


def _distinct(displays: list[Display]) -> list[Display]:
    """Two patches may have been fitted to the same ink. The larger stays."""
    kept: list[Display] = []
    for display in sorted(displays, key=lambda one: -np.prod(one.box[2:] - one.box[:2])):
        middle = display.box.reshape(2, 2).mean(0, keepdims=True)
        if not any(_within(middle, other.box) for other in kept):
            kept.append(display)
    return kept


def display_evidence(
    displays: Sequence[Display], readings: Sequence[LineReading]
) -> dict[str, Instances]:
    rows = [_attributes(display, readings) for display in displays]
    values = {name: np.array([row[name] for row in rows], float) for name in rows[0]}
    return {"display": Instances(len(rows), values)}


def _attributes(display: Display, readings: Sequence[LineReading]) -> dict[str, float]:
    width, height = (display.box[2:] - display.box[:2]) / display.text_height
    words_beside, words_within, signs, overhang = 0, 0, 0, 0.0
    for reading in readings:
        if reading.words and (held := display.holds(reading)).any():
            overhang += sum(
                (word.right - word.left) * reading.track.strip_pixel / display.text_height
                for word in compress(reading.words, ~held)
                if not EQUATION_NUMBER.fullmatch(word.text)
            )
            for word, inside in zip(reading.words, held, strict=True):
                _, letters, _ = peel(word.text)
                prose = len(letters) > 2 and letters.isalpha() and word.confidence > 0.8
                words_within += prose and inside
                words_beside += prose and not inside
                signs += inside and not _SIGNS.isdisjoint(word.text)
    return {
        "strength": display.strength,
        "peak": display.peak,
        "width": width,
        "height": height,
        "overhang": overhang,
        "words_beside": words_beside,
        "words_within": words_within / width,
        "signs": signs,
    }
