"""A typeface whose letters are one writer's real pen strokes."""

from random import Random

import numpy as np

from docanalysis.ink.strokes import draw
from docanalysis.training.synthesis.handwriting import SPAN_OF, aspect, fitted
from docanalysis.training.synthesis.recombination import InkBank
from docanalysis.training.synthesis.typefaces import MASTER_HEIGHT, Glyph, Typeface

#: Characters that formulas lack or name otherwise, and the symbols that stand in for them.
_TOKENS = {"≤": r"\leq", "≥": r"\geq", "{": r"\{", "}": r"\}", "O": "0"} | {
    c: c.lower() for c in "KUWZ"
}
_SIGNS = "+-=<>≤≥"
_MARGIN = 3


class InkFace(Typeface):
    """What no formula holds is borrowed from `lender`."""

    def __init__(self, random: Random, bank: InkBank, lender: Typeface) -> None:
        super().__init__(lender.path, 0, "")
        self._random, self._bank, self._lender = random, bank, lender
        self._writer, self._weight = bank.writer(random), random.uniform(1.3, 3.2)
        self._x_height = random.triangular(0.42, 0.85, 0.62)
        self._spacing = random.triangular(-0.1, 0.4, 0.1)

    def glyph(self, character: str, *, small: bool = False) -> Glyph | None:
        token = _TOKENS.get(character, character)
        if token not in self._bank or not (character in SPAN_OF or character in _SIGNS):
            return self._lender.glyph(character, small=small)
        # A hand never quite repeats itself.
        key = character, self._random.random() < 0.5
        if key not in self._glyphs:
            self._glyphs[key] = self._write(character, token)
        return self._glyphs[key]

    def _write(self, character: str, token: str) -> Glyph:
        random, real = self._random, self._bank.symbol(self._random, self._writer, token)
        shape, scale = aspect(real), MASTER_HEIGHT * random.lognormvariate(0, 0.09)
        if span := SPAN_OF.get(character):
            top, bottom = np.interp(span, [-1.5, -1, 0, 1], [-1, -self._x_height, 0, 0.5]).tolist()
            width = (bottom - top) * min(shape, 2.2)
        else:
            width, height = 0.65 * min(shape, 1), 0.65 * min(1 / shape, 1)
            top, bottom = -0.42 - height / 2, -0.42 + height / 2
        coverage = draw(fitted(real, 0, 0, width, bottom - top), scale, self._weight, _MARGIN)
        advance = (width + self._spacing + random.gauss(0.04, 0.04)) * scale
        return Glyph(coverage, -_MARGIN, round(top * scale) - _MARGIN, max(advance, 4))
