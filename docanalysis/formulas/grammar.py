"""Which tokens may come next, so that every reading is a well-formed formula."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from docanalysis.arrays import Array
from docanalysis.formulas.symbols import (
    ABOVE,
    ARITY,
    ARRAYS,
    BELOW,
    CLOSE,
    END,
    FONTS,
    NEXT_CELL,
    NEXT_ROW,
    SYMBOLS,
    shows_font,
)

_DEEPEST = 12


class _Last(Enum):
    NOTHING = auto()
    SYMBOL = auto()
    SUBSCRIPT = auto()
    SUPERSCRIPT = auto()
    CELL_BREAK = auto()
    ROW_BREAK = auto()


class _OpenRow(NamedTuple):
    #: The token that opened it, or `END` for the whole formula.
    owner: str
    last: _Last = _Last.NOTHING
    #: How many more of the owner's arguments follow this one.
    later: int = 0


#: The rows that are still open, the outermost first.
State: TypeAlias = tuple[_OpenRow, ...]
START: State = (_OpenRow(END),)


def after(state: State, token: str) -> State:
    *outer, row = state
    if token == CLOSE:
        return (*outer, _OpenRow(row.owner, later=row.later - 1)) if row.later else tuple(outer)
    last = {
        BELOW: _Last.SUBSCRIPT,
        ABOVE: _Last.SUPERSCRIPT,
        NEXT_CELL: _Last.CELL_BREAK,
        NEXT_ROW: _Last.ROW_BREAK,
    }.get(token, _Last.SYMBOL)
    opened = [_OpenRow(token, later=ARITY.get(token, 1) - 1)] if _opens(token) else []
    return (*outer, row._replace(last=last), *opened)


class Grammar:
    def __init__(self, tokens: Sequence[str]) -> None:
        self.tokens = list(tokens)
        self._penalties = cache(self._work_out)

    def penalties(self, state: State, *, hurry: bool = False) -> Array:
        """0 for each token that may follow, else -inf. In a `hurry`, only the shortest way out."""
        return self._penalties(state[-1].owner, state[-1].last, len(state) < _DEEPEST, hurry)

    def _work_out(self, owner: str, last: _Last, may_nest: bool, hurry: bool) -> Array:
        allowed = {token for token in SYMBOLS if owner not in FONTS or shows_font(owner, token)}
        if last not in (_Last.NOTHING, _Last.ROW_BREAK):
            allowed = (set() if hurry else allowed) | {END if owner == END else CLOSE}
        if not hurry and owner in ARRAYS:
            allowed |= {NEXT_CELL, NEXT_ROW}
        if not hurry and may_nest and owner not in FONTS:
            allowed |= set(ARITY)
            # Scripts on nothing open an isotope, but a script cannot start with one.
            if last == _Last.SYMBOL or (last == _Last.NOTHING and owner not in (BELOW, ABOVE)):
                allowed |= {BELOW, ABOVE}
            elif last == _Last.SUBSCRIPT:
                allowed.add(ABOVE)
        return np.array([0 if token in allowed else -np.inf for token in self.tokens])


def _opens(token: str) -> bool:
    return token in ARITY or token in (BELOW, ABOVE)
