"""Writes any formula by hand, with the real symbols of one writer as far as they go.

Lengths are in x-heights. y grows downward from the baseline.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from docanalysis.arrays import Array
from docanalysis.formulas.symbols import FRACTION, OPERATORS, RELATIONS
from docanalysis.formulas.tree import Atom, Row
from docanalysis.formulas.writing import bracket_pairs

# The top and bottom of symbols that stand on the baseline. Others are centred on the axis.
_SPANS = {
    (-1, 0): r"a c e m n o r s u v w x z \alpha \pi \sigma \cos \infty \omega \tau \varepsilon :",
    (-1.6, 0): r"b d h k l t ! \theta \lambda \Delta \forall \exists \lim \tan \partial \delta",
    (-1.5, 0): " ".join("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
    (-1.35, 0): r"i \sin \angle \perp \Omega \% \nabla",
    (-1.6, 0.1): r"\uparrow \downarrow",
    (-0.9, 0.4): ";",
    (-1, 0.8): r"g p q y \gamma \mu \rho \eta \varphi",
    (-1.5, 0.6): r"f j \beta \phi \log",
    (-1.65, 0.4): r"( ) [ ] \{ \} | /",
    (-2.4, 1.2): r"\int",
    (-1.8, 0.6): r"\sum",
    (-0.2, 0.4): ",",
    (-0.6, 0): r"\prime",
}
SPAN_OF = {token: span for span, tokens in _SPANS.items() for token in tokens.split()}
_DOTS = {".": (0.12, -0.08), r"\cdot": (0.12, -0.6), r"\ldots": (1.6, -0.1), r"\cdots": (1.6, -0.6)}
_AXIS = -0.6


@dataclass
class Written:
    #: Each atom's `place` is a list of the very arrays in `strokes`.
    row: Row
    #: In the order of writing.
    strokes: list[Array]

    @property
    def box(self) -> Array:
        points = np.vstack(self.strokes)
        return np.concatenate([points.min(0), points.max(0)])

    def move(self, x: float, y: float, scale: float = 1) -> "Written":
        for stroke in self.strokes:
            stroke *= scale
            stroke += (x, y)
        return self


def fitted(strokes: list[Array], x: float, y: float, width: float, height: float) -> list[Array]:
    """Copies, stretched to fill a box."""
    points = np.vstack(strokes)
    low, size = points.min(0), np.maximum(np.ptp(points, axis=0), 1e-3)
    return [(stroke - low) * ((width, height) / size) + (x, y) for stroke in strokes]


def aspect(strokes: list[Array]) -> float:
    width, height = np.maximum(np.ptp(np.vstack(strokes), axis=0), 1e-3)
    return float(width / height)


class Hand:
    """`sample` gives real strokes for a token."""

    def __init__(self, random: Random, sample: Callable[[str], list[Array]]) -> None:
        self._random, self._sample = random, sample
        # On paper, people write closer than on a tablet.
        self._gap = random.lognormvariate(random.choice([-0.9, -1.6]), 0.4)
        self._air = min(1, self._gap / 0.35)
        self._script = random.uniform(0.5, 0.8)
        self._care = random.uniform(0.04, 0.15)
        self._sink, self._rise = random.uniform(-0.1, 0.5), random.uniform(-0.15, 0.5)
        self._bar_first, self._root_first = random.random() < 0.25, random.random() < 0.8

    def write(self, row: Row) -> Written:
        random, pairs = self._random, bracket_pairs(row)
        parts: dict[int, Written] = {}
        brackets = {index: pair for pair in pairs for index in pair}
        # Brackets come last and from the inside out, to fit what they hold.
        for index in sorted(range(len(row)), key=lambda i: np.ptp(brackets.get(i, (0, 0)))):
            span = None
            if (pair := brackets.get(index)) and pair[1] > pair[0] + 1:
                boxes = np.array([parts[i].box for i in range(pair[0] + 1, pair[1])])
                span = (
                    min(boxes[:, 1].min() * random.uniform(0.85, 1.15), -1.5),
                    max(boxes[:, 3].max() * random.uniform(0.8, 1.15), 0.3),
                )
            parts[index] = self._with_scripts(row[index], self._nucleus(row[index], span))
        x = drift = 0.0
        for index, atom in enumerate(row):
            wide = any(
                a.token in RELATIONS or a.token in OPERATORS
                for a in row[max(index - 1, 0) : index + 1]
            )
            left, _, right, _ = parts[index].box
            x += self._gap * random.lognormvariate(0, 0.4) * (1.7 if wide else 1) - 0.08
            drift = 0.8 * drift + random.gauss(0, self._care)
            parts[index].move(x - left, drift)
            x += right - left - (0.3 * self._gap if atom.above or atom.below else 0)
        in_order = [parts[index] for index in range(len(row))]
        return Written(tuple(p.row[0] for p in in_order), [s for p in in_order for s in p.strokes])

    def _nucleus(self, atom: Atom, span: tuple[float, float] | None) -> Written:
        random, real = self._random, self._sample(atom.token)
        if atom.arguments:
            arguments = [self.write(argument) for argument in atom.arguments]
            own, strokes = (self._fraction if atom.token == FRACTION else self._root)(
                real, arguments
            )
            return Written((Atom(atom.token, tuple(a.row for a in arguments), place=own),), strokes)
        size, shape = random.lognormvariate(0, 1.2 * self._care), aspect(real)
        if span := span or SPAN_OF.get(atom.token):
            height, middle = (span[1] - span[0]) * size, sum(span) / 2
            width = min(height, 2.6 if atom.token in (r"\int", r"\sum") else 2) * min(shape, 5)
        else:
            usual = 1.7 if atom.token.endswith("ightarrow") else random.uniform(0.8, 1.35)
            longest, middle = _DOTS.get(atom.token, (usual, _AXIS))
            width, height = np.array([min(shape, 1), min(1 / shape, 1)]) * longest * size
        own = fitted(real, 0, middle - height / 2, width, height)
        return Written((Atom(atom.token, place=own),), own.copy())

    def _fraction(self, real: list[Array], parts: list[Written]) -> tuple[list[Array], list[Array]]:
        random, scale = self._random, self._random.uniform(0.75, 1)
        boxes = [part.box * scale for part in parts]
        width = max(box[2] - box[0] for box in boxes) * random.uniform(0.95, 1.15) + random.uniform(
            0.1, 1
        )
        thickness = min(width / aspect(real), 0.2 + 0.03 * width)
        for part, (x0, y0, x1, y1), side in zip(parts, boxes, (-1, 1), strict=True):
            edge = _AXIS + side * (thickness / 2 + random.uniform(0.08, 0.6) * self._air)
            x = (width - x1 + x0) * random.triangular(0.1, 0.9) - x0
            part.move(x, edge - (y1 if side < 0 else y0), scale)
        bar = fitted(real, 0, _AXIS - thickness / 2, width, thickness)
        over, under = (part.strokes for part in parts)
        return bar, [*bar, *over, *under] if self._bar_first else [*over, *bar, *under]

    def _root(self, real: list[Array], parts: list[Written]) -> tuple[list[Array], list[Array]]:
        random, (x0, y0, x1, y1) = self._random, parts[-1].box
        top, bottom = min(y0, -1) - random.uniform(0.25, 0.8), y1 + random.uniform(-0.1, 0.4)
        height = bottom - top
        sign = fitted(real, 0, top, aspect(real) * height, height)
        points = np.vstack(sign)
        # The hook keeps its shape, and only the bar is stretched.
        hook = max(points[points[:, 1] > top + 0.35 * height, 0].max(), 0.05)
        start, end = min(hook, 1 + 0.2 * height), max(points[:, 0].max(), hook + 0.05)
        reach = start + 0.3 + (x1 - x0) * random.uniform(0.9, 1.15)
        for stroke in sign:
            stroke[:, 0] = np.interp(stroke[:, 0], [0, hook, end], [0, start, reach])
        parts[-1].move(start + random.uniform(0.15, 0.5) - x0, 0)
        for index in parts[:-1]:
            _, _, right, low = index.box * 0.55
            index.move(
                start * random.uniform(0.3, 0.65) - right,
                top + height * random.uniform(0.15, 0.4) - low,
                0.55,
            )
        inside = [stroke for part in parts for stroke in part.strokes]
        return sign, [*sign, *inside] if self._root_first else [*inside, *sign]

    def _with_scripts(self, atom: Atom, base: Written) -> Written:
        random, (x0, y0, x1, y1) = self._random, base.box
        stacked = random.random() < {r"\sum": 0.85, r"\lim": 0.95, r"\int": 0.25}.get(atom.token, 0)
        scripts = {}
        for side, row in (("below", atom.below), ("above", atom.above)):
            if not row:
                continue
            scale = self._script * random.lognormvariate(0, 0.1)
            script = scripts[side] = self.write(row)
            left, top, right, bottom = script.box * scale
            x = x1 + self._gap * random.uniform(-0.2, 0.8) - left
            if stacked:
                x, gap = (
                    (x0 + x1 - left - right) / 2 + random.gauss(0, 0.3),
                    random.uniform(0.1, 0.6),
                )
                y = y1 + gap - top if side == "below" else y0 - gap - bottom
            elif side == "below":
                y = (
                    max(y1 - 0.7, 0)
                    + self._sink
                    + random.gauss(0.1, 0.12)
                    - (top + min(bottom, top + 1)) / 2
                )
            else:
                y = (
                    min(y0, -1)
                    - self._rise
                    + random.gauss(0, 0.15)
                    - (bottom + max(top, bottom - 1)) / 2
                )
            script.move(x, y, scale)
        order = sorted(scripts, reverse=random.random() < 0.8)
        strokes = base.strokes + [stroke for side in order for stroke in scripts[side].strokes]
        below, above = (scripts[side].row if side in scripts else () for side in ("below", "above"))
        return Written((replace(base.row[0], below=below, above=above),), strokes)
