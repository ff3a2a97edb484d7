"""One beam search, for one model alone or for several that vote on each token."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from docanalysis.arrays import Array
from docanalysis.formulas.grammar import START, Grammar, State, after

_BEAM = 4
#: Natural log odds. A reading this far behind the best is given up.
_HOPELESS = 4
#: Training leaves the networks too modest. This brings probabilities near to how often they hold.
_SHARPNESS = 1.6


class Voter(Protocol):
    def advance(self, parents: Array, readings: Sequence[tuple[int, ...]]) -> Array:
        """(readings, tokens) of log probabilities for what follows each reading.

        Each is one token longer than the reading numbered `parents` in the call before.
        """


@dataclass(frozen=True)
class Found:
    tokens: list[str]
    #: Of the whole reading, with its end.
    log_probability: float
    #: For each token, the place in the beam of the reading that it was added to.
    parents: tuple[int, ...]

    @property
    def certainty(self) -> float:
        """The geometric mean of the tokens' probabilities."""
        return float(np.exp(self.log_probability / (len(self.tokens) + 1)))


class _Reading(NamedTuple):
    numbers: tuple[int, ...]
    parents: tuple[int, ...]
    state: State


def search(voters: Sequence[tuple[float, Voter]], grammar: Grammar, longest: int) -> Found:
    """`voters` come with their weights. After `longest` tokens, a reading only closes."""
    beam, scores, parents = [_Reading((), (), START)], np.zeros(1), np.zeros(1, int)
    best = Found([], -np.inf, ())
    while beam:
        readings = [reading.numbers for reading in beam]
        hurry = len(readings[0]) >= longest
        votes = np.stack([grammar.penalties(reading.state) for reading in beam])
        for weight, voter in voters:
            votes += _SHARPNESS * weight * voter.advance(parents, readings)
        votes -= votes.max(1, keepdims=True)
        totals = votes + (scores - np.log(np.exp(votes).sum(1)))[:, None]
        if hurry:
            totals += [grammar.penalties(reading.state, hurry=True) for reading in beam]
        flat = totals.ravel()
        near = np.flatnonzero(flat > max(flat.max() - _HOPELESS, best.log_probability))
        grown, kept = [], []
        for choice in near[np.argsort(-flat[near], kind="stable")[:_BEAM]].tolist():
            parent, number = divmod(choice, totals.shape[1])
            numbers, lineage, state = beam[parent]
            if not number:
                tokens = [grammar.tokens[own] for own in numbers]
                best = Found(tokens, float(flat[choice]), lineage)
                break  # The rest are less likely already, and can only fall.
            state = after(state, grammar.tokens[number])
            grown.append(_Reading((*numbers, number), (*lineage, parent), state))
            kept.append(choice)
        beam, scores, parents = grown, flat[kept], np.array(kept, int) // totals.shape[1]
    return best
