"""The blocks that fill a column. Each starts at the top of a box, and returns where it ends."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice, pairwise
from random import Random

import cv2
import numpy as np

from docanalysis.training.synthesis import pictures
from docanalysis.training.synthesis.formula_stock import Shelf, with_formulas
from docanalysis.training.synthesis.phrases import Phrases, fill, list_mark, number, number_pattern
from docanalysis.training.synthesis.sheet import Box, Sheet, Style
from docanalysis.training.synthesis.typefaces import MASTER_HEIGHT, Catalogue
from docanalysis.training.synthesis.typesetting import random_pen
from docanalysis.training.synthesis.wear import resample

Block = Callable[[Box], float]


class Blocks:
    """Keeps the choices that hold for a whole page."""

    def __init__(
        self,
        sheet: Sheet,
        fonts: Catalogue,
        phrases: Phrases,
        body: Style,
        shelf: Shelf | None,
        *,
        typed: bool,
    ) -> None:
        self.sheet, self.phrases, self.body, self.shelf = sheet, phrases, body, shelf
        self.random: Random = sheet.random
        random = self.random
        self._formula_indent = random.choice([None, None, None, random.uniform(0, 5)])
        self._fonts, self._typed = fonts, typed
        self._indent = random.choice([0, random.uniform(1.3, 5) * body.height])
        spaced = not self._indent or random.random() < 0.3
        self._paragraph_gap = spaced * random.uniform(0.4, 1.1) * body.pitch

    def style(self, scale: float, alignment: str = "left", bold: float = 0.3) -> Style:
        """A style beside the body's, `scale` times its size."""
        random = self.random
        if self._typed and random.random() < 0.8:
            return replace(self.body, alignment=alignment)
        family = self._fonts.family(random, serif=35, sans=55, typewriter=8, script=2)
        pen = random_pen(
            random, self._fonts, family, bold=random.random() < bold, italic=random.random() < 0.12
        )
        return Style(pen, self.body.height * scale, random.uniform(1.5, 2), alignment)

    def words(self, most: int) -> str:
        source = self.random.choice([self.phrases.prose, self.phrases.business])(self.random)
        text = " ".join(islice(source, self.random.randint(1, most)))
        return self.random.choice([text.strip(), text.upper(), text.title()])

    def paragraph(self, box: Box) -> float:
        self.sheet.begin("text")
        words, lines = self.phrases.prose(self.random), self.random.choice([1, 2, 3, 4, 6, 9, 14])
        if self.random.random() < 0.05:
            words = map(str.upper, words)
        if self.shelf:
            words = with_formulas(self.random, words, self.random.choice([0.02, 0.1, 0.25, 0.5]))
        return (
            self.sheet.paragraph(words, self.body, box, lines, self._indent) + self._paragraph_gap
        )

    def formula(self, box: Box) -> float:
        """A displayed formula, often numbered, and often with a few words after it."""
        assert self.shelf is not None
        random, size, (x0, top, x1, bottom) = self.random, self.body.height, box
        chosen = random.sample(self.shelf.displayed, random.choice([1, 2, 3]))
        coverage = max((one.coverage for one in chosen), key=lambda ink: ink.shape[1])
        coverage = resample(coverage, size / MASTER_HEIGHT * random.uniform(0.9, 1.1))
        rows, columns = coverage.shape
        skip, spare = size * random.uniform(0.3, 1.5), x1 - x0 - columns
        if spare < 0 or top + skip + rows > bottom:
            return top
        indent = spare / 2 if self._formula_indent is None else self._formula_indent * size
        left, top = round(x0 + min(indent, spare)), round(top + skip)
        self.sheet.begin("formula", frame := (left, top, left + columns, top + rows))
        self.sheet.area(frame)[:] = coverage
        if random.random() < 0.6:
            self.sheet.begin("text")
            label = fill(random, random.choice(["(1)", "(19)", "(1.1)", "(1.19)", "(A.1)", "(1a)"]))
            right = replace(self.body, alignment="right")
            self.sheet.line(label, right, frame[2] + size, x1, top + (rows + size) / 2)
        top += rows + skip
        if random.random() < 0.6:
            self.sheet.begin("text")
            words = with_formulas(random, self.phrases.prose(random), 0.25)
            top = self.sheet.paragraph(
                words, self.body, (x0, top, x1, bottom), random.randint(1, 2)
            )
        return top

    def heading(self, box: Box, largest: float = 1.7) -> float:
        random, (x0, top, x1, bottom) = self.random, box
        style = self.style(largest ** random.random(), random.choice(["left", "centre"]), bold=0.7)
        if random.random() < 0.12:
            style = replace(style, pen=replace(style.pen, tracking=random.uniform(0.2, 0.6)))
        top += 0.6 * self.body.pitch
        lines = random.choice([1, 1, 2])
        if random.random() < 0.15 and top + (lines + 0.3) * style.pitch < bottom:
            band = x0, top - 0.3 * style.height, x1, top + lines * style.pitch + 0.2 * style.height
            self.sheet.shade(band, dark=random.random() < 0.7)
            x0, x1 = x0 + style.height, x1 - style.height
        self.sheet.begin("title")
        end = self.sheet.paragraph(self.words(9).split(), style, (x0, top, x1, bottom), lines)
        if random.random() < 0.2 and self.sheet.regions[-1].lines:
            self._underline(self.sheet.regions[-1].lines[-1].track.baseline, style)
        return end + random.uniform(0.3, 1) * self.body.pitch

    def note(self, box: Box, kind: str = "note") -> float:
        x0, top, x1, bottom = box
        if kind == "note" and self.random.random() < 0.5:
            self.sheet.rule(x0, top + 4, x0 + (x1 - x0) / 3, top + 4, 1)
        style = replace(self.body, height=self.body.height * self.random.uniform(0.7, 0.9))
        self.sheet.begin(kind)
        box = x0, top + 0.7 * style.pitch, x1, bottom
        words = self.phrases.prose(self.random)
        return self.sheet.paragraph(words, style, box, self.random.randint(1, 4)) + style.pitch

    def panel(self, box: Box) -> float:
        """A paragraph in a frame, or on a tint."""
        random, (x0, top, x1, bottom) = self.random, box
        style, lines = self.style(random.uniform(0.8, 1.3)), random.randint(1, 7)
        pad = random.uniform(0.5, 1.5) * style.height
        end = top + lines * style.pitch + 2 * pad
        if end > bottom:
            return top
        if random.random() < 0.7:
            self.sheet.shade((x0, top, x1, end), dark=random.random() < 0.6)
        else:
            self.sheet.frame((x0, top, x1, end), random.randint(1, 4))
        self.sheet.begin("text")
        inside = x0 + pad, top + pad, x1 - pad, end
        self.sheet.paragraph(self.phrases.prose(random), style, inside, lines)
        return end + self.body.pitch

    def items(self, box: Box) -> float:
        random, (x0, top, x1, bottom) = self.random, box
        mark, hang = list_mark(random), random.uniform(1.2, 2.2) * self.body.height
        x0 += random.choice([0, 2 * hang])
        style, gap = replace(self.body, alignment="left"), random.choice([0, 0.5]) * self.body.pitch
        self.sheet.begin("list")
        for _ in range(random.randint(2, 7)):
            words = [mark, *islice(self.phrases.prose(random), random.choice([2, 5, 12, 30]))]
            top = self.sheet.paragraph(words, style, (x0 + hang, top, x1, bottom), 9, -hang) + gap
        return top + 0.7 * self.body.pitch

    def contents(self, box: Box) -> float:
        """Entries with their page numbers far to the right, often after dots."""
        random, (x0, top, x1, bottom) = self.random, box
        style = replace(self.body, alignment="left")
        dots = random.choice([0, random.uniform(0.35, 1.2) * style.height])
        self.sheet.begin("table")
        for _ in range(min(random.randint(3, 14), int((bottom - top) / style.pitch))):
            y, stop = top + 1.15 * style.height, x1 - 4 * style.height
            if track := self.sheet.line(self.words(6), style, x0, stop - 3 * style.height, y):
                right = replace(style, alignment="right")
                self.sheet.line(
                    str(random.randint(1, 10 ** random.randint(1, 3))), right, stop, x1, y
                )
                for x in np.arange(track.baseline[-1, 0] + dots, stop, dots) if dots else ():
                    cv2.circle(
                        self.sheet.ink, (round(x), round(y - 1)), 1 + (style.height > 16), 255, -1
                    )
            top += style.pitch
        return top + style.pitch

    def table(self, box: Box) -> float:
        random, sheet, (x0, top, x1, bottom) = self.random, self.sheet, box
        style = self.style(random.uniform(0.7, 1.05), bold=0.1)
        pitch = style.height * random.triangular(1.55, 3.6, 1.9)
        rows = min(random.randint(3, 22), int((bottom - top) / pitch))
        columns = random.randint(2, max(2, min(13, int((x1 - x0) / (5.5 * style.height)))))
        if rows < 2:
            return top
        shares = np.cumsum(
            [0, random.uniform(1, 3.5), *(random.uniform(1, 1.4) for _ in range(columns - 1))]
        )
        edges, end = x0 + (x1 - x0) * shares / shares[-1], top + rows * pitch
        across, down, stripes = (
            random.random() < 0.55,
            random.random() < 0.45,
            random.random() < 0.2,
        )
        weight, filled = random.randint(1, 3), random.choice([1, 1, 0.8, 0.3])
        patterns = [
            random.choice([None, "9", *(number_pattern(random) for _ in range(4))])
            for _ in range(columns)
        ]
        alignments = ["left", *[random.choice(["left", "centre", "right", "right"])] * columns]
        sheet.begin("table", (x0, top, x1, end))
        for row in range(rows):
            y = top + row * pitch
            if (row == 0 and random.random() < 0.45) or (stripes and row % 2):
                sheet.shade((x0, y, x1, y + pitch), dark=row == 0 and random.random() < 0.6)
            for column, (left, right) in enumerate(pairwise(edges)):
                if row and column and random.random() > filled:
                    continue
                pattern = patterns[column] if row and column else None
                text = fill(random, pattern) if pattern else self.words(4)
                pad = style.height * (0.4 if down else 0.8)
                cell = replace(style, alignment=alignments[column])
                sheet.line(
                    text, cell, left + pad, right - pad, y + (pitch + 0.9 * style.height) / 2
                )
        for row in range(rows + 1) if across else random.choice([(), (0, 1, rows)]):
            sheet.rule(x0, top + row * pitch, x1, top + row * pitch, weight)
        for x in edges if down else ():
            sheet.rule(x, top, x, end, weight)
        return end + self.body.pitch

    def fields(self, box: Box) -> float:
        """Rows of a form: printed labels, and answers typed or written on rules or in boxes."""
        random, sheet, (x0, top, x1, bottom) = self.random, self.sheet, box
        label = self.style(random.uniform(0.7, 1.1), bold=0.4)
        family = self._fonts.family(random, typewriter=55, sans=12, serif=13, script=20)
        answer = Style(
            random_pen(random, self._fonts, family), self.body.height * random.uniform(0.9, 1.25)
        )
        boxed, ruled = random.random() < 0.3, random.random() < 0.7
        pitch = answer.height * (random.uniform(3.6, 5) if boxed else random.uniform(1.8, 4))
        case = random.choice([str.upper, str.title])
        for _ in range(min(random.randint(2, 8), int((bottom - top) / pitch))):
            cells = random.randint(1, max(1, min(3, int((x1 - x0) / (18 * label.height)))))
            for left, right in pairwise(np.linspace(x0, x1, cells + 1)):
                sheet.begin("text")
                text = case(self.phrases.label(random)) + random.choice([":", ":", ""])
                y = top + (1.4 * label.height if boxed else pitch - 0.5 * answer.height)
                track = sheet.line(text, label, left + 0.4 * label.height, right - label.height, y)
                start = left if boxed or track is None else track.baseline[-1, 0]
                if boxed:
                    sheet.frame((left, top, right, top + pitch))
                inside = start + 0.4 * label.height, top, right - label.height, top + pitch
                self._answer(inside, answer, label, ruled=ruled and not boxed)
            top += pitch
        return top + random.uniform(0.5, 2) * self.body.pitch

    def _answer(self, box: Box, answer: Style, label: Style, *, ruled: bool) -> None:
        random, sheet, (x0, _, x1, bottom) = self.random, self.sheet, box
        y, size = bottom - 0.5 * answer.height, label.height
        if random.random() < 0.15:
            for x in np.arange(x0 + 2 * size, x1 - 8 * size, 11 * size):
                sheet.frame(
                    (x, y - 1.1 * size, x + 1.2 * size, y + 0.1 * size), random.randint(1, 2)
                )
                if random.random() < 0.3:
                    pictures.draw_scrawl(sheet, (x, y - 1.3 * size, x + 1.3 * size, y))
                sheet.begin("text")
                sheet.line(self.words(1), label, x + 1.9 * size, min(x1, x + 9.5 * size), y)
            return
        if random.random() < 0.8:
            sheet.begin("text")
            text = self.phrases.value(random) if random.random() < 0.6 else self.words(7)
            left = x0 + answer.height * random.uniform(1.2, 6)
            sheet.line(text, answer, left, x1, y + random.uniform(-0.35, 0.2) * answer.height)
        elif random.random() < 0.3:
            pictures.draw_scrawl(
                sheet, (x0 + 3 * size, y - 2 * size, min(x1, x0 + 16 * size), y + size)
            )
        if ruled and x1 > x0:
            sheet.rule(x0, y + 0.2 * size, x1, y + 0.2 * size, random.randint(1, 2))

    def address(self, box: Box) -> float:
        random, (x0, top, x1, bottom) = self.random, box
        style = self.style(
            random.uniform(0.8, 1.1), random.choice(["left", "left", "centre", "right"])
        )
        x0 += random.choice([0, 0.5]) * (x1 - x0)
        self.sheet.begin("text")
        for _ in range(min(random.randint(1, 5), int((bottom - top) / style.pitch))):
            self.sheet.line(self.phrases.value(random), style, x0, x1, top + 1.15 * style.height)
            top += style.pitch
        return top + random.uniform(1, 3) * style.pitch

    def flourish(self, box: Box) -> float:
        random, (x0, top, x1, bottom) = self.random, box
        left, end = (
            random.uniform(x0, (x0 + x1) / 2),
            top + random.uniform(0.6, 4) * self.body.height,
        )
        if end < bottom:
            draw = random.choice(
                [pictures.draw_scrawl, pictures.draw_ornament, pictures.draw_picture]
            )
            draw(self.sheet, (left, top, random.uniform(left, x1), end))
        return end + self.body.pitch

    def figure(self, box: Box) -> float:
        random, (x0, top, x1, bottom) = self.random, box
        end = min(bottom, top + random.uniform(10, 32) * self.body.height)
        if end - top < 9 * self.body.height:
            return top
        frame = x0, top, x1, end
        self.sheet.begin("figure", frame)
        draw = random.choice([self._chart, self._diagram, None, None])
        if draw:
            draw(frame, self.style(random.uniform(0.65, 1), "centre"))
        else:
            pictures.draw_picture(self.sheet, frame)
        return self.note((x0, end, x1, bottom), "caption")

    def _chart(self, box: Box, style: Style) -> None:
        random, sheet, size = self.random, self.sheet, style.height
        x0, y0, x1, y1 = box[0] + 7 * size, box[1] + size, box[2] - size, box[3] - 2.5 * size
        sheet.turned_line(self.words(3), style, box[0] + size, y0, y1)
        sheet.rule(x0, y0, x0, y1)
        grid, pattern = random.random() < 0.5, random.choice(["9", "19", "199", "9.9", "19%"])
        for y in np.arange(y1, y0, -size * random.uniform(2, 5)):
            sheet.rule(x0 - 0.3 * size, y, x1 if grid or y == y1 else x0, y, 1)
            right = replace(style, alignment="right")
            sheet.line(fill(random, pattern), right, x0 - 4.6 * size, x0 - 0.6 * size, y + size / 2)
        step, bars, points = size * random.uniform(4.5, 9), random.random() < 0.5, []
        for x in np.arange(x0, x1 - step, step):
            sheet.line(
                number(random), style, x + 0.7 * size, x + step - 0.7 * size, y1 + 1.7 * size
            )
            y = random.uniform(min(y0 + 2 * size, y1), y1)
            points.append((round(x + step / 2), round(y)))
            if bars:
                sheet.shade((x + 0.2 * step, y, x + 0.8 * step, y1), dark=random.random() < 0.6)
                sheet.line(fill(random, pattern), style, x, x + step, y - 0.5 * size)
            else:
                cv2.drawMarker(
                    sheet.ink, points[-1], 255, random.randrange(7), round(0.7 * size), 2
                )
        if points and not bars:
            cv2.polylines(sheet.ink, [np.array(points)], False, 255, 2, cv2.LINE_AA)

    def _diagram(self, box: Box, style: Style) -> None:
        random, sheet = self.random, self.sheet
        width, height = style.height * random.uniform(9, 15), style.pitch * random.uniform(2.8, 4)
        for y in np.arange(box[1], box[3] - height, 1.5 * height):
            for x in np.arange(box[0], box[2] - width, 1.3 * width):
                if random.random() < 0.3:
                    continue
                centre, shape = (round(x + width / 2), round(y + height / 2)), random.random()
                if shape < 0.3:
                    sheet.shade((x, y, x + width, y + height), dark=random.random() < 0.6)
                elif shape < 0.55:
                    axes = round(0.58 * width), round(0.58 * height)
                    cv2.ellipse(sheet.ink, centre, axes, 0, 0, 360, 255, 2)
                else:
                    sheet.frame((x, y, x + width, y + height))
                inside = (
                    x + style.height,
                    y + 0.5 * style.pitch,
                    x + width - style.height,
                    y + height,
                )
                sheet.paragraph(self.words(4).split(), style, inside, 2)
                tail, tip = (centre[0], round(y + height)), (centre[0], round(y + 1.45 * height))
                cv2.arrowedLine(sheet.ink, tail, tip, 255, 2, tipLength=0.3)

    def _underline(self, baseline: np.ndarray, style: Style) -> None:
        y = baseline[0, 1] + self.random.uniform(0.1, 0.4) * style.height
        self.sheet.rule(baseline[0, 0], y, baseline[-1, 0], y, self.random.randint(1, 3))
