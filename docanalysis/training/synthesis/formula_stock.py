"""Invented formulas, typeset ahead in shelves of one font each, for lines and pages to draw on."""

from collections.abc import Iterator
from functools import cache, cached_property
from random import Random

from docanalysis.formulas.symbols import OPERATORS, RELATIONS, SYMBOLS
from docanalysis.formulas.tree import Row
from docanalysis.text.ctc import FORMULA
from docanalysis.training.synthesis.maths import invent_formula
from docanalysis.training.synthesis.phrases import ALPHABET
from docanalysis.training.synthesis.tex import SetFormula, typeset
from docanalysis.training.synthesis.typefaces import MASTER_HEIGHT, Glyph

_SHELVES = 40
_PLAIN = SYMBOLS | {"-": "-", "*": "*", r"\epsilon": "ε", r"\sum": "Σ", r"\ldots": "..."}


class Shelf:
    """At `MASTER_HEIGHT`."""

    def __init__(self, number: int) -> None:
        self._number = number

    @cached_property
    def inline(self) -> list[tuple[Glyph, str]]:
        """Each as one glyph, with what the CRNN is to read there."""
        return [
            (Glyph(one.coverage, 2, -round(one.baseline), width + 4), _spelled(one.row))
            for one in self._typeset("inline", 250)
            if (width := one.coverage.shape[1]) < 16 * MASTER_HEIGHT
        ]

    @cached_property
    def displayed(self) -> list[SetFormula]:
        return [*self._typeset("display", 80), *self._typeset("worded", 12)]

    def _typeset(self, kind: str, count: int) -> Iterator[SetFormula]:
        random = Random(f"{kind} {self._number}")
        rows = [invent_formula(random, kind) for _ in range(count)]
        return typeset(Random(self._number), rows, MASTER_HEIGHT, display=kind != "inline")


_shelf = cache(Shelf)


def random_shelf(random: Random) -> Shelf:
    return _shelf(random.randrange(_SHELVES))


def with_formulas(random: Random, words: Iterator[str], share: float) -> Iterator[str]:
    for word in words:
        yield word
        if random.random() < share:
            yield random.choice(["_", "_", "_", "_", "_,", "_,", "_.", "(_)"]).replace("_", FORMULA)


def _spelled(row: Row) -> str:
    """Plain text, if the formula is flat and within the alphabet."""
    text = ""
    for atom in row:
        characters = _PLAIN.get(atom.token, FORMULA)
        if any(atom.rows) or not set(characters) <= set(ALPHABET) - {FORMULA}:
            return FORMULA
        spaced = text[-1:] not in " (" and (atom.token in RELATIONS or atom.token in OPERATORS)
        text += f" {characters} " if spaced else characters + " " * (atom.token == ",")
    return text.strip()
