"""Labelled pages: books, magazines, typescripts and forms, laid out and then scanned."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from random import Random

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.graph.geometry import bounds, corners
from docanalysis.text.strips import Track
from docanalysis.training.synthesis import pictures
from docanalysis.training.synthesis.blocks import Block, Blocks
from docanalysis.training.synthesis.floats import Floats
from docanalysis.training.synthesis.formula_stock import random_shelf
from docanalysis.training.synthesis.nonsense import foreign_words
from docanalysis.training.synthesis.phrases import Phrases, fill
from docanalysis.training.synthesis.sheet import Box, SetRegion, Sheet, Style
from docanalysis.training.synthesis.typefaces import Catalogue
from docanalysis.training.synthesis.typesetting import random_pen
from docanalysis.training.synthesis.wear import Scanner, for_ideographs, scan


@dataclass(frozen=True)
class SyntheticPage:
    image: Grey
    page_class: str | None
    #: In reading order.
    regions: list[SetRegion]


def synthesise_page(
    random: Random, fonts: Catalogue, phrases: Phrases, maths_share: float, foreign_share: float = 0
) -> SyntheticPage:
    page_class = random.choices(["print", "typescript", "form"], [76, 8, 16])[0]
    typed = page_class == "typescript" or (page_class == "form" and random.random() < 0.25)
    family = fonts.family(random, **({"typewriter": 1} if typed else {"serif": 6, "sans": 4}))
    if foreign_share and random.random() < foreign_share:
        family = fonts.family(random, foreign=1)
        words = foreign_words(random, family.face(random))
        phrases = phrases.with_prose(words) if words else phrases
    height = random.uniform(13, 19)
    body = Style(
        random_pen(
            random, fonts, family, bold=random.random() < 0.06, italic=random.random() < 0.05
        ),
        height,
        random.choice(
            [random.uniform(1.35, 1.9), random.uniform(1.5, 2.1), random.triangular(1.5, 3.8, 1.8)]
        ),
        "justified" if not typed and random.random() < 0.6 else "left",
    )
    process = random.choices(["digital", "bilevel", "grey"], [40, 35, 25])[0]
    # The text map sees pages at about this text height, so finer scans would teach it nothing.
    scanner = Scanner(process, random.triangular(6, 14, 8.5), random.random() * 0.85)
    scanner = for_ideographs(random, scanner) if fonts.script else scanner
    sheet = Sheet(
        random, random.randint(1000, 1500), random.randint(1200, 1700), bilevel=scanner.bilevel
    )
    shelf = (
        random_shelf(random) if page_class == "print" and random.random() < maths_share else None
    )
    if shelf:
        body = replace(body, pen=replace(body.pen, formulas=shelf.inline))
    _lay_out(Blocks(sheet, fonts, phrases, body, shelf, typed=typed), page_class)

    ink, move = _askew(random, sheet.ink)
    if process != "digital":
        pictures.soil(sheet, ink)
    image = scan(random, scanner, ink.astype(np.float32) / 255, height, peak=0.8)
    scale = len(image) / len(ink)
    negative = random.random() < 0.03
    regions = [
        _moved(region, lambda points: move(points) * scale, scale, negative=negative)
        for region in sheet.regions
        if region.lines or region.frame
    ]
    return SyntheticPage(255 - image if negative else image, page_class, regions)


def blank_verso(random: Random, recto: SyntheticPage) -> SyntheticPage:
    """The empty back of a leaf, with the front showing through."""
    front = recto.image[:, ::-1].astype(np.float32)
    ink = np.abs(front - np.median(front))
    ink = cv2.GaussianBlur(ink / max(ink.max(), 1), (0, 0), random.uniform(0.2, 0.7))
    grain = np.random.default_rng(random.getrandbits(32)).normal(0, 3 * random.random(), ink.shape)
    image = random.uniform(170, 250) - random.uniform(12, 70) * ink + grain
    return SyntheticPage(image.clip(0, 255).astype(np.uint8), None, [])


def _lay_out(blocks: Blocks, page_class: str) -> None:
    random, sheet, size = blocks.random, blocks.sheet, blocks.body.height
    rows, columns = sheet.ink.shape
    x0, x1 = columns * random.uniform(0.045, 0.17), columns * random.uniform(0.83, 0.955)
    top, bottom = rows * random.uniform(0.07, 0.12), rows * random.uniform(0.87, 0.92)
    _running_line(blocks, "header", x0, x1, top - random.uniform(1, 2.2) * size)
    foot = bottom + random.uniform(2, 3.5) * size
    if page_class == "print" and random.random() < 0.25:
        notes = bottom - size * random.uniform(3, 14)
        blocks.footnotes((x0, notes, x1, bottom))
        bottom = notes - 0.5 * size
    if random.random() < 0.25:
        top = blocks.heading((x0, top, x1, bottom), largest=5)
    elif page_class == "print" and random.random() < 0.3:
        top = blocks.masthead((x0, top, x1, bottom))
    choices = _block_weights(blocks, page_class)
    full = bottom if random.random() < 0.85 else random.uniform(top, bottom)
    while top < full - 3 * size:
        most = max(1, min(5, int((x1 - x0) / (15 * size))))
        count = min(
            most,
            random.choices(
                [1, 2, 3, 5], [9, 6, 2, 0.7] if page_class == "print" else [20, 3, 0, 0]
            )[0],
        )
        end = full if random.random() < 0.5 else min(full, top + random.uniform(0.15, 0.6) * rows)
        gutter, ruled = size * random.triangular(1.2, 5, 1.8), random.random() < 0.15
        shares = np.cumsum([0, *(random.choice([1, 1, 1, 1.7]) for _ in range(count))])
        edges = x0 + (x1 - x0 + gutter) * shares / shares[-1]
        for left, right in zip(edges, edges[1:] - gutter, strict=False):
            _fill_column(random, choices, (left, top, right, end), size)
            if ruled and left > x0:
                sheet.rule(left - gutter / 2, top, left - gutter / 2, end, 1)
        top = end + 1.5 * blocks.body.pitch
    _running_line(blocks, "footer", x0, x1, foot)
    if random.random() < 0.2:
        sheet.begin("header")
        text = random.choice([fill(random, "999999999"), blocks.words(6)])
        x, y = random.choice([x0 - 2.2 * size, x1 + 2.2 * size]), random.uniform(0.1, 0.6) * rows
        sheet.turned_line(text, blocks.style(random.uniform(0.8, 1.6)), x, y, y + 0.3 * rows)


def _block_weights(blocks: Blocks, page_class: str) -> dict[Block, float]:
    common = {blocks.heading: 2.5, blocks.items: 1.2, blocks.flourish: 0.3, blocks.contents: 0.2}
    floats = Floats(blocks)
    if page_class == "form":
        own = {
            blocks.fields: 8,
            floats.table: 2,
            blocks.address: 1.5,
            blocks.paragraph: 1.5,
            blocks.panel: 0.5,
        }
    elif page_class == "typescript":
        own = {blocks.paragraph: 10, blocks.address: 2, floats.table: 1.2}
    else:
        own = {
            blocks.paragraph: 10,
            floats.figure: 2.8,
            floats.diagram: 2,
            floats.table: 2.6,
            blocks.panel: 0.5,
            blocks.formula: 16 if blocks.shelf else 0,
        }
    return {**common, **own}


def _fill_column(random: Random, choices: dict[Block, float], box: Box, size: float) -> None:
    x0, top, x1, bottom = box
    while top < bottom - 2 * size:
        block = random.choices(list(choices), list(choices.values()))[0]
        top = max(block((x0, top, x1, bottom)), top + 1)


def _running_line(blocks: Blocks, kind: str, x0: float, x1: float, baseline: float) -> None:
    random, third = blocks.random, (x1 - x0) / 3
    style = blocks.style(random.uniform(0.65, 1.1))
    numbered = random.randrange(4)
    for place, alignment in enumerate(["left", "centre", "right"]):
        left = x0 + place * third
        put = partial(
            blocks.sheet.line, style=replace(style, alignment=alignment), baseline=baseline
        )
        if place == numbered:
            blocks.sheet.begin("page_number")
            put(
                fill(random, random.choice(["1", "1", "19", "199", "-_1_-", "(19)"])),
                x0=left,
                x1=left + third,
            )
        elif random.random() < 0.3:
            blocks.sheet.begin(kind)
            put(blocks.words(6), x0=left + style.height, x1=left + third - style.height)


def _askew(random: Random, ink: Array) -> tuple[Array, Callable[[Array], Array]]:
    """Turns and bends the page a little. The function gives where its points went."""
    rows, columns = ink.shape
    angle = random.choice([0, random.gauss(0, 0.6), random.gauss(0, 1.5)])
    turn = cv2.getRotationMatrix2D((columns / 2, rows / 2), angle, 1)
    depth, waves = random.choice([0, 0, random.uniform(0, 7)]), random.uniform(2, 7)

    def sag(x: Array) -> Array:
        return depth * np.sin(x * waves / columns)

    if depth:
        grid: Array = np.indices(ink.shape, np.float32)
        ys, xs = grid
        ink = cv2.remap(ink, xs, ys - sag(xs[:1]), cv2.INTER_LINEAR)

    def move(points: Array) -> Array:
        return (points + np.outer(sag(points[:, 0]), (0, 1))) @ turn[:, :2].T + turn[:, 2]

    return cv2.warpAffine(ink, turn, (columns, rows)), move


def _moved(
    region: SetRegion, move: Callable[[Array], Array], scale: float, *, negative: bool
) -> SetRegion:
    lines = []
    for line in region.lines:
        track = line.track
        knots = 2 + int(track.length / (8 * track.text_height))
        baseline = move(np.linspace(track.baseline[0], track.baseline[-1], knots))
        moved = Track(baseline, track.text_height * scale, track.light_on_dark != negative)
        lines.append(replace(line, track=moved))
    if region.frame is None:
        return SetRegion(region.kind, lines)
    return SetRegion(region.kind, lines, bounds(move(corners(region.frame))))
