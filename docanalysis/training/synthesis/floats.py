"""Figures, diagrams and tables, with their captions. Each is a block, as in `blocks`."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice, pairwise

import cv2
import numpy as np

from docanalysis.training.synthesis import pictures
from docanalysis.training.synthesis.blocks import Blocks
from docanalysis.training.synthesis.charts import Chart
from docanalysis.training.synthesis.flowcharts import Flowchart, diagram_pen
from docanalysis.training.synthesis.phrases import fill, number_pattern
from docanalysis.training.synthesis.sheet import Box, Style
from docanalysis.training.synthesis.typesetting import random_pen

_FIGURE_WORDS = "Figure Figure Figure Fig. Fig. FIG. FIGURE Chart Abb. Figura Plate Diagram".split()
_TABLE_WORDS = "Table Table Table Table TABLE TABLE Tab. Tabelle Tableau Tabla Exhibit".split()


class Floats:
    def __init__(self, blocks: Blocks) -> None:
        self._blocks, self._sheet, self._body = blocks, blocks.sheet, blocks.body
        self._random = random = blocks.random
        size = random.uniform(0.78, 1.03)
        own = replace(self._body, height=self._body.height * size, leading=random.uniform(1.5, 1.9))
        self._caption_style = replace(
            own if random.random() < 0.5 else blocks.style(size, bold=0.45),
            alignment=random.choice(["left", "left", "centre", self._body.alignment]),
        )
        self._numbering = random.choice(["1", "1", "19", "1.1", "1.19"]) + random.choice(
            ["", ".", ".", ":"]
        )
        self._figure_above, self._table_above = random.random() < 0.25, random.random() < 0.75

    def figure(self, box: Box) -> float:
        random, size, (x0, top, x1, bottom) = self._random, self._body.height, box
        if x1 - x0 > 45 * size and random.random() < 0.25:  # Beside it, prose or its caption.
            cut = x0 + (x1 - x0) * random.uniform(0.4, 0.6)
            left, right = (x0, top, cut - size, bottom), (cut + size, top, x1, bottom)
            own, (x0, _, x1, _) = (left, right) if random.random() < 0.5 else (right, left)
            if random.random() < 0.3 and (end := self._picture(own)) > top:
                return (
                    max(end, self._caption((x0, top, x1, bottom), _FIGURE_WORDS)) + self._body.pitch
                )
            end = self._captioned(own, self._picture, _FIGURE_WORDS, above=self._figure_above)
            while top < end - 2 * self._body.pitch:
                top = max(self._blocks.paragraph((x0, top, x1, end)), top + 1)
            return end
        return self._captioned(box, self._picture, _FIGURE_WORDS, above=self._figure_above)

    def diagram(self, box: Box) -> float:
        return self._captioned(box, self._flowchart, _FIGURE_WORDS, above=self._figure_above)

    def table(self, box: Box) -> float:
        return self._captioned(box, self._grid, _TABLE_WORDS, above=self._table_above)

    def _captioned(
        self, box: Box, draw: Callable[[Box], float], words: list[str], *, above: bool
    ) -> float:
        random, pitch, (x0, top, x1, bottom) = self._random, self._body.pitch, box
        if bottom - top < 9 * pitch:
            return top
        start, captioned = top + random.uniform(0, 0.8) * pitch, random.random() < 0.7
        if above and captioned:
            start = (
                self._caption((x0, start, x1, start + 3 * pitch), words)
                + random.uniform(0, 0.7) * pitch
            )
        if (end := draw((x0, start, x1, bottom - 2 * pitch))) == start:
            return start if above and captioned else top
        end += random.uniform(0.2, 1.1) * pitch
        if captioned and not above:
            end = self._caption((x0, end, x1, bottom), words)
        elif random.random() < 0.4:
            self._sheet.begin("text")
            source = [
                random.choice(["Source:", "Note:", "*"]),
                *islice(self._blocks.phrases.prose(random), 40),
            ]
            small = replace(self._body, height=0.8 * self._body.height)
            end = self._sheet.paragraph(source, small, (x0, end, x1, bottom), random.randint(1, 2))
        return end + random.triangular(0, 1.5, 0.3) * pitch

    def _caption(self, box: Box, names: list[str]) -> float:
        random = self._random
        words = self._blocks.sentence(
            random.choice([3, 6, 9, 14, 25, 60]), stop=random.random() < 0.6
        )
        if random.random() < 0.95:
            words = [random.choice(names), fill(random, self._numbering), *words]
        self._sheet.begin("caption")
        return self._sheet.paragraph(words, self._caption_style, box, 7)

    def _narrowed(self, box: Box, least: float) -> tuple[float, float]:
        x0, _, x1, _ = box
        width = max(min(least, x1 - x0), (x1 - x0) * min(1, self._random.uniform(0.4, 1.3)))
        left = x0 + (x1 - x0 - width) * self._random.choice([0, 0.5, 0.5, 0.5])
        return left, left + width

    def _picture(self, box: Box) -> float:
        random, size, top = self._random, self._body.height, box[1]
        x0, x1 = self._narrowed(box, 22 * size)
        end = min(
            box[3], top + max(10 * size, min((x1 - x0) * random.uniform(0.3, 0.9), 45 * size))
        )
        if end - top < 9 * size:
            return top
        self._sheet.begin("figure")
        charted, style = (
            random.random() < 0.6,
            self._blocks.style(random.uniform(0.6, 1), "centre", 0.1),
        )
        across = random.choice([1, 1, 1, 2, 3]) if x1 - x0 > 50 * size else 1
        for left, right in pairwise(np.linspace(x0, x1 + 0.6 * size, across + 1)):
            panel = left, top, right - 0.6 * size, end
            if charted:
                Chart(self._sheet, style, self._blocks.words).draw(panel)
            else:
                pictures.draw_picture(self._sheet, panel)
        self._fit_frame((x0, top, x1, end))
        return end

    def _flowchart(self, box: Box) -> float:
        random, (x0, top, x1, bottom) = self._random, box
        hand = random.random() < 0.08
        pen = diagram_pen(random, self._blocks.fonts, hand=hand)
        for most in (12, 9, 7, 5, 4)[random.choice([0, 0, 3]) :]:
            chart = Flowchart(random, pen, self._blocks.phrases, random.randint(3, most), hand=hand)
            height = min(
                self._body.height * random.uniform(0.6, 1.1), *(x1 - x0, bottom - top) / chart.size
            )
            if height > 0.55 * self._body.height:
                width, tall = chart.size * height
                left = x0 + (x1 - x0 - width) * random.choice([0, 0.5, 0.5, 0.5])
                self._sheet.begin("diagram")
                chart.draw(self._sheet, np.array([left, top]), height)
                self._fit_frame((left, top, left + width, top + tall))
                return float(top + tall)
        return top

    def _fit_frame(self, box: Box) -> None:
        x, y, width, height = cv2.boundingRect(self._sheet.area(box))
        if width:
            self._sheet.regions[-1].frame = (
                box[0] + x,
                box[1] + y,
                box[0] + x + width,
                box[1] + y + height,
            )

    def _grid(self, box: Box) -> float:
        random, sheet, top = self._random, self._sheet, box[1]
        size = random.uniform(0.7, 1.05)
        style = replace(
            self._body, height=self._body.height * size, leading=random.uniform(1.45, 1.8)
        )
        style = style if random.random() < 0.6 else self._blocks.style(size, bold=0.05)
        x0, x1 = self._narrowed(box, 24 * style.height)
        wordy = random.random() < 0.25
        most = int((x1 - x0) / ((11 if wordy else 5.5) * style.height))
        count = random.randint(2, max(2, min(random.choice([4, 7, 13]), most)))
        widths = [
            random.uniform(1, 2 if wordy else 4),
            *(random.uniform(1, 3 if wordy else 1.4) for _ in range(count - 1)),
        ]
        if not wordy and random.random() < 0.4:  # No wider than its contents need.
            count = min(count, random.randint(2, 6))
            widths = [random.uniform(1, 1.8), *widths[1:count]]
            spare = max(0, x1 - x0 - sum(widths) * style.height * random.uniform(4, 6))
            x0, x1 = x0 + spare / 2, x1 - spare / 2
        edges = x0 + (x1 - x0) * np.cumsum([0, *widths]) / sum(widths)
        across, down = (random.random() < chance + 0.3 * wordy for chance in (0.45, 0.35))
        pad = style.height * random.triangular(0.1 + 0.3 * wordy, 1.8, 0.35)
        patterns = [
            None
            if wordy
            else random.choice([None, "9", *(number_pattern(random) for _ in range(6))])
            for _ in widths
        ]
        alignments = [
            "left",
            *[random.choice(["left"] * (1 + 6 * wordy) + ["centre", "centre", "right", "right"])]
            * count,
        ]
        head_style = replace(
            style,
            pen=random_pen(
                random,
                self._blocks.fonts,
                self._blocks.fonts.family(random, sans=1, serif=1),
                bold=True,
            ),
        )
        head_style = head_style if random.random() < 0.4 else style
        filled, stripes, ys = random.choice([1, 1, 1, 0.8, 0.3]), random.random() < 0.15, [top]
        rows = random.randint(3, random.choice([4, 6, 10, 16, 35]))
        if box[3] - top < 3 * (3 * style.pitch + pad):
            return top
        sheet.begin("table")
        for row in range(rows):
            lines = random.choice([1, 1, 2, 3] if wordy or not row else [1] * 12 + [2])
            y, end = ys[-1], ys[-1] + lines * style.pitch + pad
            if end > box[3]:
                break
            if (not row and random.random() < 0.35) or (stripes and row % 2):
                sheet.shade((x0, y, x1, end), dark=not row and random.random() < 0.5)
            for column, (left, right) in enumerate(pairwise(edges)):
                if not (row and column) or random.random() < filled:
                    pattern = patterns[column] if row and column else None
                    text = fill(random, pattern) if pattern else self._blocks.words(4 * lines)
                    inset = style.height * (0.4 if down else 0.7)
                    cell: Style = replace(
                        style if row else head_style, alignment=alignments[column]
                    )
                    sheet.paragraph(
                        text.split(),
                        cell,
                        (left + inset, y + pad / 2, right - inset, end + 1),
                        lines,
                    )
            ys.append(end)
        weight = random.choice([1, 1, 2, 3])
        for y in ys if across else random.choice([[], ys[1:2], *[[*ys[:2], ys[-1]]] * 2]):
            sheet.rule(x0, y, x1, y, weight)
        for x in edges[:: random.choice([1, 1, 1, 1, count])] if down else ():
            sheet.rule(x, top, x, ys[-1], weight)
        self._fit_frame((x0, top, x1, ys[-1] + 2))
        return ys[-1]
