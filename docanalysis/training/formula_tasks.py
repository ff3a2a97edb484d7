"""What ABM and TAP learn from: the labelled formulas in the database, in batches of one size."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np
import torch
from sqlalchemy import Engine, select
from sqlalchemy.orm import Session
from torch import Tensor, nn

from docanalysis.arrays import Array
from docanalysis.errors import DatabaseError
from docanalysis.formulas.pictures import CELL, MARGIN, encoder_inputs
from docanalysis.formulas.symbols import END, TOKENS
from docanalysis.formulas.trajectory import POOLING, tracker_inputs, trajectory_features
from docanalysis.runtime import DECODER, NETWORK
from docanalysis.store.tables import Dataset, LabelledFormula
from docanalysis.training.formula_views import varied_path, varied_picture
from docanalysis.training.networks.abm import abm
from docanalysis.training.networks.export import Graph
from docanalysis.training.networks.formula_network import (
    NO_TOKEN,
    EncoderGraph,
    FormulaNetwork,
    StepGraph,
    formula_losses,
)
from docanalysis.training.networks.loop import Run
from docanalysis.training.networks.tap import tap
from docanalysis.training.recipes import Recipe

_NUMBERS = {token: number for number, token in enumerate(TOKENS)}
_VALIDATION_FORMULAS = 330
#: Cells. How widely the guider spreads attention round the middle of a symbol.
_GUIDE_SPREAD = 0.6
#: The sides of an input. A bucket's has one more entry, for a range of token counts.
Shape = tuple[int, ...]


class _FormulaTask(ABC):
    def __init__(self, engine: Engine, recipe: Recipe, network: FormulaNetwork) -> None:
        self._engine, self._seed, self._recipe = engine, recipe.seed, recipe.network
        self.network: nn.Module = network
        self._window = network.window
        buckets: dict[Shape, list[tuple[int, float]]] = defaultdict(list)
        self._held_out: dict[str, list[tuple[Shape, int]]] = {}
        for name, share in self._recipe.data.items():
            training, self._held_out[name] = self._shaped(name)
            if not training:
                raise DatabaseError(
                    f"the database has no training formulas for this model in {name}"
                )
            # Small formulas teach more for their cost, so they come up more often.
            weights = np.array([math.prod(shape[:-1]) for shape, _ in training]) ** -0.4
            for (shape, number), weight in zip(training, weights / weights.sum(), strict=True):
                buckets[shape].append((number, share * weight))
        self._held_out |= {name: self._shaped(name)[1] for name in self._recipe.validation}
        self._buckets = {
            shape: ([number for number, _ in rows], np.cumsum([weight for _, weight in rows]))
            for shape, rows in sorted(buckets.items())
        }

    @abstractmethod
    def _shape(self, width: float, height: float, points: int | None) -> Shape | None:
        """Of the input that holds a formula with room to vary it. None if it is of no use."""

    @abstractmethod
    def _inputs(
        self, random: Random | None, formulas: Sequence[LabelledFormula], shape: Shape, steps: int
    ) -> tuple[Array, ...]:
        """The ink, its places, their neighbours, and the guide. Without `random`, unvaried."""

    def description(self) -> dict[str, Any]:
        return {"tokens": TOKENS, "window": self._window}

    def graphs(self, network: FormulaNetwork) -> dict[str, Graph]:
        ink, places, neighbours = (part[:1] for part in self.batch(0)[:3])
        encoder = EncoderGraph(network.cpu()).eval()
        with torch.no_grad():
            values, keys, presence, state = encoder(ink, places)
        sides = (2, 3) if ink.ndim == 4 else (1,)
        memory = {"values": values, "keys": keys, "presence": presence, "neighbours": neighbours}
        beam = {
            "previous": (torch.zeros(3, dtype=torch.long), (0,)),
            "state": (state.repeat(3, 1), (0,)),
            "covered": (torch.zeros(3, presence.shape[1]), (0, 1)),
        }
        step = {name: (value, (1,)) for name, value in memory.items()} | beam
        return {
            NETWORK: Graph(encoder, {"ink": (ink, sides), "places": (places, (1,))}),
            DECODER: Graph(StepGraph(network), step, int8_products=True),
        }

    def batch(self, step: int) -> tuple[Tensor, ...]:
        random = Random(f"{self._seed} {step}")
        counts = {
            shape: max(2, self._recipe.batch_pixels // int(np.prod(shape[:-1])))
            for shape in self._buckets
        }
        chances = [self._buckets[shape][1][-1] / count for shape, count in counts.items()]
        shape = random.choices(list(counts), chances)[0]
        ids, cumulative = self._buckets[shape]
        draws = [random.random() * cumulative[-1] for _ in range(counts[shape])]
        return self._batch(random, [ids[n] for n in np.searchsorted(cumulative, draws)], shape)

    def loss(self, run: Run, *batch: Tensor) -> Tensor:
        tokens, guide = batch[3:]
        terms = formula_losses(run(*batch), tokens, guide)
        return torch.stack(list(terms.values())).sum() / (tokens >= 0).sum()

    def validate(self, run: Run) -> dict[str, float]:
        """The share in % of each set's `val` formulas that a greedy search reads exactly."""
        figures = {}
        for name, held_out in self._held_out.items():
            groups, right = defaultdict(list), []
            for shape, number in held_out[:: 1 + len(held_out) // _VALIDATION_FORMULAS]:
                groups[shape].append(number)
            for shape, ids in groups.items():
                batch = self._batch(None, ids, shape)
                read = run(*batch).forward.scores.argmax(2).cpu()
                right += ((read == batch[3]) | (batch[3] == NO_TOKEN)).all(1).tolist()
            if right:
                figures[name] = 100 * sum(right) / len(right)
        return figures

    def _shaped(self, dataset: str) -> tuple[list[tuple[Shape, int]], ...]:
        """The shapes and ids of its `train` formulas, and of its `val` ones."""
        formula, found = LabelledFormula, defaultdict(list)
        query = select(
            formula.id, formula.split, formula.width, formula.height, formula.points, formula.tokens
        )
        query = query.join(Dataset).where(Dataset.name == dataset, formula.width.is_not(None))
        with self._engine.connect() as connection:
            for row in connection.execute(query.order_by(formula.id)):
                if shape := self._shape(row.width, row.height, row.points):
                    length = int(math.log(row.tokens.count(" ") + 4, 1.3)) * (row.split == "train")
                    found[row.split].append(((*shape, length), row.id))
        return found["train"], found["val"]

    def _batch(self, random: Random | None, ids: list[int], shape: Shape) -> tuple[Tensor, ...]:
        with Session(self._engine) as session:
            found = session.scalars(select(LabelledFormula).where(LabelledFormula.id.in_(ids)))
            by_id = {formula.id: formula for formula in found}
        formulas = [by_id[number] for number in ids]
        labels = [[_NUMBERS[t] for t in (*formula.tokens.split(), END)] for formula in formulas]
        tokens = np.full((len(labels), max(map(len, labels))), NO_TOKEN)
        for row, label in zip(tokens, labels, strict=True):
            row[: len(label)] = label
        *inputs, guide = self._inputs(random, formulas, shape[:-1], tokens.shape[1])
        guide /= np.maximum(guide.sum(2, keepdims=True), 1e-9)
        return tuple(map(torch.from_numpy, (*inputs, tokens, guide)))


def _rounded_up(size: float, sizes: Sequence[int]) -> int:
    """To one of a few sizes, since PyTorch compiles its kernels anew for each. 0 past the last."""
    return next((fit for fit in sizes if fit >= size), 0)


class PictureTask(_FormulaTask):
    def __init__(self, engine: Engine, recipe: Recipe) -> None:
        super().__init__(engine, recipe, abm(len(TOKENS), recipe.network.preset))

    def description(self) -> dict[str, Any]:
        return super().description() | {"symbol_height": self._recipe.symbol_height}

    def _shape(self, width: float, height: float, points: int | None) -> Shape | None:
        rows, columns = (
            1.04 * side * self._recipe.symbol_height + 2 * MARGIN for side in (height, width)
        )
        shape = (
            _rounded_up(rows, [32, 48, 64, 80, 112, 160]),
            _rounded_up(columns, [64, 96, 128, 176, 224, 288, 368, 464, 576, 736]),
        )
        return shape if all(shape) else None

    def _inputs(
        self, random: Random | None, formulas: Sequence[LabelledFormula], shape: Shape, steps: int
    ) -> tuple[Array, ...]:
        views = [varied_picture(random, f, self._recipe.symbol_height, shape) for f in formulas]
        ink, cells, neighbours = encoder_inputs(
            [ink for ink, _ in views], self._window, (shape[0], shape[1]), 8
        )
        guide = np.zeros((len(views), steps, cells.shape[1]), np.float32)
        for own, (_, middles), near in zip(guide, views, cells, strict=True):
            inked, near = np.flatnonzero(~np.isnan(middles[:, 0])), near[near[:, 0] >= 0]
            x, y = (middles[inked, axis, None] / CELL - 0.5 - near[:, axis] for axis in (0, 1))
            squares = x * x + y * y
            excess = (squares - squares.min(1, keepdims=True)) / (2 * _GUIDE_SPREAD**2)
            own[inked, : len(near)] = np.exp(-excess.clip(0, 9)) * (excess < 4)
        return ink, cells, neighbours, guide


class InkTask(_FormulaTask):
    def __init__(self, engine: Engine, recipe: Recipe) -> None:
        super().__init__(engine, recipe, tap(len(TOKENS), recipe.network.preset))

    def _shape(self, width: float, height: float, points: int | None) -> Shape | None:
        sizes = [48, 72, 96, 128, 160, 200, 256, 320, 400, 512, 720]
        size = points and _rounded_up(1.05 * points + POOLING, sizes)
        return (size,) if size else None

    def _inputs(
        self, random: Random | None, formulas: Sequence[LabelledFormula], shape: Shape, steps: int
    ) -> tuple[Array, ...]:
        paths = []
        guide = np.zeros((len(formulas), steps, shape[0]), np.float32)
        for own, formula in zip(guide, formulas, strict=True):
            strokes = varied_path(random, formula, shape[0])
            paths.append(trajectory_features(list(strokes.values()))[: shape[0]])
            ends = dict(zip(strokes, np.cumsum([len(s) for s in strokes.values()]), strict=True))
            for row, numbers in zip(own, formula.places or (), strict=False):
                for number in numbers or ():
                    row[ends[number] - len(strokes[number]) : ends[number]] = 1
        pooled = sum(guide[..., start::POOLING] for start in range(POOLING))
        return *tracker_inputs(paths, self._window, shape[0]), np.asarray(pooled)
