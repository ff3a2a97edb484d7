"""A formula as a tree, and as the run of tokens that the decoders write."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from docanalysis.formulas.symbols import ABOVE, ARITY, BELOW, CLOSE, FONTS

Row: TypeAlias = tuple["Atom", ...]


@dataclass(frozen=True)
class Atom:
    #: Empty where scripts stand before everything else, as in an isotope.
    token: str
    arguments: tuple[Row, ...] = ()
    below: Row = ()
    above: Row = ()
    #: Where the token's own ink is, in whatever terms the formula's source has.
    place: Any = field(default=None, compare=False)

    @property
    def rows(self) -> tuple[Row, ...]:
        return (*self.arguments, self.below, self.above)


def atoms(row: Row) -> Iterator[Atom]:
    """At every depth."""
    for atom in row:
        yield atom
        for inner in atom.rows:
            yield from atoms(inner)


def mapped(row: Row, change: Callable[[Row], Row]) -> Row:
    """With `change` applied to every row that is not empty, the inner ones first."""
    if not row:
        return row
    inner = ([mapped(part, change) for part in atom.rows] for atom in row)
    return change(
        tuple(
            Atom(atom.token, tuple(arguments), below, above, atom.place)
            for atom, (*arguments, below, above) in zip(row, inner, strict=True)
        )
    )


def without_fonts(row: Row) -> Row:
    """Handwriting has none."""

    def plain(atom: Atom) -> Row:
        if atom.token not in FONTS:
            return (atom,)
        *letters, last = atom.arguments[0]
        return (*letters, replace(last, below=atom.below, above=atom.above))

    return mapped(row, lambda inner: tuple(part for atom in inner for part in plain(atom)))


def placed_tokens(row: Row) -> Iterator[tuple[str, Any]]:
    for atom in row:
        if atom.token:
            yield atom.token, atom.place
        for argument in atom.arguments:
            yield from placed_tokens(argument)
            yield CLOSE, None
        for mark, script in ((BELOW, atom.below), (ABOVE, atom.above)):
            if script:
                yield mark, None
                yield from placed_tokens(script)
                yield CLOSE, None


def tokens_of(row: Row) -> list[str]:
    return [token for token, _ in placed_tokens(row)]


def row_of(placed: Iterable[tuple[str, Any]]) -> Row:
    """The inverse of `placed_tokens`."""
    stream = iter(placed)
    row: list[Atom] = []
    for token, place in stream:
        if token == CLOSE:
            break
        if token in (BELOW, ABOVE):
            base, script = row.pop() if row else Atom(""), row_of(stream)
            row.append(
                replace(base, below=script) if token == BELOW else replace(base, above=script)
            )
        else:
            arguments = tuple(row_of(stream) for _ in range(ARITY.get(token, 0)))
            row.append(Atom(token, arguments, place=place))
    return tuple(row)
