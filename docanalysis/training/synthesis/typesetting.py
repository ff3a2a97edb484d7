"""Sets one line of text from cached glyphs, which is ten times faster than shaping it."""

from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from docanalysis.arrays import Array
from docanalysis.training.synthesis.typefaces import MASTER_HEIGHT, Family, Glyph, Typeface

#: The rows of a set line, and the row under its baseline, at `MASTER_HEIGHT`.
ROWS, BASELINE = 64, 46
_LIGATURES = {"fi": "ﬁ", "fl": "ﬂ", "ff": "ﬀ"}
_KERNED_AFTER, _KERNED_BEFORE = "TVWYPF", "aeouyA.,"
#: Marks that start a word which is set raised and small, and joined to the word before.
SUPERSCRIPT = "\N{START OF HEADING}"


@dataclass(frozen=True)
class Pen:
    """A way of setting type. Lengths are in text heights."""

    face: Typeface
    #: Used for the odd emphasised word.
    accent_face: Typeface
    tracking: float = 0
    word_space: float = 1
    stretch: float = 1
    #: How far a typewriter or worn type strays from its place, and from full ink.
    wobble: float = 0
    unevenness: float = 0
    small_capitals: bool = False
    ligatures: bool = False
    space_before_marks: float = 0


def random_pen(random: Random, family: Family, *, bold: bool = False, italic: bool = False) -> Pen:
    typed = family.genre == "typewriter"
    worn = random.random() < {"typewriter": 0.6, "serif": 0.25, "script": 1}.get(family.genre, 0.05)
    tracking = random.gauss(0, 0.025) if random.random() < 0.93 else random.uniform(0.05, 0.3)
    return Pen(
        face=family.face(random, bold=bold, italic=italic),
        accent_face=family.face(random, bold=random.random() < 0.4, italic=random.random() < 0.7),
        tracking=tracking - (random.uniform(0, 0.08) if typed else 0),
        word_space=random.uniform(0.95, 1.05) if typed else random.uniform(0.75, 1.5),
        stretch=random.lognormvariate(-0.06 if typed else 0, 0.09),
        wobble=random.uniform(0, 0.045) * worn,
        unevenness=random.uniform(0, 0.55) * worn,
        small_capitals=not typed and random.random() < 0.03,
        ligatures=family.genre == "serif" and random.random() < 0.7,
        space_before_marks=random.uniform(0.1, 0.4) if worn and random.random() < 0.3 else 0,
    )


@dataclass(frozen=True)
class SetWord:
    text: str
    #: Each glyph, its x from the start of the word and its rise, in master pixels.
    glyphs: list[tuple[Glyph, float, float]]
    width: float
    attached: bool


def set_word(random: Random, pen: Pen, word: str) -> SetWord:
    """Characters that the face lacks are left out, of the text too."""
    face = pen.accent_face if random.random() < 0.03 else pen.face
    raised = word.startswith(SUPERSCRIPT)
    text = shown = "".join(character for character in word if face.glyph(character))
    if pen.ligatures and not pen.small_capitals and "f" in shown:
        for letters, ligature in _LIGATURES.items():
            shown = shown.replace(letters, ligature) if face.glyph(ligature) else shown
    glyphs, x, previous = [], 0.0, " "
    for character in shown:
        capital = pen.small_capitals and character.islower() and len(character.upper()) == 1
        glyph = face.glyph(character.upper() if capital else character, small=capital or raised)
        if glyph is None:
            return SetWord("", [], 0, False)
        if character in ",;:!?":
            x += pen.space_before_marks * MASTER_HEIGHT
        if pen.ligatures and previous in _KERNED_AFTER and character in _KERNED_BEFORE:
            x -= 0.1 * MASTER_HEIGHT
        glyphs.append((glyph, x, 0.42 * MASTER_HEIGHT * raised))
        x += glyph.advance + pen.tracking * MASTER_HEIGHT
        previous = character
    return SetWord(text, glyphs, x, raised)


def space_width(pen: Pen) -> float:
    """In master pixels, before stretching."""
    space = pen.face.glyph(" ")
    natural = max(space.advance if space else 0, 0.33 * MASTER_HEIGHT)
    return natural * pen.word_space + 2.5 * max(pen.tracking, 0) * MASTER_HEIGHT


def draw_words(
    random: Random, pen: Pen, words: list[SetWord], space: float, text_height: float
) -> Array:
    """uint8 coverage, cut to the ink at both ends, with its baseline `BASELINE / ROWS` down."""
    margin = MASTER_HEIGHT
    gaps = [
        space * (random.uniform(1.3, 2.2) if w.text[-1] in ".:" and pen.wobble else 1)
        for w in words
    ]
    canvas = np.zeros((ROWS, int(sum(w.width for w in words) + sum(gaps)) + 4 * margin), np.uint8)
    pen_x, gap, wobble = float(margin), 0.0, pen.wobble * MASTER_HEIGHT
    for word, next_gap in zip(words, gaps, strict=True):
        pen_x += 0 if word.attached else gap
        for glyph, x, rise in word.glyphs:
            coverage = glyph.coverage
            if wobble:
                x, rise = x + random.gauss(0, 0.7 * wobble), rise + random.gauss(0, wobble)
                coverage = cv2.convertScaleAbs(
                    coverage, alpha=1 - pen.unevenness * random.random() ** 2
                )
            left, top = (
                max(0, round(pen_x + x) + glyph.left),
                max(0, round(BASELINE - rise) + glyph.top),
            )
            place = canvas[top : top + coverage.shape[0], left : left + coverage.shape[1]]
            np.maximum(place, coverage[: place.shape[0], : place.shape[1]], out=place)
        pen_x, gap = pen_x + word.width, next_gap
    left, _, width, _ = cv2.boundingRect(canvas)
    canvas, scale = canvas[:, left : left + max(width, 1)], text_height / MASTER_HEIGHT
    size = max(1, round(width * scale * pen.stretch)), round(ROWS * scale)
    if scale < 0.7:
        canvas = cv2.blur(canvas, (2, 2) if scale > 0.4 else (3, 3))
    return cv2.resize(canvas, size)


def text_of(words: list[SetWord]) -> str:
    return "".join(("" if word.attached else " ") + word.text for word in words).strip()
