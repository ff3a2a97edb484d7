"""New formulas from known ones: parts of them, with other letters and digits."""

import string
from collections.abc import Collection
from dataclasses import replace
from random import Random

from docanalysis.formulas.symbols import (
    ARRAYS,
    BRACKETS,
    FONTS,
    GREEK,
    NEXT_CELL,
    NEXT_ROW,
    OPERATORS,
    RELATIONS,
)
from docanalysis.formulas.tree import Atom, Row, atoms, mapped

_JOINTS = {*RELATIONS, *OPERATORS, ","} - {r"\dagger", "*"}
_KINDS = [string.ascii_lowercase, string.ascii_uppercase, string.digits, list(GREEK)]


def random_part(random: Random, row: Row) -> Row:
    """A run of whole terms, with its brackets matched, from the row or one inside it."""
    inner = [
        part
        for atom in atoms(row)
        for part in atom.arguments
        if len(part) > 2 and atom.token not in (*ARRAYS, *FONTS)
    ]
    row = random.choice(inner) if inner and random.random() < 0.15 else row
    depth, joints = 0, [-1]
    for index, atom in enumerate(row):
        depth += (atom.token in BRACKETS) - (atom.token in BRACKETS.values())
        if not depth and atom.token in _JOINTS and not any(atom.rows):
            joints.append(index)
    start, end = sorted(random.sample([*joints, len(row)], 2))
    signed = start >= 0 and row[start].token == "-"
    return row[start + 1 - signed : end] or row


def renamed(random: Random, row: Row, share: float, known: Collection[str] | None = None) -> Row:
    """With `share` of the letters and digits each replaced throughout by another of its kind."""
    names = {}
    for token in sorted({atom.token for atom in atoms(row)} - {"", NEXT_CELL, NEXT_ROW}):
        kinds = [kind for kind in _KINDS if token in list(kind)]
        if kinds and (random.random() < share or (known is not None and token not in known)):
            names[token] = random.choice(
                [t for t in kinds[0] if known is None or t in known] or [token]
            )

    def rename(atom: Atom) -> Atom:
        return replace(atom, token=names[atom.token]) if atom.token in names else atom

    return mapped(row, lambda inner: tuple(map(rename, inner)))
