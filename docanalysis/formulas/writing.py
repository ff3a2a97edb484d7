"""A formula's one canonical spelling in LaTeX."""

import re
from collections.abc import Iterable

from docanalysis.formulas.symbols import (
    ARRAYS,
    BRACKETS,
    FRACTION,
    LARGE_OPERATORS,
    NEXT_CELL,
    NEXT_ROW,
    OPERATORS,
    RELATIONS,
    ROOT,
)
from docanalysis.formulas.tree import Atom, Row, atoms

_TALL = {FRACTION, r"\binom", *ARRAYS, *LARGE_OPERATORS}
_SPACED = {*RELATIONS, *OPERATORS, NEXT_CELL, NEXT_ROW}
_ENDS_IN_COMMAND = re.compile(r"\\[a-zA-Z]+$")


def to_latex(row: Row) -> str:
    return Writer().row(row)


def is_tall(row: Row) -> bool:
    return any(atom.token in _TALL for atom in atoms(row))


def array_cells(row: Row) -> list[list[Row]]:
    lines: list[list[Row]] = [[()]]
    for atom in row:
        if atom.token == NEXT_ROW:
            lines.append([()])
        elif atom.token == NEXT_CELL:
            lines[-1].append(())
        else:
            lines[-1][-1] += (atom,)
    return lines


def bracket_pairs(row: Row) -> list[tuple[int, int]]:
    """The indices of brackets that match. The pairs nest, and never cross."""
    pairs: list[tuple[int, int]] = []
    opened: list[int] = []
    for index, atom in enumerate(row):
        waiting = [start for start in opened if BRACKETS[row[start].token] == atom.token]
        if waiting and (atom.token not in BRACKETS or waiting[-1] == opened[-1]):
            pairs.append((waiting[-1], index))
            del opened[opened.index(waiting[-1]) :]
        elif atom.token in BRACKETS and not (atom.below or atom.above):
            opened.append(index)
    return pairs


class Writer:
    """The synthesiser overrides its choices, to typeset as many different authors would."""

    def row(self, row: Row, *, tight: bool = False) -> str:
        sizes = dict.fromkeys(range(len(row)), ("", ""))
        pairs = bracket_pairs(row)
        for start, end in pairs:
            left, right = self.bracket_sizes(row[start + 1 : end])
            sizes[start], sizes[end] = (left, ""), (right, "")
        for index, atom in enumerate(row[1:]):
            unpaired = all(index != start for start, _ in pairs)
            bare = not (row[index].below or row[index].above)
            if atom.token in ARRAYS and row[index].token == r"\{" and unpaired and bare:
                sizes[index], sizes[index + 1] = (r"\left", ""), ("", r"\right.")
        parts = []
        for index, atom in enumerate(row):
            before, after = sizes[index]
            gap = self.gap(row[index - 1], atom, tight=tight or index == 1) if index else ""
            gap = " " if index == 1 and not tight and atom.token in _SPACED and not gap else gap
            parts += [gap, self.nucleus(atom, before), self.scripts(atom), after]
        return joined(parts)

    def bracket_sizes(self, inside: Row) -> tuple[str, str]:
        return (r"\left", r"\right") if is_tall(inside) else ("", "")

    def gap(self, before: Atom, after: Atom, *, tight: bool) -> str:
        spaced = before.token in _SPACED or after.token in _SPACED or before.token == ","
        return " " if spaced and not tight else ""

    def nucleus(self, atom: Atom, size: str) -> str:
        if atom.token in ARRAYS:
            lines = array_cells(atom.arguments[0])
            columns = ARRAYS[atom.token] * max(map(len, lines))
            body = r" \\ ".join(" & ".join(map(self.cell, line)) for line in lines)
            return rf"\begin{{array}}{{{columns}}} {body} \end{{array}}"
        groups = [self.group(atom, argument) for argument in atom.arguments]
        if atom.token == ROOT:
            return rf"\sqrt[{groups[0] if ']' in groups[0] else groups[0][1:-1]}]{groups[1]}"
        return joined([size, atom.token or "{}", *groups])

    def cell(self, row: Row) -> str:
        # After a row break, LaTeX would take these for the break's own options.
        return ("{}" if row and row[0].token in ("[", "*") else "") + self.row(row)

    def scripts(self, atom: Atom) -> str:
        marked = ("_", atom.below), ("^", atom.above)
        return "".join(mark + self.group(atom, row, tight=True) for mark, row in marked if row)

    def group(self, owner: Atom, row: Row, *, tight: bool = False) -> str:
        return f"{{{self.row(row, tight=tight)}}}"


def joined(parts: Iterable[str]) -> str:
    """With a space only where a letter would run into a command's name."""
    written: list[str] = []
    for part in filter(None, parts):
        if written and part[0].isalpha() and _ENDS_IN_COMMAND.search(written[-1]):
            written.append(" ")
        written.append(part)
    return "".join(written)
