"""Typesets formulas with pdfLaTeX, and finds where each token's ink went.

Every token is set in a colour of its own. Blue is always 0, and so gives the ink's coverage.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

import cv2
import numpy as np
import pypdfium2 as pdfium

from docanalysis.arrays import Array
from docanalysis.errors import InputError
from docanalysis.formulas.symbols import ACCENTS, ARRAYS, FONTS, FRACTION, RELATIONS
from docanalysis.formulas.tree import Atom, Row, placed_tokens, row_of
from docanalysis.formulas.writing import Writer, is_tall

# Packages of maths fonts, and how often each is drawn. The first is TeX's own Computer Modern.
_FONT_PACKAGES = {
    "amsfonts": 22,
    "mathptmx": 5,
    "txfonts": 4,
    "stix": 2,
    "stix2": 2,
    "mathpazo": 2,
    "pxfonts": 1,
    "fourier": 1,
    "kpfonts": 1,
    "cmbright": 1,
    "eulervm": 1,
    "arev": 1,
}
_PREAMBLE = r"""\documentclass{article}\usepackage{amsmath,amssymb}
\pdfhorigin=4pt \pdfvorigin=4pt \pdfcompresslevel=0
\def\C#1 #2;{\pdfliteral direct{#1 #2 0 rg #1 #2 0 RG}}
\def\F#1{\setbox0\hbox{$#1$}\pdfpagewidth=\dimexpr\wd0+8pt\relax
\pdfpageheight=\dimexpr\ht0+\dp0+8pt\relax\immediate\write\heights{\number\ht0}\shipout\box0}
\newwrite\heights\immediate\openout\heights=heights.txt
"""
#: Points: the text height of 10 point type, and the margin round a formula.
_TEXT_HEIGHT, _MARGIN = 6.6, 4
#: Colours are this many levels apart, so that blending with the paper cannot confuse two.
_LEVELS, _COLOURS = 12, 21
MOST_TOKENS = _COLOURS**2 - 1


@dataclass(frozen=True)
class SetFormula:
    #: Each atom's `place` is the x, y of the middle of its ink, or None.
    row: Row
    #: uint8, cut to the ink.
    coverage: Array
    #: Pixels from the top.
    baseline: float


def typeset(
    random: Random, rows: Sequence[Row], text_height: float, *, display: bool
) -> Iterator[SetFormula]:
    """All in one font. Leaves out what TeX cannot set."""
    installed = _installed_packages()
    package = random.choices(installed, [_FONT_PACKAGES[name] for name in installed])[0]
    numbered = [
        row_of((token, number) for number, (token, _) in enumerate(tokens, 1))
        for row in rows
        if len(tokens := list(placed_tokens(row))) <= MOST_TOKENS
    ]
    style = r"\displaystyle" * display
    body = "\n".join(rf"\F{{{style}{_Author(random).row(row)}}}" for row in numbered)
    source = rf"{_PREAMBLE}\usepackage{{{package}}}\begin{{document}}{body}\end{{document}}"
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "set.tex").write_text(source)
        command = ["pdflatex", "-interaction=batchmode", "-no-shell-escape", "set.tex"]
        subprocess.run(command, cwd=scratch, capture_output=True, check=False)
        heights = Path(scratch, "heights.txt").read_text().split()
        if len(heights) != len(numbered):
            raise InputError(f"pdflatex could not set formulas with the package {package}")
        scale = text_height / _TEXT_HEIGHT
        with closing(pdfium.PdfDocument(Path(scratch, "set.pdf"))) as document:
            for row, height, page in zip(numbered, heights, document, strict=True):
                if page.get_width() < 1000:
                    baseline = (_MARGIN + int(height) / 2**16) * scale * 72 / 72.27
                    yield _located(row, page.render(scale).to_numpy(), baseline)


@cache
def _installed_packages() -> list[str]:
    if not shutil.which("pdflatex"):
        raise InputError("formulas need pdflatex: docs/training.md lists the packages")
    names = [f"{name}.sty" for name in _FONT_PACKAGES]
    found = subprocess.run(["kpsewhich", *names], capture_output=True, text=True, check=False)
    return [Path(path).stem for path in found.stdout.splitlines() if path]


def _located(row: Row, bgr: Array, baseline: float) -> SetFormula:
    coverage = 255 - bgr[..., 0]
    left, top, width, height = cv2.boundingRect(coverage)
    ys, xs = np.nonzero(coverage > 110)
    blue, green, red = bgr[ys, xs, :3].T.astype(np.float32)
    high, low = (np.rint((part - blue) / (1 - blue / 255) / _LEVELS) for part in (red, green))
    numbers = (high * _COLOURS + low).clip(0, MOST_TOKENS).astype(int)
    counts, x, y = (np.bincount(numbers, w, MOST_TOKENS + 1) for w in (None, xs - left, ys - top))
    placed, shared = [], None
    for token, number in placed_tokens(row):
        inked = number is not None and counts[number] > 2
        place = [round(axis[number] / counts[number]) for axis in (x, y)] if inked else None
        # A lone letter under an accent or in a font has its owner's colour.
        placed.append((token, place or (shared if number else None)))
        shared = place if token in ACCENTS or token in FONTS else None
    return SetFormula(
        row_of(placed), coverage[top : top + height, left : left + width].copy(), baseline - top
    )


def _colour(atom: Atom) -> str:
    high, low = divmod(atom.place or 0, _COLOURS)
    return rf"\C{high * _LEVELS / 255:.4f} {low * _LEVELS / 255:.4f};"


class _Author(Writer):
    """Has habits of spacing and sizing, as every author does."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._loose = random.choice([0, 0, 0.05, 0.3])
        self._round_relations = random.choices(["", r"\,", r"\;", "~"], [16, 1, 1, 2])[0]
        self._staggers = random.random() < 0.12

    def bracket_sizes(self, inside: Row) -> tuple[str, str]:
        sizes = [(r"\left", r"\right"), ("", ""), (r"\bigl", r"\bigr"), (r"\Bigl", r"\Bigr")]
        if any(atom.token in ARRAYS for atom in inside):
            return sizes[0]
        return self._random.choices(sizes, [16, 3, 1, 2] if is_tall(inside) else [8, 40, 1, 1])[0]

    def gap(self, before: Atom, after: Atom, *, tight: bool) -> str:
        random = self._random
        if before.token in "0123456789." and after.token in "0123456789.":
            return ""
        if tight:
            return r"\," if random.random() < 0.01 else ""
        if before.token == "," and random.random() < 0.25:
            return random.choice([r"\;", "~", r"\quad ", r"\quad ", r"\qquad "])
        if any(a.token == r"\mathrm" and len(a.arguments[0]) > 2 for a in (before, after)):
            return random.choice(["", r"\,", "~", r"\quad "])
        if before.token in RELATIONS or after.token in RELATIONS:
            return self._round_relations
        loose = 0.3 if after.token in ",." and not before.token.isdigit() else self._loose
        return random.choice([r"\,", r"\,", r"\;", "~"]) if random.random() < loose else ""

    def nucleus(self, atom: Atom, size: str) -> str:
        written = super().nucleus(atom, size)
        if atom.token == FRACTION and self._random.random() < 0.04:
            written = written.replace(FRACTION, r"\tfrac", 1)
        if atom.token in (r"\int", r"\sum", r"\lim") and self._random.random() < 0.06:
            written += r"\limits" if atom.token == r"\int" else r"\nolimits"
        return _colour(atom) + written

    def cell(self, row: Row) -> str:
        return r"\displaystyle" * (len(row) > 6) + super().cell(row)

    def scripts(self, atom: Atom) -> str:
        if self._staggers and atom.below and atom.above and atom.token.isalpha():
            parts = ["_" + self.group(atom, atom.below), "^" + self.group(atom, atom.above)]
            return "{}".join(self._random.sample(parts, 2))
        return super().scripts(atom)

    def group(self, owner: Atom, row: Row, *, tight: bool = False) -> str:
        wraps = (owner.token in ACCENTS or owner.token in FONTS) and row is owner.arguments[0]
        if wraps and len(row) == 1 and not any(row[0].rows):
            return f"{{{row[0].token}}}"  # TeX centres an accent only on a bare letter.
        # TeX may draw a limit or a numerator before its owner's ink.
        return f"{{{self.row(row, tight=tight or wraps)}{_colour(owner)}}}"
