"""The blocks that fill a column. Each starts at the top of a box, and returns where it ends."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice, pairwise
from random import Random

import cv2
import numpy as np

from docanalysis.graph.spacing import is_wide
from docanalysis.training.synthesis import pictures
from docanalysis.training.synthesis.formula_stock import Shelf, with_formulas
from docanalysis.training.synthesis.phrases import Phrases, fill, list_mark
from docanalysis.training.synthesis.sheet import Box, Sheet, Style
from docanalysis.training.synthesis.typefaces import MASTER_HEIGHT, Catalogue
from docanalysis.training.synthesis.typesetting import SUPERSCRIPT, TABBED, random_pen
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
        self.fonts, self._typed = fonts, typed
        self._formula_skip = random.uniform(0.3, 1.6)
        self._numbers = random.choice(["right"] * 5 + ["left"])
        self._indent = random.choice([0, random.uniform(1.3, 5) * body.height])
        spaced = not self._indent or random.random() < 0.3
        self._paragraph_gap = spaced * random.uniform(0.4, 1.1) * body.pitch

    def style(self, scale: float, alignment: str = "left", bold: float = 0.3) -> Style:
        """A style beside the body's, `scale` times its size."""
        random = self.random
        if self._typed and random.random() < 0.8:
            return replace(self.body, alignment=alignment)
        family = self.fonts.family(random, serif=35, sans=55, typewriter=8, script=2)
        pen = random_pen(
            random, self.fonts, family, bold=random.random() < bold, italic=random.random() < 0.12
        )
        return Style(pen, self.body.height * scale, random.uniform(1.5, 2), alignment)

    def words(self, most: int) -> str:
        source = self.random.choice([self.phrases.prose, self.phrases.business])(self.random)
        text = " ".join(islice(source, self.random.randint(1, most)))
        return self.random.choice([text.strip(), text.upper(), text.title()])

    def sentence(self, length: int, *, stop: bool) -> list[str]:
        words = [
            word for word in islice(self.phrases.prose(self.random), length) if word.isprintable()
        ]
        words = words or ["Notes"]
        words[0] = words[0].capitalize()
        last = words[-1].rstrip(".,;:，。、；：") or words[-1]
        return [*words[:-1], last + ("。" if is_wide(last[-1]) else ".") * stop]

    def paragraph(self, box: Box) -> float:
        random = self.random
        self.sheet.begin("text")
        length = random.choice([4, 9, 15, 25, 40, 60, 90, 150])
        words = self.sentence(random.randint(length // 2, length), stop=random.random() < 0.9)
        if random.random() < 0.04:
            words = [word.upper() for word in words]
        if self.shelf:
            words = list(
                with_formulas(random, iter(words), random.choice([0.02, 0.1, 0.25, 0.5, 0.9]))
            )
        return self.sheet.paragraph(words, self.body, box, 18, self._indent) + self._paragraph_gap

    def formula(self, box: Box) -> float:
        """A displayed formula, often numbered, and often with a few words after it."""
        assert self.shelf is not None
        random, size, (x0, top, x1, bottom) = self.random, self.body.height, box
        chosen = random.sample(self.shelf.displayed, random.choice([1, 1, 2, 3]))
        coverage = max((one.coverage for one in chosen), key=lambda ink: ink.shape[1])
        if random.random() < 0.15:  # Two statements side by side.
            pair = coverage, random.choice(self.shelf.displayed).coverage
            rows, gap = max(map(len, pair)), round(MASTER_HEIGHT * random.uniform(1, 4))
            coverage = np.hstack(
                [
                    np.pad(ink, (((rows - len(ink)) // 2, (rows - len(ink) + 1) // 2), (0, gap)))
                    for ink in pair
                ]
            )[:, :-gap]
        coverage = resample(coverage, size / MASTER_HEIGHT * random.uniform(0.9, 1.1))
        rows, columns = coverage.shape
        skip, spare = size * self._formula_skip * random.uniform(0.7, 1.3), x1 - x0 - columns
        if spare < 0 or top + skip + rows > bottom:
            return top
        indent = spare / 2 if self._formula_indent is None else self._formula_indent * size
        left, top = round(x0 + min(indent, spare)), round(top + skip)
        self.sheet.begin("formula", frame := (left, top, left + columns, top + rows))
        self.sheet.area(frame)[:] = coverage
        if random.random() < 0.6:
            self.sheet.begin("text")
            label = fill(random, random.choice(["(1)", "(19)", "(1.1)", "(1.19)", "(A.1)", "(1a)"]))
            start, end = (x0, left - size) if self._numbers == "left" else (frame[2] + size, x1)
            style = replace(self.body, alignment=self._numbers)
            self.sheet.line(label, style, start, end, top + (rows + size) / 2)
        top += rows + skip
        if random.random() < 0.75:
            self.sheet.begin("text")
            words = islice(self.phrases.prose(random), random.choice([1, 2, 4, 8, 14, 25]))
            words = with_formulas(random, words, random.choice([0, 0.25, 0.7]))  # type: ignore[assignment]
            top = self.sheet.paragraph(words, self.body, (x0, top, x1, bottom), 4)
        return top

    def heading(self, box: Box, largest: float = 1.7) -> float:
        random, (x0, top, x1, bottom) = self.random, box
        style = self.style(
            largest ** random.random(), random.choice(["left", "left", "centre"]), bold=0.8
        )
        if random.random() < 0.08:
            style = replace(style, pen=replace(style.pen, tracking=random.uniform(0.2, 0.6)))
        top += random.uniform(0.4, 1.5) * self.body.pitch
        lines = random.choice([1, 2, 2, 3])
        if top + style.pitch + 2 * self.body.pitch > bottom:
            return box[1]
        if random.random() < 0.08 and top + (lines + 0.3) * style.pitch < bottom:
            band = x0, top - 0.3 * style.height, x1, top + lines * style.pitch + 0.2 * style.height
            self.sheet.shade(band, dark=random.random() < 0.7)
            x0, x1, least = x0 + style.height, x1 - style.height, band[3]
        else:
            least = top
        self.sheet.begin("title")
        text = " ".join(self.sentence(random.choice([1, 2, 3, 4, 5, 7, 11]), stop=False))
        words = random.choice([text, text, text.title(), text.upper()]).split()
        if random.random() < 0.35:
            words.insert(
                0, TABBED + fill(random, random.choice("1 1. 1.1 1.1. 1.1.1 A. II.".split()))
            )
        end = self.sheet.paragraph(words, style, (x0, top, x1, bottom), lines)
        if random.random() < 0.12 and self.sheet.regions[-1].lines:
            self._underline(self.sheet.regions[-1].lines[-1].track.baseline, style)
        end = max(end, least) + random.triangular(0, 1.3, 0.3) * self.body.pitch
        return (
            self.paragraph((box[0], end, box[2], bottom))
            if largest < 2 and random.random() < 0.7
            else end
        )

    def footnotes(self, box: Box) -> float:
        random, (x0, top, x1, bottom) = self.random, box
        if random.random() < 0.65:
            self.sheet.rule(x0, top + 4, x0 + (x1 - x0) * random.choice([0.3, 0.3, 1]), top + 4, 1)
        height = self.body.height * random.uniform(0.7, 0.9)
        style = replace(self.body, height=height, leading=random.uniform(1.5, 1.8))
        top, mark = top + 0.7 * style.pitch, random.choice([SUPERSCRIPT, SUPERSCRIPT, TABBED])
        for number in range(first := random.randint(1, 40), first + 9):
            self.sheet.begin("note")
            words = [f"{mark}{number}", *self.sentence(random.choice([6, 12, 25, 50]), stop=True)]
            top = self.sheet.paragraph(words, style, (x0, top, x1, bottom), 6)
        return top

    def masthead(self, box: Box) -> float:
        """Large light type on a dark band or a darkened picture, as in a magazine."""
        random, (x0, top, x1, bottom) = self.random, box
        style = self.style(random.uniform(1.3, 4.5), random.choice(["left", "centre"]), bold=0.7)
        above, below = (style.height * random.uniform(0.3, 2) for _ in range(2))
        if (end := top + above + style.pitch + below) > bottom:
            return top
        band = random.choice([(x0, top, x1, end), (0, top, self.sheet.ink.shape[1], end)])
        self.sheet.shade(band, dark=True)
        if not self.sheet.bilevel and random.random() < 0.4:
            pictures.draw_picture(self.sheet, band)
            ground = self.sheet.area(band)
            ground[:] = 150 + 0.4 * cv2.blur(ground, (9, 9))
        self.sheet.begin("title")
        self.sheet.line(self.words(4), style, x0 + style.height, x1, top + above + style.height)
        return end + self.body.pitch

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
            words = [mark, *self.sentence(random.choice([2, 5, 12, 30]), stop=bool(gap))]
            top = self.sheet.paragraph(words, style, (x0 + hang, top, x1, bottom), 9, -hang) + gap
        return top + 0.7 * self.body.pitch

    def contents(self, box: Box) -> float:
        """Entries with their page numbers far to the right, often after dots."""
        random, (x0, top, x1, bottom) = self.random, box
        style = replace(self.body, alignment="left")
        dots = random.choice([0, random.uniform(0.35, 1.2) * style.height])
        self.sheet.begin("list")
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

    def fields(self, box: Box) -> float:
        """Rows of a form: printed labels, and answers typed or written on rules or in boxes."""
        random, sheet, (x0, top, x1, bottom) = self.random, self.sheet, box
        label = self.style(random.uniform(0.7, 1.1), bold=0.4)
        family = self.fonts.family(random, typewriter=55, sans=12, serif=13, script=20)
        answer = Style(
            random_pen(random, self.fonts, family), self.body.height * random.uniform(0.9, 1.25)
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

    def _underline(self, baseline: np.ndarray, style: Style) -> None:
        y = baseline[0, 1] + self.random.uniform(0.1, 0.4) * style.height
        self.sheet.rule(baseline[0, 0], y, baseline[-1, 0], y, self.random.randint(1, 3))
