"""Draws flowcharts, printed or as if by hand, each in a style of its own, with exact truth."""

import textwrap
from collections import Counter
from dataclasses import dataclass, replace
from random import Random

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.graph.geometry import bounds, corners
from docanalysis.ink.strokes import resampled
from docanalysis.training.labelled_diagrams import NO_OWNER, TrueSymbol
from docanalysis.training.synthesis import flow_shapes
from docanalysis.training.synthesis.flow_brush import STEP, Brush
from docanalysis.training.synthesis.flow_labels import ANSWERS, ENDS, step_label
from docanalysis.training.synthesis.flow_layouts import Route, by_graphviz, invent_flow, on_grid
from docanalysis.training.synthesis.paper import on_paper
from docanalysis.training.synthesis.phrases import Phrases, fill
from docanalysis.training.synthesis.sheet import Sheet, Style
from docanalysis.training.synthesis.typefaces import Catalogue
from docanalysis.training.synthesis.typesetting import Pen, random_pen, set_word, space_width
from docanalysis.training.synthesis.wear import Scanner, resample, scan


@dataclass(frozen=True)
class _Shape:
    name: str
    form: str
    lines: list[str]


class Flowchart:
    """Planned in text heights when it is made. `size` is its width and height."""

    def __init__(
        self, random: Random, pen: Pen, phrases: Phrases, count: int, *, hand: bool
    ) -> None:
        self._random, self._pen, self._hand = random, pen, hand
        self._leading, self._slant = random.uniform(1.45, 1.9), random.random()
        self._case = random.choice([str.lower, str.capitalize, str.capitalize, str.upper])
        flow = invent_flow(random, count)
        self._shapes = self._choose_shapes(flow.links, len(flow.cells), phrases)
        padding = np.array([random.triangular(1, 9, 2), random.triangular(0.8, 5, 1.6)])
        texts = np.array([self._text_size(shape.lines) for shape in self._shapes])
        if random.random() < 0.5:  # Steps of one size.
            steps = [shape.name in ("process", "data") for shape in self._shapes]
            texts[steps] = texts[steps].max(0, initial=0)
        self._sizes = np.array(
            [
                flow_shapes.size_for(s.form, text, padding)
                for s, text in zip(self._shapes, texts, strict=True)
            ]
        )
        lay_out = by_graphviz if random.random() < 0.3 else on_grid
        self._middles, self._routes = lay_out(random, flow, self._sizes)
        spanned = [self._middles + self._sizes * side for side in (-0.5, 0.5)]
        points = np.vstack([*spanned, *(route.points for route in self._routes)])
        self._origin, self.size = points.min(0) - 1, np.ptp(points, axis=0) + 2

    def _choose_shapes(
        self, links: list[tuple[int, int]], count: int, phrases: Phrases
    ) -> list[_Shape]:
        random, plain = self._random, self._random.random() < 0.2
        leaving = Counter(source for source, _ in links)
        usual = {name: random.choice(forms[:21]) for name, forms in flow_shapes.FORMS.items()}
        wrap, shapes = random.randint(10, 24), []
        for number in range(count):
            name = random.choices(list(flow_shapes.FORMS), [16, 1, 1, 4, 0.8])[0]
            text = step_label(random, phrases)
            if leaving[number] > 1 and random.random() < 0.8:
                name, text = "decision", text[:24] + random.choice(["?", ""])
            elif not (number and leaving[number]) and random.random() < 0.7:
                name = random.choices(["terminator", "connection"], [7, 1])[0]
                text = self._case(random.choice(ENDS)) if random.random() < 0.7 else text
            name = "process" if plain and random.random() < 0.9 else name
            text = fill(random, random.choice(["A", "1", ""])) if name == "connection" else text
            form = usual[name] if random.random() < 0.8 else random.choice(flow_shapes.FORMS[name])
            lines = textwrap.wrap(text, min(wrap, 13) if name == "decision" else wrap)[:4]
            shapes.append(_Shape(name, form, lines * (random.random() < 0.97)))
        return shapes

    def _text_size(self, lines: list[str]) -> Array:
        pen, space = self._pen, space_width(self._pen)
        widths = [
            sum(set_word(self._random, pen, w).width + space for w in line.split())
            for line in lines
        ]
        width = max(widths, default=0) * Style(pen, 1).master_pixel
        return np.array([max(width, 1), 1.3 + self._leading * max(len(lines) - 1, 0)])

    def draw(self, sheet: Sheet, corner: Array, height: float) -> list[TrueSymbol]:
        """From `corner`, with a text `height` in pixels. Lines join the sheet's last region."""
        brush = Brush(sheet, corner - self._origin * height, height, hand=self._hand)
        outlines = [
            brush.shaky(
                resampled(flow_shapes.outline(shape.form, size, self._slant) + middle, STEP)
            )
            for shape, size, middle in zip(self._shapes, self._sizes, self._middles, strict=True)
        ]
        symbols = []
        for shape, outline in zip(self._shapes, outlines, strict=True):
            brush.shape(outline, shape.name)
            path = brush.pixels(outline[np.r_[0 : len(outline) : 3, -1]])
            symbols.append(TrueSymbol(shape.name, "shape", bounds(path), paths=[path]))
        arrows: dict[int, int] = {}
        labels = [(n, s.lines, self._middles[n], False) for n, s in enumerate(self._shapes)]
        labelled, inline = self._random.choice([0, 0.1, 0.1, 0.6]), self._random.random() < 0.25
        for route in self._routes:
            if len(shaft := brush.shaky(_clipped(route, outlines, brush.gap()))) < 6:
                continue
            if (index := arrows.setdefault(route.arrow, len(symbols))) == len(symbols):
                symbols.append(TrueSymbol("arrow", "arrow", ()))
            arrow, alone = symbols[index], sum(r.arrow == route.arrow for r in self._routes) == 1
            heads = brush.arrow(shaft, merges=route.merges, alone=alone)
            arrow.paths.append(brush.pixels(shaft[np.r_[0 : len(shaft) : 3, -1]]))
            arrow.heads += map(brush.pixels, heads)
            arrow.box = bounds(np.vstack(arrow.paths))
            both = [route.source, route.target] * (len(heads) > 1)
            arrow.sources = sorted({*arrow.sources, route.source, *both})
            arrow.targets = sorted({*arrow.targets, route.target, *both})
            asked = self._shapes[route.source].name == "decision"
            if self._random.random() < (0.9 if asked else labelled):
                words = self._random.choice(self._shapes).lines[:1]
                text = [self._case(self._random.choice(ANSWERS))] if asked else words
                place = self._label_place(brush, shaft, text, inline=inline)
                labels += [(index, text, place, inline)] if place is not None else []
        for owner, lines, middle, cleared in labels:
            symbols += self.write(brush, lines, middle, owner, cleared=cleared)
        return symbols

    def _label_place(
        self, brush: Brush, shaft: Array, text: list[str], *, inline: bool
    ) -> Array | None:
        random, size = self._random, self._text_size(text)
        for _ in range(6):
            at = min(len(shaft) // 2, random.choice([random.randint(9, 30), len(shaft)]))
            heading = shaft[at + 2] - shaft[at - 2]
            aside = heading[::-1] * (-1, 1) / (np.hypot(*heading) + 1e-9) * random.choice([1, -1])
            if inline:
                return (
                    shaft[at]
                    if min(at, len(shaft) - at - 8) * STEP > size @ np.abs(aside[::-1]) / 2 + 0.4
                    else None
                )
            middle = shaft[at] + aside * (size @ np.abs(aside) / 2 + random.uniform(0.25, 0.9))
            if brush.is_clear(middle, size):
                return middle
        return None

    def write(
        self, brush: Brush, lines: list[str], middle: Array, owner: int, *, cleared: bool = False
    ) -> list[TrueSymbol]:
        sheet, size = brush.sheet, self._text_size(lines)
        style = Style(
            self._pen, brush.height * self._random.uniform(0.93, 1), self._leading, "centre"
        )
        (x0, top), (x1, bottom) = brush.pixels(
            middle + np.outer((-0.5, 0.5), np.add(size, (0.3, 0)))
        )
        if cleared:
            sheet.area((x0, top - 2, x1, bottom + 2))[:] = brush.ground
        count = len(sheet.regions[-1].lines)
        for number, line in enumerate(lines):
            sheet.line(line, style, x0, x1, top + 1.08 * brush.height + number * style.pitch)
        if not (written := sheet.regions[-1].lines[count:]):
            return []
        box = bounds(np.vstack([line.track.outline() for line in written]))
        text, tracks = " ".join(line.text for line in written), [line.track for line in written]
        return [TrueSymbol("text", "text", box, text, owner, lines=tracks)]


def _clipped(route: Route, outlines: list[Array], gap: float) -> Array:
    """What lies outside its source and target."""
    points = resampled(route.points, STEP)
    for shape, free in ((route.source, route.forks), (route.target, route.merges)):
        polygon = outlines[shape][::3].astype(np.float32)
        inside = (cv2.pointPolygonTest(polygon, point, True) > -gap for point in points.tolist())
        start = (
            0 if free else next((n for n, within in enumerate(inside) if not within), len(points))
        )
        points = points[start:][::-1]
    return points


def diagram_pen(random: Random, fonts: Catalogue, *, hand: bool) -> Pen:
    family = fonts.family(
        random, **{"hand": 1} if hand else {"sans": 7, "serif": 3, "typewriter": 0.4}
    )
    return random_pen(
        random, fonts, family, bold=random.random() < 0.2, italic=random.random() < 0.04
    )


def synthesise_diagram(
    random: Random, fonts: Catalogue, phrases: Phrases
) -> tuple[Grey, list[TrueSymbol]]:
    hand = random.random() < 0.25
    chart = Flowchart(
        random, diagram_pen(random, fonts, hand=hand), phrases, random.randint(2, 14), hand=hand
    )
    height = min(random.uniform(14, 19), 1400 / np.sqrt(chart.size.prod()))
    process = "grey" if hand else random.choices(["digital", "bilevel", "grey"], [55, 25, 20])[0]
    margin = np.array([random.triangular(0, 5, 0) + 1, random.triangular(0, 6, 0)])
    columns, rows = ((chart.size + 2 * margin) * height).astype(int)
    sheet = Sheet(random, columns, rows, bilevel=process == "bilevel")
    sheet.ink[:] = random.randint(0, 45) * (process == "digital" and random.random() < 0.25)
    sheet.begin("diagram")
    symbols = chart.draw(sheet, margin * height, height)
    brush = Brush(sheet, np.zeros(2), height, hand=hand)
    if margin[1] > 2 and random.random() < 0.6:  # A title, or a caption that the crop took in.
        y = random.choice([margin[1] - 0.8, rows / height - margin[1] + 0.8])
        title = [step_label(random, phrases)]
        symbols += chart.write(brush, title, np.array([columns / height / 2, y]), NO_OWNER)
    elif random.random() < 0.15:
        frame = corners([0.4, 0.4, columns / height - 0.4, rows / height - 0.4])[[0, 1, 2, 3, 0]]
        brush.line(frame, random.randint(1, 2))
        path = brush.pixels(frame)
        symbols.append(TrueSymbol("clutter", "clutter", bounds(path), paths=[path]))
    turn = cv2.getRotationMatrix2D(
        (columns / 2, rows / 2), random.gauss(0, 1) * (process != "digital"), 1
    )
    ink = cv2.warpAffine(sheet.ink, turn, (columns, rows))
    scanner = Scanner(process, min(height, random.triangular(6.5, 15, 12)), 0.8 * random.random())
    if hand:
        image = resample(on_paper(random, ink, height), scanner.text_height / height)
    else:
        image = scan(random, scanner, ink.astype(np.float32) / 255, height, peak=0.8)
    if random.random() < 0.03:
        image = 255 - image
        for symbol in symbols:
            symbol.lines = [replace(t, light_on_dark=not t.light_on_dark) for t in symbol.lines]
    return image, [symbol.moved(turn * len(image) / rows) for symbol in symbols]
