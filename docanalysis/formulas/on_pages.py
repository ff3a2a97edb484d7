"""Reads the mathematics on a page: displayed formulas, and what the CRNN marked in its lines."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from docanalysis.arrays import Grey
from docanalysis.errors import InputError
from docanalysis.formulas.parsing import parse_latex
from docanalysis.formulas.reader import FormulaReader
from docanalysis.formulas.symbols import DIGITS, FONTS, FUNCTIONS
from docanalysis.formulas.tree import Atom, Row
from docanalysis.formulas.writing import bracket_pairs, to_latex
from docanalysis.text.ctc import FORMULA
from docanalysis.text.reader import LineReading
from docanalysis.text.strips import ABOVE_BASELINE, BELOW_BASELINE, STRIP_ROWS, cut_strip
from docanalysis.text.words import Maths, Word

#: An inline formula is cut out this many times larger than the CRNN sees it.
_ZOOM = 2
_PLAIN = {mark: mark for mark in ",.;:!()[]-/"} | DIGITS | FUNCTIONS | {r"\%": "%"}


class PageMaths:
    def __init__(self, models: Path | None) -> None:
        self._reader = FormulaReader(models)

    def displayed(self, image: Grey) -> Maths:
        try:
            read = self._reader.read_image(image, "abm-print")
        except InputError:  # Too large to be one formula. It keeps its box.
            read = None
        return Maths(read.latex, read.confidence, read.doubtful) if read else Maths("", 0, True)

    def with_inline(self, page: Grey, line: LineReading) -> LineReading:
        strip, words = cut_strip(page, line.track, _ZOOM * STRIP_ROWS), list(line.words)
        for index, word in enumerate(words):
            if word.text == FORMULA:
                before = words[index - 1].text[-1] if word.attached else ""
                after = "".join(w.text[0] for w in words[index + 1 : index + 2] if w.attached)
                words[index] = _as_read(word, self.displayed(_cut_out(strip, word)), before, after)
        return replace(line, words=words)


def _cut_out(strip: Grey, word: Word) -> Grey:
    """On paper, and without what reaches in from the lines above and below."""
    paper = int(np.quantile(strip, 0.75))
    image = strip[:, max(0, int(_ZOOM * (word.left - 1))) : int(_ZOOM * (word.right + 1)) + 1]
    image = np.pad(image, ((0, 0), (4 * _ZOOM,) * 2), constant_values=paper)
    _, ink = cv2.threshold(image, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ink)
    top, bottom = stats[:, 1], stats[:, 1] + stats[:, 3]
    rim = 0.35 * len(image) / (ABOVE_BASELINE + BELOW_BASELINE)
    strangers = (top == 0) & (bottom < rim) | (bottom == len(image)) & (top > len(image) - rim)
    image[cv2.dilate(strangers.view(np.uint8)[labels], np.ones((3, 3), np.uint8)) > 0] = paper
    return np.pad(image, ((4 * _ZOOM,) * 2, (0, 0)), constant_values=paper)


def _as_read(word: Word, maths: Maths, before: str, after: str) -> Word:
    """`before` and `after` are the characters that touch the formula, which ABM may see too."""
    if maths.latex:
        row = parse_latex(maths.latex)
        paired = {end for pair in bracket_pairs(row) for end in pair}
        start = int(row[0] == Atom(before) and before in "([" and 0 not in paired)
        stop = int(row[-1] == Atom(after) and after in ",.;:)]" and len(row) - 1 not in paired)
        row = row[start : len(row) - stop] or row
        if plain := _plain_text(row, in_word=(before + after).isalpha()):
            return replace(word, text=plain, confidence=maths.confidence)
        maths = replace(maths, latex=to_latex(row))
    return replace(word, text=f"${maths.latex}$", confidence=maths.confidence, maths=maths)


def _plain_text(row: Row, *, in_word: bool) -> str:
    """Its text, if it is only an ordinary word or number. A bold letter alone is a vector."""
    text = ""
    for atom in row:
        letters = "".join(letter.token for part in atom.arguments for letter in part)
        if atom.below or atom.above:
            return ""
        if atom.token == r"\mathrm" or (atom.token in FONTS and (in_word or len(letters) > 1)):
            text += letters
        elif atom.token in _PLAIN or atom.token.isalpha():
            text += _PLAIN.get(atom.token, atom.token)
        else:
            return ""
    return text
