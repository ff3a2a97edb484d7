"""One beam search, for one model alone or for several that vote on each token."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from docanalysis.arrays import Array
from docanalysis.formulas.grammar import START, Grammar, State, after

_BEAM = 6
#: Natural log odds. A reading this far behind the best is given up.
_HOPELESS = 7
#: Natural log odds for each token, without which skipping a hard symbol would pay.
_TOKEN_BONUS = 0.0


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
    best, best_score = Found([], -np.inf, ()), -np.inf
    while beam:
        readings = [reading.numbers for reading in beam]
        hurry = len(readings[0]) >= longest
        votes = np.stack([grammar.penalties(reading.state) for reading in beam])
        for weight, voter in voters:
            votes += weight * voter.advance(parents, readings)
        votes -= votes.max(1, keepdims=True)
        totals = votes + (scores - np.log(np.exp(votes).sum(1)))[:, None]
        if hurry:
            totals += [grammar.penalties(reading.state, hurry=True) for reading in beam]
        flat, earned = totals.ravel(), _TOKEN_BONUS * len(readings[0])
        near = np.flatnonzero(
            flat > max(flat.max() - _HOPELESS, best_score - earned - 4 * _TOKEN_BONUS)
        )
        grown, kept = [], []
        for choice in near[np.argsort(-flat[near], kind="stable")[:_BEAM]].tolist():
            parent, number = divmod(choice, totals.shape[1])
            numbers, lineage, state = beam[parent]
            if number:
                state = after(state, grammar.tokens[number])
                grown.append(_Reading((*numbers, number), (*lineage, parent), state))
                kept.append(choice)
            elif flat[choice] + earned > best_score:
                tokens = [grammar.tokens[own] for own in numbers]
                best, best_score = (
                    Found(tokens, float(flat[choice]), lineage),
                    flat[choice] + earned,
                )
        beam, scores, parents = grown, flat[kept], np.array(kept, int) // totals.shape[1]
    return best
