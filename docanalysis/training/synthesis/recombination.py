"""New ink from labelled ink: real layouts with other symbols, and new formulas in real symbols."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from random import Random

import numpy as np

from docanalysis.arrays import Array
from docanalysis.formulas.symbols import ROOT, SQUARE_ROOT
from docanalysis.formulas.tree import Atom, Row, atoms, mapped, placed_tokens, row_of, tokens_of
from docanalysis.training.synthesis.handwriting import SPAN_OF, Hand, Written, aspect, fitted
from docanalysis.training.synthesis.sketched_symbols import SKETCHED, sketched
from docanalysis.training.synthesis.variation import random_part, renamed

#: Tokens that are written alike, so that either may lend the other its strokes.
_SAME_STROKES = {ROOT: SQUARE_ROOT, r"\cdot": ".", r"\cdots": r"\ldots", "O": "0", "W": "w"}
_SAME_STROKES |= {"Z": "z", r"\circ": "o", r"\omega": "w"}
#: Any of a group can take another's place in a real layout.
_EXCHANGEABLE = [
    r"a c e m n o r s u v w x z \alpha \pi \sigma x a n",
    "0 1 2 3 4 5 6 7 8 9",
    r"b b b d d h i i k k l t t \theta \lambda \Delta A B C E F G H I L M N P R S T V X Y",
    r"g p q y y y \gamma \mu",
    r"f j \beta \phi",
    r"+ + \times \pm \div = \neq < > \leq \geq \in",
    r"\sin \cos \tan \log",
]
_GROUP_OF = {token: group.split() for group in _EXCHANGEABLE for token in group.split()}
_MOST_TOKENS = 48


class InkBank:
    """`inks` are by writer. Each has strokes for every token that has ink."""

    def __init__(self, inks: Iterable[tuple[str, Written]], formulas: Sequence[Row]) -> None:
        self._inks, self._formulas = list(inks), formulas
        self._symbols: dict[str, list[list[Array]]] = defaultdict(list)
        self._own_symbols: dict[tuple[str, str], list[list[Array]]] = defaultdict(list)
        for writer, ink in self._inks:
            for atom in atoms(ink.row):
                token = _SAME_STROKES.get(atom.token, atom.token)
                self._symbols[token].append(atom.place)
                self._own_symbols[writer, token].append(atom.place)
        lent = (token for token, lender in _SAME_STROKES.items() if lender in self._symbols)
        self._known = {*self._symbols, *lent, *SKETCHED}

    def __contains__(self, token: str) -> bool:
        return token in self._known

    def writer(self, random: Random) -> str:
        return random.choice(self._inks)[0]

    def symbol(self, random: Random, writer: str, token: str) -> list[Array]:
        """The writer's own, as far as those go."""
        token = _SAME_STROKES.get(token, token)
        if token not in self._symbols:
            return sketched(random, token)
        own = self._own_symbols.get((writer, token), [])
        return random.choice(
            own if random.random() < len(own) / (len(own) + 6) else self._symbols[token]
        )

    def ink(self, random: Random) -> tuple[Row, list[Array]]:
        """Each atom's `place` holds indices into the strokes."""
        writer, real = random.choice(self._inks)
        sample = partial(self.symbol, random, writer)
        if random.random() < 0.72:
            # One writer forms a letter in one way.
            written = Hand(random, cache(sample) if random.random() < 0.3 else sample).write(
                self._formula(random)
            )
        else:
            written = self._exchanged(random, real, sample)
        numbers = {id(stroke): number for number, stroke in enumerate(written.strokes)}
        placed = placed_tokens(written.row)
        row = row_of((token, place and [numbers[id(s)] for s in place]) for token, place in placed)
        return row, written.strokes

    def _formula(self, random: Random) -> Row:
        for _ in range(200):
            row = (
                random.choice(self._formulas)
                if self._formulas
                else random.choice(self._inks)[1].row
            )
            if len(tokens_of(row)) > 0.6 * _MOST_TOKENS or random.random() < 0.2:
                row = random_part(random, row)
            row = renamed(random, row, random.choice([0, 0, 0.4]), self._known)
            count = len(tokens_of(row))
            sized = count <= _MOST_TOKENS and (count > 4 or random.random() < 0.1)
            if sized and all(atom.token in self._known for atom in atoms(row)):
                return row
        return random.choice(self._inks)[1].row

    def _exchanged(
        self, random: Random, real: Written, sample: Callable[[str], list[Array]]
    ) -> Written:
        share = random.uniform(0.15, 0.9)
        times = {id(stroke): float(number) for number, stroke in enumerate(real.strokes)}

        def exchange(atom: Atom) -> Atom:
            token = random.choice(_GROUP_OF.get(atom.token, [""]))
            if token not in self._known or random.random() > share:
                return atom
            points, strokes = np.vstack(atom.place), sample(token)
            middle, (room, height) = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0)
            shape = aspect(strokes)
            if token in SPAN_OF:
                width = min(shape * height, 1.25 * room + 0.25 * height)
            else:
                width, height = np.array([min(shape, 1), min(1 / shape, 1)]) * max(room, height)
            if width < 0.6 * shape * height:
                return atom
            new = fitted(strokes, middle[0] - width / 2, middle[1] - height / 2, width, height)
            times.update({id(s): times[id(atom.place[0])] + n / 100 for n, s in enumerate(new)})
            return replace(atom, token=token, place=new)

        row = random_part(random, real.row) if random.random() < 0.25 else real.row
        row = mapped(row, lambda inner: tuple(map(exchange, inner)))
        strokes = {id(stroke): stroke for atom in atoms(row) for stroke in atom.place}
        return Written(row, [strokes[key] for key in sorted(strokes, key=times.__getitem__)])
