"""Charts, as papers and spreadsheets print them."""

import itertools
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from docanalysis.training.synthesis.phrases import fill, number
from docanalysis.training.synthesis.sheet import Box, Sheet, Style


class Chart:
    """`words` gives a label of at most so many words."""

    def __init__(self, sheet: Sheet, style: Style, words: Callable[[int], str]) -> None:
        self._sheet, self._style, self._words = sheet, style, words
        self._random = random = sheet.random
        self._size, self._right = style.height, replace(style, alignment="right")
        self._tones = [random.randint(40, 255) for _ in range(random.choice([1, 1, 2, 3, 4]))]
        self._faint = random.choice([255, 255 if sheet.bilevel else random.randint(40, 130)])
        self._pattern = random.choice(["9", "19", "199", "9.9", "19%", "0.9", "1,000"])

    def draw(self, box: Box) -> None:
        random, size, (x0, y0, x1, y1) = self._random, self._size, box
        if random.random() < 0.3:
            if random.random() < 0.4:
                self._sheet.area(box)[:] = random.randint(6, 30)
            self._line([(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)], self._faint)
            x0, y0, x1, y1 = x0 + size, y0 + size, x1 - size, y1 - size
        if random.random() < 0.3:
            self._sheet.line(
                self._words(6), replace(self._style, height=1.2 * size), x0, x1, y0 + 1.3 * size
            )
            y0 += 2.5 * size
        if (legend := random.random()) < 0.25 and x1 - x0 > 30 * size:
            x1 -= 11 * size
            for row in range(min(random.randint(2, 6), int((y1 - y0) / (4 * size)))):
                self._key(x1 + size, (2 * y0 + y1) / 3 + 2 * size * row, row)
        elif legend < 0.5:
            for column, x in enumerate(np.arange(x0 + 4 * size, x1 - 10 * size, 11 * size)[:4]):
                self._key(x, y1 - 0.4 * size, column)
            y1 -= 2.2 * size
        if y1 - y0 > 6 * size and x1 - x0 > 11 * size:
            random.choices([self._upright, self._lying, self._pie], [6, 2, 1.5])[0](
                (x0, y0, x1, y1)
            )

    def _key(self, x: float, y: float, series: int) -> None:
        size = self._size
        self._sheet.area((x, y - 0.8 * size, x + 0.8 * size, y))[:] = self._tone(series)
        left = replace(self._style, alignment="left")
        self._sheet.line(self._words(2), left, x + 1.3 * size, x + 10 * size, y)

    def _upright(self, box: Box) -> None:
        random, sheet, size = self._random, self._sheet, self._size
        x0, y0, x1, y1 = box[0] + 6 * size, box[1] + size, box[2], box[3] - 2.2 * size
        if random.random() < 0.6:
            sheet.turned_line(self._words(3), self._style, box[0] + size, y0, y1)
        if random.random() < 0.4:
            sheet.line(self._words(3), self._style, x0, x1, box[3] - 0.4 * size)
            y1 -= 1.8 * size
        sides = [(x0, y1), (x1, y1), (x1, y0), (x0, y0), (x0, y1)]
        self._line(random.choice([sides, sides[:2], [(x0, y0), *sides[:2]]]), self._faint)
        grid = random.random() < 0.5
        for y in np.arange(y1, y0, -size * random.uniform(2, 5)):
            self._line([(x0 - 0.3 * size, y), (x1 if grid else x0, y)], self._faint)
            sheet.line(
                fill(random, self._pattern),
                self._right,
                x0 - 4.6 * size,
                x0 - 0.6 * size,
                y + size / 2,
            )
        step, bars = size * random.uniform(4, 11), random.random() < 0.5
        name = random.choice(
            [lambda: number(random), lambda: self._words(1), lambda: fill(random, "2019")]
        )
        valued, stacked = random.random() < 0.4, random.random() < 0.25
        for x in np.arange(x0, x1 - step + 1, step):
            sheet.line(name(), self._style, x + 0.3 * size, x + step - 0.3 * size, y1 + 1.7 * size)
            width = step * random.choice([0.6] * 9 + [0.5]) / (1 if stacked else len(self._tones))
            for series in range(len(self._tones) * bars):
                left = x + 0.2 * step + width * series * (not stacked)
                y = y1 - max(y1 - y0 - size, 0) * random.random() ** 1.5 / (1 + series * stacked)
                sheet.area((left, y, left + width - 1, y1))[:] = self._tone(series)
                if valued and not series:
                    sheet.line(
                        fill(random, self._pattern),
                        self._style,
                        left - size,
                        left + width + size,
                        y - 0.4 * size,
                    )
        for series in range(len(self._tones) * (not bars)):
            self._curve((x0, y0, x1, y1), self._tone(series))

    def _curve(self, box: Box, tone: int) -> None:
        random, count = self._random, self._random.choice([6, 12, 30, 100])
        walk = np.cumsum([random.gauss(0, 1) for _ in range(count)])
        walk = (
            np.convolve(walk, np.hanning(count // 4 + 3), "same") if random.random() < 0.5 else walk
        )
        ys = np.interp(
            walk, (walk.min(), walk.max() + 1e-6), [random.uniform(box[1], box[3]) for _ in "ab"]
        )
        points = list(zip(np.linspace(box[0], box[2], count), ys, strict=True))
        if joined := random.random() < 0.8:
            self._line(points, max(tone, 120), random.randint(1, 3))
        marker = random.randrange(7)
        for x, y in points * (not joined or (count < 31 and random.random() < 0.5)):
            place = round(x), round(y + random.gauss(0, self._size) * (not joined))
            cv2.drawMarker(
                self._sheet.ink, place, (max(tone, 120),), marker, round(0.6 * self._size), 2
            )

    def _lying(self, box: Box) -> None:
        random, size, (x0, y0, x1, y1) = self._random, self._size, box
        axis, pitch = x0 + (x1 - x0) * random.uniform(0.2, 0.45), size * random.uniform(1.8, 4)
        self._line([(axis, y0), (axis, y1)], self._faint)
        for y in np.arange(y0, y1 - pitch + 1, pitch):
            baseline = y + (pitch + size) / 2
            self._sheet.line(self._words(4), self._right, x0, axis - 0.5 * size, baseline)
            end = axis + (x1 - axis - 5 * size) * random.random()
            for series in range(len(self._tones)):
                bar = axis, y + 0.2 * pitch, axis + (end - axis) / (1 + series), y + 0.8 * pitch
                self._sheet.area(bar)[:] = self._tone(series)
            self._sheet.line(
                fill(random, self._pattern), self._style, end, end + 5 * size, baseline
            )

    def _pie(self, box: Box) -> None:
        random, size = self._random, self._size
        x, y = round((box[0] + box[2]) / 2), round((box[1] + box[3]) / 2)
        radius = max(4, round(min(box[2] - x - 6 * size, box[3] - y - 2 * size)))
        cuts = [0, *sorted(random.uniform(0, 360) for _ in range(random.randint(1, 7))), 360]
        for start, end in itertools.pairwise(cuts):
            tone = (random.randint(30, 240),)
            cv2.ellipse(self._sheet.ink, (x, y), (radius, radius), 0, start, end - 1, tone, -1)
            away = np.exp(1j * np.radians(start + end) / 2)
            left = x + away.real * (radius + 3 * size) - 3 * size
            text = random.choice([self._words(1), fill(random, "19%")])
            self._sheet.line(
                text,
                self._style,
                left,
                left + 6 * size,
                y + away.imag * (radius + 1.2 * size) + size / 2,
            )
        if random.random() < 0.25:
            cv2.circle(self._sheet.ink, (x, y), radius // 2, (0,), -1)

    def _tone(self, series: int) -> int:
        return self._tones[series % len(self._tones)]

    def _line(self, points: list[tuple[float, float]], tone: int, weight: int = 1) -> None:
        cv2.polylines(
            self._sheet.ink, [np.array(points, np.int32)], False, (tone,), weight, cv2.LINE_AA
        )
