"""Labelled line strips, with the neighbours, rules and misplacement that a page's lines have."""

import string
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from random import Random

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.graph.spacing import is_wide
from docanalysis.text.strips import Track, cut_strip
from docanalysis.training.synthesis.flow_labels import ANSWERS, ENDS, step_label
from docanalysis.training.synthesis.formula_stock import random_shelf, with_formulas
from docanalysis.training.synthesis.ink_face import InkFace
from docanalysis.training.synthesis.phrases import Phrases, list_mark
from docanalysis.training.synthesis.recombination import InkBank
from docanalysis.training.synthesis.typefaces import MASTER_HEIGHT, Catalogue, Family
from docanalysis.training.synthesis.typesetting import (
    BASELINE,
    ROWS,
    Pen,
    SetWord,
    draw_words,
    gap_between,
    random_pen,
    set_word,
    space_width,
    text_of,
)
from docanalysis.training.synthesis.wear import for_ideographs, noise, random_scanner, scan, screen

_H = MASTER_HEIGHT
_MARGIN = _H


def synthesise_line(
    random: Random, fonts: Catalogue, phrases: Phrases, maths_share: float
) -> tuple[Grey, str]:
    if maths_share and random.random() < maths_share:
        pen = random_pen(random, fonts, family := fonts.family(random, serif=9, sans=1))
        pen = replace(pen, formulas=random_shelf(random).inline, wobble=0, small_capitals=False)
        stream = with_formulas(random, phrases.prose(random), 0.35)
        return _scanned_line(random, family, pen, islice(stream, random.randrange(2), None))
    family = fonts.family(random, serif=39, sans=32, typewriter=25, script=4)
    pen = random_pen(
        random, fonts, family, bold=random.random() < 0.2, italic=random.random() < 0.11
    )
    if pen.script_face:
        family = Family("sans", [])  # The Latin letters' genre says nothing of how the line wears.
    return _scanned_line(random, family, pen, _stream(random, phrases, pen))


def handwritten_line(
    random: Random, fonts: Catalogue, phrases: Phrases, bank: InkBank
) -> tuple[Grey, str]:
    """A label, in a handwriting font or in real pen strokes."""
    pen = random_pen(random, fonts, family := fonts.family(random, hand=1))
    if random.random() < 0.6:
        face = InkFace(random, bank, pen.face)
        pen = replace(pen, face=face, accent_face=face, figure_face=face)
    pen = replace(
        pen,
        small_capitals=False,
        wobble=random.uniform(0.01, 0.07),
        stretch=random.lognormvariate(0, 0.17),
        word_space=random.uniform(1, 2.2),
    )
    case = random.choice([str.lower, str.capitalize, str.upper])
    short = random.random() < 0.08
    label = case(random.choice(ANSWERS + ENDS)) if short else step_label(random, phrases)
    words = [word for text in label.split()[:4] if (word := set_word(random, pen, text)).text]
    return _scanned_words(random, family, pen, words)


def _scanned_line(
    random: Random, family: Family, pen: Pen, stream: Iterator[str]
) -> tuple[Grey, str]:
    words = _set_words(random, pen, stream)
    if random.random() < 0.015:  # A lone figure, as in a table or at the foot of a page.
        figure = set_word(random, pen, random.choice("000111" + string.digits))
        words = [figure] if figure.text else words
    return _scanned_words(random, family, pen, words)


def _scanned_words(
    random: Random, family: Family, pen: Pen, words: list[SetWord]
) -> tuple[Grey, str]:
    space = space_width(pen) * (random.uniform(1, 3) if random.random() < 0.15 else 1)
    line = draw_words(random, pen, words, space, _H)
    ink = np.zeros((ROWS, line.shape[1] + 2 * _MARGIN), np.uint8)
    ink[:, _MARGIN:-_MARGIN] = line
    kneaded = 0.45 if pen.script_face else 0.2  # Other scripts have few fonts to learn from.
    if pen.script_face and random.random() < 0.3:
        heavier = cv2.dilate(ink, np.ones(random.choice([(2, 2), (2, 1), (1, 2)]), np.uint8))
        ink = cv2.addWeighted(ink, 0.2, heavier, 0.8, 0)
    if (shake := {"script": 2, "hand": 2.5}.get(family.genre)) or random.random() < kneaded:
        ink = _distorted(random, ink, shake or 1)
        line = ink[:, _MARGIN:-_MARGIN].copy()
    text, peak = text_of(words), float(line.max()) / 255
    if random.random() < 0.006:  # So that a false candidate reads as nothing.
        ink, text = _scribbles(random, np.zeros_like(ink), random.randint(0, 5)), ""
    _add_surroundings(random, ink, line)
    coverage = ink.astype(np.float32) / 255
    scanner = random_scanner(random, finest=_H)
    if family.genre == "hand":  # Writing is larger than print, and its strokes are thinner.
        scanner = replace(scanner, text_height=random.uniform(11, _H), damage=scanner.damage / 2)
    if any(map(is_wide, text)):
        scanner = for_ideographs(random, scanner)
    if random.random() < 0.04:
        tint = screen(random, ink.shape, random.uniform(0.03, 0.3), random.uniform(3, 6))
        coverage = np.maximum(coverage, tint * random.uniform(0.5, 1))
    image = scan(random, scanner, coverage, _H, max(peak, 0.5))
    return cut_strip(image, _misplaced_track(random, ink.shape, image.shape)), text


def _distorted(random: Random, ink: Array, amount: float) -> Array:
    """Slanted and gently kneaded, which makes letter shapes that no font has."""
    grid: Array = np.indices(ink.shape, np.float32)
    rows, columns = grid
    columns += (rows - 0.7 * BASELINE) * random.triangular(-0.08, 0.25, 0) * random.random()
    for axis in (rows, columns):
        axis += noise(random, ink.shape, _H * random.uniform(0.3, 0.7)) * (
            amount * random.uniform(0.2, 0.8)
        )
    return cv2.remap(ink, columns, rows, cv2.INTER_LINEAR)


def _stream(random: Random, phrases: Phrases, pen: Pen) -> Iterator[str]:
    kinds = phrases.prose, phrases.loose_words, phrases.business, phrases.numbers, phrases.symbols
    kind = random.choices(kinds, [64, 22, 8, 2, 4] if pen.script_face else [50, 9, 25, 10, 6])[0]
    case = random.choices(["strip", "upper", "capitalize"], [87, 8, 5])[0]
    if random.random() < 0.05:
        yield list_mark(random)
    for word in kind(random):
        yield word if kind == phrases.symbols else getattr(word, case)()


def _set_words(random: Random, pen: Pen, stream: Iterator[str]) -> list[SetWord]:
    room = _H * (random.uniform(0, 6) if random.random() < 0.22 else random.uniform(6, 23))
    words: list[SetWord] = []
    while not words or room > 0:
        text = next(stream)
        breakable = len(text) > 5 and text.isalpha() and not is_wide(text[0])
        if room < 4 * _H and breakable and random.random() < 0.3:
            text, room = text[: random.randint(2, len(text) - 2)] + "-", 0
        elif not words and len(text) > 5 and text.islower() and random.random() < 0.1:
            text = text[random.randint(2, len(text) - 2) :]
        word = set_word(random, pen, text)
        if word.text:
            words.append(word)
            room -= (word.width + gap_between(pen, word, word, space_width(pen))) * pen.stretch
    if random.random() < 0.025:  # Leader dots of any number are read as three.
        dots = set_word(
            random,
            replace(pen, tracking=random.choice([0, 0.15, 0.4])),
            "." * random.randint(4, 30),
        )
        words.insert(random.choice([len(words), max(1, len(words) - 1)]), replace(dots, text="..."))
    return words


def _add_surroundings(random: Random, ink: Array, line: Array) -> None:
    columns = ink.shape[1]
    pitch = round(_H * random.triangular(1.25, 2.1, 1.55))
    if random.random() < 0.55:
        above = np.roll(line[pitch:], random.randrange(columns), axis=1)
        ink[: ROWS - pitch, _MARGIN:-_MARGIN] |= above
    if random.random() < 0.55:
        ink[pitch:, _MARGIN:-_MARGIN] |= np.roll(line[:-pitch], random.randrange(columns), axis=1)
    for chance, low, high in ((0.17, -0.05, 0.45), (0.06, -1.45, -1.05)):
        if random.random() < chance:
            y = BASELINE + round(_H * random.uniform(low, high))
            start, end = random.choice(
                [
                    (0, columns),
                    (_MARGIN, columns - _MARGIN),
                    sorted(random.sample(range(columns), 2)),
                ]
            )
            rule = np.zeros_like(ink)
            cv2.line(rule, (start, y), (end, y + random.randint(-2, 2)), 255, random.randint(1, 3))
            if random.random() < 0.15:
                rule[:, np.arange(columns) % random.randint(7, 24) < 4] = 0
            ink |= rule
    for blank in (
        slice(-_MARGIN + random.randint(-3, 9), None),
        slice(_MARGIN - random.randint(0, 9)),
    ):
        if random.random() < 0.09:  # The start of a line to write on, which is no full stop.
            y = BASELINE + random.randint(-3, 5)
            ink[y : y + random.randint(1, 4), blank] = 255
    for side in (1, -1):
        if random.random() < 0.06:
            x = side * (_MARGIN - random.randint(2, 14)) % columns
            cv2.line(ink, (x, 0), (x + random.randint(-1, 1), ROWS), 255, random.randint(1, 3))
    if random.random() < 0.02:
        _scribbles(random, ink, 1)


def _scribbles(random: Random, ink: Array, count: int) -> Array:
    for _ in range(count):
        x = random.randrange(ink.shape[1])
        points = [(x + random.randint(-60, 60), random.randint(-20, ROWS + 20)) for _ in range(3)]
        cv2.polylines(ink, [np.array(points)], False, 255, random.randint(1, 2))
    return ink


def _misplaced_track(random: Random, drawn: tuple[int, ...], scanned: tuple[int, ...]) -> Track:
    """The true track in the scanned image, off by about as much as the detector is."""
    start = _MARGIN + random.triangular(-0.45, 0.3, -0.05) * _H
    end = max(start + 2, drawn[1] - _MARGIN - random.triangular(-0.45, 0.3, -0.05) * _H)
    shift, sway = random.gauss(0, 0.05 * _H), random.uniform(0, 0.06 * _H)
    points = [(x, BASELINE + shift + random.gauss(0, sway)) for x in np.linspace(start, end, 4)]
    if end - start < 3 * _H:
        points = [(start, BASELINE + shift), (end, BASELINE + shift)]
    scale = np.array(scanned[::-1]) / drawn[::-1]
    return Track(np.array(points) * scale, _H * scale[1] * random.lognormvariate(0, 0.085))
