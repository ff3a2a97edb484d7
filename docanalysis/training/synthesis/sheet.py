"""A page being made up: its ink, and the truth about what was put on it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from random import Random

import cv2
import numpy as np

from docanalysis.arrays import Array
from docanalysis.text.strips import Track
from docanalysis.training.synthesis.typefaces import MASTER_HEIGHT
from docanalysis.training.synthesis.typesetting import (
    BASELINE,
    ROWS,
    Pen,
    SetWord,
    draw_words,
    gap_between,
    set_word,
    space_width,
    text_of,
)
from docanalysis.training.synthesis.wear import noise, screen

Box = tuple[float, float, float, float]


@dataclass
class SetLine:
    text: str
    track: Track


@dataclass
class SetRegion:
    kind: str
    lines: list[SetLine] = field(default_factory=list)
    #: For a region that is more than its lines.
    frame: Box | None = None


@dataclass(frozen=True)
class Style:
    pen: Pen
    #: The text height, in pixels.
    height: float
    #: From baseline to baseline, in text heights.
    leading: float = 1.8
    #: left, centre, right or justified.
    alignment: str = "left"

    @property
    def pitch(self) -> float:
        return self.height * self.leading

    @property
    def master_pixel(self) -> float:
        """How wide a pixel of a set word comes out."""
        return self.height / MASTER_HEIGHT * self.pen.stretch


class Sheet:
    def __init__(self, random: Random, width: int, height: int, *, bilevel: bool) -> None:
        self.random, self.bilevel = random, bilevel
        #: uint8, 255 is full ink.
        self.ink = np.zeros((height, width), np.uint8)
        self.regions: list[SetRegion] = []

    def begin(self, kind: str, frame: Box | None = None) -> None:
        self.regions.append(SetRegion(kind, frame=frame))

    def area(self, box: Box) -> Array:
        x0, y0, x1, y1 = (max(0, round(edge)) for edge in box)
        return self.ink[y0:y1, x0:x1]

    def rule(self, x0: float, y0: float, x1: float, y1: float, weight: int = 2) -> None:
        cv2.line(self.ink, (round(x0), round(y0)), (round(x1), round(y1)), 255, weight)

    def frame(self, box: Box, weight: int = 2) -> None:
        x0, y0, x1, y1 = map(round, box)
        cv2.rectangle(self.ink, (x0, y0), (x1, y1), 255, weight)

    def shade(self, box: Box, *, dark: bool) -> None:
        """Text set on a dark ground comes out light."""
        area, random = self.area(box), self.random
        if dark and not self.bilevel and area.size and random.random() < 0.3:
            area[:] = np.clip(205 + 22 * noise(random, area.shape, random.uniform(3, 60)), 140, 255)
        elif dark:
            area[:] = 255 if self.bilevel else random.randint(150, 255)
        elif self.bilevel and area.size:
            area[:] = 255 * screen(
                random, area.shape, random.uniform(0.02, 0.3), random.uniform(3, 5)
            )
        else:
            area[:] = random.randint(10, 100)

    def line(self, text: str, style: Style, x0: float, x1: float, baseline: float) -> Track | None:
        """Sets as many of the words as fit between `x0` and `x1`."""
        rows = self._break_lines(iter(text.split()), style, x1 - x0, 0, hyphenate=False)
        return self._place(next(rows, []), style, x0, x1, baseline, last=True)

    def paragraph(
        self, words: Iterable[str], style: Style, box: Box, most_lines: int, indent: float = 0
    ) -> float:
        """Sets lines from the top of `box`, while they fit. Returns the top of the next line."""
        x0, top, x1, bottom = box
        count = max(0, min(most_lines, int((bottom - top) / style.pitch)))
        hyphenate = style.alignment == "justified"
        broken = self._break_lines(iter(words), style, x1 - x0, indent, hyphenate=hyphenate)
        rows = list(islice(broken, count + 1)) if count else []
        for number, row in enumerate(rows[:count], 1):
            last = number in (most_lines, len(rows))
            if last and number < len(rows):
                row = row[: self.random.randint(1, len(row))]
            left = x0 + (indent if number == 1 else 0)
            self._place(row, style, left, x1, top + 1.15 * style.height, last=last)
            top += style.pitch
        return top

    def turned_line(self, text: str, style: Style, x: float, y0: float, y1: float) -> None:
        """Sets a line that runs up or down the page, about `x`."""
        side = Sheet(self.random, round(y1 - y0) + 2, round(2.4 * style.height), bilevel=False)
        side.begin("text")
        track = side.line(text, style, 0, y1 - y0, 1.7 * style.height)
        rows, columns = side.ink.shape
        area = self.area((x - rows / 2, y0, x + rows, y1 + 3))[:columns, :rows]
        if track is None or area.shape != (columns, rows) or min(x - rows / 2, y0) < 0:
            return
        upward = self.random.random() < 0.6
        area |= np.rot90(side.ink, 1 if upward else -1)
        along, down = track.baseline.T
        points = np.stack([down, columns - along] if upward else [rows - down, along], 1)
        turned = Track(points + np.array([round(x - rows / 2), round(y0)]), style.height)
        self.regions[-1].lines.append(SetLine(side.regions[0].lines[0].text, turned))

    def _break_lines(
        self, words: Iterator[str], style: Style, width: float, indent: float, *, hyphenate: bool
    ) -> Iterator[list[SetWord]]:
        row: list[SetWord] = []
        space, room = space_width(style.pen), (width - indent) / style.master_pixel
        for text in islice(words, 1000):
            word = set_word(self.random, style.pen, text)
            if row and word.text and word.width > room:
                cut = int(len(word.text) * room / word.width) - 1
                if hyphenate and 2 <= cut < len(word.text) - 2 and word.text.isalpha():
                    row.append(set_word(self.random, style.pen, word.text[:cut] + "-"))
                    word = set_word(self.random, style.pen, word.text[cut:])
                yield [part for part in row if part.text]
                row, room = [], width / style.master_pixel
            if word.text and word.width <= room:
                row.append(word)
                room -= word.width + gap_between(style.pen, word, word, space)
        if row:
            yield row

    def _place(
        self, row: list[SetWord], style: Style, x0: float, x1: float, baseline: float, *, last: bool
    ) -> Track | None:
        if not row:
            return None
        space = space_width(style.pen)
        if justify := style.alignment == "justified" and not last and len(row) > 1:
            spare = (x1 - x0) / style.master_pixel - sum(word.width for word in row)
            spaces = max(text_of(row).count(" "), 1)
            widest = 1.5 * space if style.pen.script_face else 2.4 * MASTER_HEIGHT
            space = min(max(spare / spaces, 0.6 * space), widest)
        coverage = draw_words(self.random, style.pen, row, space, style.height)
        width = x1 - x0
        if coverage.shape[1] > width or (justify and coverage.shape[1] > 0.93 * width):
            coverage = cv2.resize(coverage, (max(1, int(width)), len(coverage)))
        rows, columns = coverage.shape
        left = round(x0 + (width - columns) * {"centre": 0.5, "right": 1}.get(style.alignment, 0))
        top = round(baseline - rows * BASELINE / ROWS)
        area = self.area((left, top, left + columns, top + rows))
        if area.shape != coverage.shape:
            return None
        light = cv2.mean(area[rows // 3 : 2 * rows // 3])[0] > 135
        area[:] = cv2.subtract(area, coverage) if light else cv2.add(area, coverage)
        baseline = top + rows * BASELINE / ROWS
        track = Track(np.array([[left, baseline], [left + columns, baseline]]), style.height, light)
        self.regions[-1].lines.append(SetLine(text_of(row), track))
        return track
