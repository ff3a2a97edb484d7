"""Sets one line of text from cached glyphs, which is ten times faster than shaping it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

import cv2
import numpy as np

from docanalysis.arrays import Array
from docanalysis.graph.spacing import unspaced
from docanalysis.text.ctc import FORMULA
from docanalysis.training.synthesis.typefaces import (
    MASTER_HEIGHT,
    Catalogue,
    Family,
    Glyph,
    Typeface,
)

#: The rows of a set line, and the row under its baseline, at `MASTER_HEIGHT`.
ROWS, BASELINE = 64, 46
_LIGATURES = {"fi": "ﬁ", "fl": "ﬂ", "ff": "ﬀ"}
_KERNED_AFTER, _KERNED_BEFORE = "TVWYPF", "aeouyA.,"
_BULLETS = "••••■▪●◆◦"
#: Marks that start a word which is set small, raised or lowered, and joined to the word before.
SUPERSCRIPT, SUBSCRIPT = "\x01", "\x02"
#: Marks that start a word which is followed by extra space.
TABBED = "\x03"


@dataclass(frozen=True)
class Pen:
    """A way of setting type. Lengths are in text heights."""

    face: Typeface
    #: Used for the odd emphasised word.
    accent_face: Typeface
    #: Typewriters had many kinds of figures, and few survive as fonts, so they borrow others'.
    figure_face: Typeface
    symbol_face: Typeface
    #: Sets every character beyond ASCII, in a script other than Latin.
    script_face: Typeface | None = None
    #: Between an ideograph and a Latin word or a number.
    script_gap: float = 0
    bullet: str = "•"
    tracking: float = 0
    word_space: float = 1
    stretch: float = 1
    #: How far a typewriter or worn type strays from its place, and from full ink.
    wobble: float = 0
    unevenness: float = 0
    small_capitals: bool = False
    ligatures: bool = False
    space_before_marks: float = 0
    #: What may stand for `FORMULA` in a word, each with its text.
    formulas: Sequence[tuple[Glyph, str]] = ()


def random_pen(
    random: Random, fonts: Catalogue, family: Family, *, bold: bool = False, italic: bool = False
) -> Pen:
    typed = family.genre == "typewriter"
    worn = random.random() < {"typewriter": 0.6, "serif": 0.25, "script": 1, "hand": 1}.get(
        family.genre, 0.05
    )
    tracking = random.gauss(0, 0.025) if random.random() < 0.93 else random.uniform(0.05, 0.3)
    face = family.face(random, bold=bold, italic=italic)
    lender = fonts.family(random, script=2, typewriter=2, sans=1, serif=2)
    pen = Pen(
        face=face,
        figure_face=lender.face(random) if typed and random.random() < 0.3 else face,
        symbol_face=fonts.symbols.face(random),
        bullet=random.choice(_BULLETS),
        accent_face=family.face(random, bold=random.random() < 0.4, italic=random.random() < 0.7),
        tracking=tracking - (random.uniform(0, 0.08) if typed else 0),
        word_space=random.uniform(0.95, 1.05) if typed else random.triangular(0.5, 1.6, 0.9),
        stretch=random.lognormvariate(-0.06 if typed else 0, 0.09),
        wobble=random.uniform(0, 0.045) * worn,
        unevenness=random.uniform(0, 0.55) * worn,
        small_capitals=not typed and random.random() < 0.035,
        ligatures=family.genre == "serif" and random.random() < 0.7,
        space_before_marks=random.uniform(0.1, 0.4) if worn and random.random() < 0.3 else 0,
    )
    return _in_script(random, pen, random.choice(fonts.script), bold) if fonts.script else pen


def _in_script(random: Random, pen: Pen, family: Family, bold: bool) -> Pen:
    """Latin letters come from the script's own font, or from another."""
    own = family.face(random, bold=bold)
    if random.random() < 0.4:
        pen = replace(pen, face=own, figure_face=own, accent_face=own)
    return replace(
        pen,
        script_face=own,
        script_gap=random.choice([0, random.uniform(0, 0.45)]),
        tracking=max(pen.tracking, -0.03) + random.choice([0, 0, random.uniform(0, 0.15)]),
        wobble=pen.wobble / 2,
        small_capitals=False,
    )


@dataclass(frozen=True)
class SetWord:
    text: str
    #: Each glyph, its x from the start of the word and its rise, in master pixels.
    glyphs: list[tuple[Glyph, float, float]]
    width: float
    attached: bool
    #: Whether a space follows it, even in a script that has none.
    tabbed: bool = False


def set_word(random: Random, pen: Pen, word: str) -> SetWord:
    """Characters that the face lacks are left out, of the text too."""
    if FORMULA in word:
        return _set_formula(random, pen, word)
    face = pen.accent_face if random.random() < 0.03 else pen.face
    rise = {SUPERSCRIPT: 0.42, SUBSCRIPT: -0.2}.get(word[:1], 0)

    def face_of(character: str) -> Typeface:
        if pen.script_face and not character.isascii() and pen.script_face.has(character):
            return pen.script_face
        own = pen.figure_face if character.isdigit() and face is pen.face else face
        return own if character.isalpha() or own.glyph(character) else pen.symbol_face

    text = "".join(c for c in word if c.isprintable() and face_of(c).glyph(c))
    shown = text.replace("•", pen.bullet)
    if pen.ligatures and not pen.small_capitals and "f" in shown:
        for letters, ligature in _LIGATURES.items():
            shown = shown.replace(letters, ligature) if face.glyph(ligature) else shown
    glyphs, x, previous = [], 0.0, " "
    for character in shown:
        capital = pen.small_capitals and character.islower() and len(character.upper()) == 1
        glyph = face_of(character).glyph(
            character.upper() if capital else character, small=capital or rise != 0
        )
        if glyph is None:
            return SetWord("", [], 0, False)
        if character in ",;:!?":
            x += pen.space_before_marks * MASTER_HEIGHT
        if pen.ligatures and previous in _KERNED_AFTER and character in _KERNED_BEFORE:
            x -= 0.1 * MASTER_HEIGHT
        glyphs.append((glyph, x, rise * MASTER_HEIGHT))
        # Wide punctuation is often set on half its square.
        pinched = pen.ligatures and pen.space_before_marks == 0 and character in "，。、；：）》"
        x += glyph.advance * (0.6 if pinched and random.random() < 0.5 else 1)
        x += pen.tracking * MASTER_HEIGHT
        previous = character
    if word[:1] == TABBED:
        x += random.uniform(0, 1.3) * MASTER_HEIGHT
    # Small capitals are read as the capitals that they look like.
    text = text.upper() if pen.small_capitals else text
    return SetWord(text, glyphs, x, rise != 0, word[:1] == TABBED)


def _set_formula(random: Random, pen: Pen, word: str) -> SetWord:
    glyph, text = random.choice(pen.formulas)
    before, after = (set_word(random, pen, part) for part in word.split(FORMULA))
    end = before.width + glyph.advance
    following = [(mark, end + x, rise) for mark, x, rise in after.glyphs]
    glyphs = [*before.glyphs, (glyph, before.width, 0), *following]
    return SetWord(before.text + text + after.text, glyphs, end + after.width, False)


def space_width(pen: Pen) -> float:
    """In master pixels, before stretching."""
    space = pen.face.glyph(" ")
    natural = max(space.advance if space else 0, 0.33 * MASTER_HEIGHT)
    return natural * pen.word_space + 2.5 * max(pen.tracking, 0) * MASTER_HEIGHT


def gap_between(pen: Pen, before: SetWord | None, after: SetWord, space: float) -> float:
    """In master pixels."""
    if before is None or after.attached:
        return 0
    if _spaced(before, after):
        return space
    mixed = before.text[-1].isascii() or after.text[0].isascii()
    return pen.script_gap * MASTER_HEIGHT * mixed


def _spaced(before: SetWord, after: SetWord) -> bool:
    return not after.attached and (before.tabbed or not unspaced(before.text, after.text))


def draw_words(
    random: Random, pen: Pen, words: list[SetWord], space: float, text_height: float
) -> Array:
    """uint8 coverage, cut to the ink at both ends, with its baseline `BASELINE / ROWS` down."""
    margin = MASTER_HEIGHT
    gaps = [space * (_uneven_space(random, w.text) if pen.wobble else 1) for w in words]
    canvas: Array = np.zeros(
        (ROWS, int(sum(w.width for w in words) + sum(gaps)) + (4 + len(words) // 4) * margin),
        np.uint8,
    )
    pen_x, gap, wobble = float(margin), 0.0, pen.wobble * MASTER_HEIGHT
    for before, word, next_gap in zip([None, *words], words, gaps, strict=False):
        pen_x += gap_between(pen, before, word, gap)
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


def _uneven_space(random: Random, after: str) -> float:
    """Typists double the space after a stop, and compositors pinch it after a comma."""
    low, high = {".": (0.7, 2.2), ":": (0.7, 2.2), ",": (0.4, 1.2)}.get(after[-1], (0.85, 1.15))
    return random.uniform(low, high)


def text_of(words: list[SetWord]) -> str:
    pairs = zip([None, *words], words, strict=False)
    return "".join(
        " " * bool(before and _spaced(before, word)) + word.text for before, word in pairs
    )
