"""Runs ABM and TAP: the encoder once, and then the decoder for each step of the search."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from docanalysis.arrays import Array
from docanalysis.formulas.grammar import Grammar
from docanalysis.formulas.pictures import CELL, Picture, encoder_inputs
from docanalysis.formulas.search import Found
from docanalysis.formulas.trajectory import POOLING, tracker_inputs, trajectory_features
from docanalysis.ink.strokes import resampled
from docanalysis.runtime import DECODER, OnnxNetwork, loading


class FormulaModel:
    def __init__(self, folder: Path) -> None:
        self._encoder, self._decoder = OnnxNetwork(folder), OnnxNetwork(folder, DECODER)
        description = self._encoder.description
        with loading(folder):
            self.grammar = Grammar(description["tokens"])
            self._window: int = description["window"]
        #: ABM's: the pixels to which it wants the usual symbol scaled.
        self.symbol_height: float = description.get("symbol_height", 0)

    def look_at(self, picture: Picture) -> "Decoding":
        ink, cells, neighbours = encoder_inputs([picture.ink], self._window)
        points = (cells[0] + 0.5) * CELL / picture.scale + picture.origin
        return self._begin(ink, cells, neighbours, points)

    def follow(self, strokes: Sequence[Array]) -> "Decoding":
        """`strokes` are normalised."""
        even = [resampled(stroke) for stroke in strokes]
        path, steps, neighbours = tracker_inputs([trajectory_features(even)], self._window)
        middles = POOLING * np.arange(steps.shape[1]) + POOLING // 2
        return self._begin(path, steps, neighbours, np.vstack(even).take(middles, 0, mode="clip"))

    def _begin(self, ink: Array, places: Array, neighbours: Array, points: Array) -> "Decoding":
        values, keys, presence, state = self._encoder.run(ink=ink, places=places)
        memory = {"values": values, "keys": keys, "presence": presence, "neighbours": neighbours}
        return Decoding(self._decoder, memory, state, points)


class Decoding:
    """One network's vote on one formula."""

    def __init__(
        self, decoder: OnnxNetwork, memory: dict[str, Array], state: Array, points: Array
    ) -> None:
        self._decoder, self._memory, self._states = decoder, memory, state
        #: (places, 2): where each place that attention can go to lies, in the source's units.
        self.points = points
        self._covered = np.zeros((1, len(points)), np.float32)
        self._attention: list[Array] = []

    def advance(self, parents: Array, readings: Sequence[tuple[int, ...]]) -> Array:
        previous = np.array([reading[-1] if reading else 0 for reading in readings])
        covered = self._covered[parents]
        scores, self._states, attention = self._decoder.run(
            **self._memory, previous=previous, state=self._states[parents], covered=covered
        )
        self._covered = covered + attention
        self._attention.append(attention)
        return scores

    def attention(self, found: Found) -> Array:
        """(tokens, places)."""
        return np.array([self._attention[step][row] for step, row in enumerate(found.parents)])
