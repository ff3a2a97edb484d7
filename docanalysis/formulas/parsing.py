"""Reads LaTeX as people write it. Spellings that draw the same picture give the same tree."""

import re
from collections import deque
from dataclasses import replace

from docanalysis.errors import InputError
from docanalysis.formulas.symbols import (
    ARITY,
    ARRAYS,
    CENTRED,
    FLUSH,
    FONTS,
    FUNCTIONS,
    NEXT_CELL,
    NEXT_ROW,
    ROOT,
    SQUARE_ROOT,
    SYMBOLS,
    shows_font,
)
from docanalysis.formulas.tree import Atom, Row, atoms

_LEXEME = re.compile(r"\\(?:begin|end)\s*\{\w+\*?\}|\\[a-zA-Z]+|\\.|\S")
_NO_INK = re.compile(r"\\(?:left|right)\s*\.|\\(?:[hv]space\s*\*?|label)\s*\{[^{}]*\}|\\$")
_SPACING = {"\\ "} | set(
    r"""$ ~ \, \; \: \! \quad \qquad \enspace \thinspace \left \right \big \Big \bigg \Bigg \bigl
    \bigr \Bigl \Bigr \biggl \biggr \Biggl \Biggr \limits \nolimits \displaystyle \textstyle
    \scriptstyle \scriptscriptstyle \nonumber \it \mit \mathit""".split()
)
_RENAMED = r"""\lt < \gt > \le \leq \leqslant \leq \ge \geq \geqslant \geq \ne \neq \to \rightarrow
    \lbrack [ \rbrack ] \lbrace \{ \rbrace \} \vert | \mid | \Vert \| \parallel \| \dots \ldots
    \dfrac \frac \tfrac \frac \dag \dagger \ast * \bot \perp \land \wedge \lor \vee \colon :
    \cdotp \cdot \sp ^ \sb _ \backslash \setminus \bigtriangleup \triangle \varnothing \emptyset
    \operatorname \mathrm \text \mathrm \textrm \mathrm \mbox \mathrm \boldsymbol \mathbf
    \overset \stackrel \Box \square""".split()
_SYNONYMS = {character: token for token, character in SYMBOLS.items() if not character.isascii()}
_SYNONYMS |= dict(zip(_RENAMED[::2], _RENAMED[1::2], strict=True))
#: These hold to the end of their group.
_SWITCHES = {r"\rm": r"\mathrm", r"\bf": r"\mathbf", r"\cal": r"\mathcal"}
_ENVIRONMENTS = {
    "array": ("", ""),
    "matrix": ("", ""),
    "pmatrix": ("(", ")"),
    "bmatrix": ("[", "]"),
    "vmatrix": ("|", "|"),
    "cases": (r"\{", ""),
}
_DEEPEST = 40


def parse_latex(latex: str) -> Row:
    """Raises `InputError` for what the vocabulary cannot spell."""
    text = _NO_INK.sub(" ", re.sub(r"\\operatorname\s*\*", r"\\mathrm", latex.strip()))
    lexemes = (_SYNONYMS.get(found, found) for found in _LEXEME.findall(text))
    row = _row(deque(lexeme for lexeme in lexemes if lexeme not in _SPACING), None, 0)
    if not row:
        raise InputError("the formula is empty")
    return checked(row)


def canonical_token(spelling: str) -> str:
    token = _SYNONYMS.get(spelling, spelling)
    return f"\\{token}" if f"\\{token}" in FUNCTIONS or token in "{}" else token


def with_script(row: list[Atom], *, below: Row = (), above: Row = ()) -> list[Atom]:
    """Primes aside, a second script on one side has no canonical spelling."""
    base = row[-1] if row else Atom("")
    primed = all(atom.token == r"\prime" for atom in base.above)
    if (below and base.below) or (above and not primed) or base.token in (NEXT_CELL, NEXT_ROW):
        raise InputError("the formula has a script on a script")
    if not (below or above):
        return row
    return [*row[:-1], replace(base, below=base.below + below, above=base.above + above)]


def checked(row: Row) -> Row:
    """The row, if the decoders' grammar could write it."""
    for owner, inner in [("", row), *((a.token, r) for a in atoms(row) for r in a.rows)]:
        for index, atom in enumerate(inner):
            breaks = owner in ARRAYS and atom.token in (NEXT_CELL, NEXT_ROW)
            if not (atom.token in SYMBOLS or atom.token in ARITY or breaks or not atom.token):
                raise InputError(f"the formula has {atom.token}, which is not in the vocabulary")
            if not all(atom.arguments) or (index and not atom.token):
                raise InputError("the formula has an empty argument or a script on nothing")
    return row


def _row(rest: deque[str], end: str | None, depth: int) -> Row:
    row: list[Atom] = []
    while rest and rest[0] != end:
        if rest[0] in _SWITCHES:
            font = _SWITCHES[rest.popleft()]
            return _merged([*row, *_in_font(font, _row(rest, end, depth + 1))])
        if rest[0] == "'":
            rest.popleft()
            row = with_script(row, above=(Atom(r"\prime"),))
        elif rest[0] in ("_", "^"):
            side = "below" if rest.popleft() == "_" else "above"
            script = _item(rest, depth + 1)
            if len(script) == 1 and not script[0].token and not script[0].below:
                script = script[0].above  # A prime inside a superscript is raised only once.
            row = with_script(row, **{side: script})
        else:
            item = _item(rest, depth + 1)
            if item and not item[0].token:  # Staggered indices belong to the symbol before.
                row, item = with_script(row, below=item[0].below, above=item[0].above), item[1:]
            row += item
    if end is not None:
        if not rest:
            raise InputError(f"the formula lacks a closing {end}")
        rest.popleft()
    return _merged(row)


def _item(rest: deque[str], depth: int) -> Row:
    """One symbol, group, or command with its arguments."""
    if not rest or depth > _DEEPEST:
        raise InputError("the formula ends early or is nested too deeply")
    head = rest.popleft()
    if head == "{":
        return _row(rest, "}", depth)
    if head.startswith(r"\begin") and head.endswith("}"):
        return _array(head[head.index("{") + 1 : -1], rest, depth)
    if head in FONTS:
        return _in_font(head, _item(rest, depth + 1))
    if head == SQUARE_ROOT and rest and rest[0] == "[":
        rest.popleft()
        return (Atom(ROOT, (_row(rest, "]", depth), _item(rest, depth + 1))),)
    if head == r"\not" and rest and rest[0] in ("=", r"\in"):
        return (Atom(r"\neq" if rest.popleft() == "=" else r"\notin"),)
    return (Atom(head, tuple(_item(rest, depth + 1) for _ in range(ARITY.get(head, 0)))),)


def _in_font(font: str, row: Row) -> Row:
    """Scripts stand outside the font, and only letters show one."""
    shown = [
        replace(atom, token=font, arguments=((Atom(atom.token),),))
        if shows_font(font, atom.token)
        else atom
        for atom in row
    ]
    return _merged(shown)


def _merged(row: list[Atom]) -> Row:
    """Neighbouring letters in one font share it, and an upright name may be a function's."""
    merged: list[Atom] = []
    for atom in row:
        last = merged[-1] if merged else Atom("")
        if atom.token in FONTS and last.token == atom.token and not (last.below or last.above):
            atom = replace(atom, arguments=(merged.pop().arguments[0] + atom.arguments[0],))
        merged.append(atom)
    return tuple(_as_function(atom) if atom.token == r"\mathrm" else atom for atom in merged)


def _as_function(upright: Atom) -> Atom:
    name = "\\" + "".join(letter.token for letter in upright.arguments[0])
    return replace(upright, token=name, arguments=()) if name in FUNCTIONS else upright


def _array(name: str, rest: deque[str], depth: int) -> Row:
    if name not in _ENVIRONMENTS:
        raise InputError(f"the formula has the environment {name}, which is not in the vocabulary")
    columns = _item(rest, depth + 1) if name == "array" else ()
    flush = name == "cases" or any(atom.token == "l" for atom in columns)
    cells = _row(rest, rf"\end{{{name}}}", depth)
    while cells and cells[-1].token == NEXT_ROW:
        cells = cells[:-1]
    left, right = ([Atom(bracket)] if bracket else [] for bracket in _ENVIRONMENTS[name])
    return (*left, Atom(FLUSH if flush else CENTRED, (cells,)), *right)
