"""Chooses a module's bins, and which attributes depend on which, from a sample of its rows."""

from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from pgmpy.structure_score import BIC

from docanalysis.arrays import Array
from docanalysis.bayes.network import Structure
from docanalysis.bayes.tables import CLASS

_MOST_BINS = 7
_MOST_PARENTS = 2
#: Nats. A cut that explains less than this of the classes is chance.
_LEAST_GAIN = 4


def choose_structure(attributes: Sequence[str], values: Array, classes: Array) -> Structure:
    """`values` is (rows, attributes)."""
    edges = {
        name: _edges(column, classes) for name, column in zip(attributes, values.T, strict=True)
    }
    binned = {
        name: np.searchsorted(edges[name], column, "right")
        for name, column in zip(attributes, values.T, strict=True)
    }
    score = BIC(pd.DataFrame(binned | {CLASS: classes}))
    parents = {}
    for position, name in enumerate(attributes):
        earlier = attributes[: position if len(classes) else 0]
        options = [c for size in range(_MOST_PARENTS + 1) for c in combinations(earlier, size)]
        scores = (
            [score.local_score(name, (CLASS, *option)) for option in options] if earlier else [0]
        )
        parents[name] = list(options[int(np.argmax(scores))])
    return Structure(edges, parents)


def _edges(values: Array, classes: Array) -> list[float]:
    """Cuts, each where it tells the classes apart best, given the ones before."""
    distinct, ranks = np.unique(values, return_inverse=True)
    counts = np.zeros((len(distinct) + 1, classes.max(initial=0) + 1))
    np.add.at(counts, (ranks + 1, classes), 1)
    below = counts.cumsum(0)

    def cost(tallies: Array) -> Array:
        # Smoothed, so that a few rows do not earn a bin of their own.
        shares = (tallies + 1) / (tallies + 1).sum(-1, keepdims=True)
        return -((tallies + 0.5) * np.log(shares)).sum(-1)

    cuts = [0, len(distinct)]
    while len(cuts) <= _MOST_BINS:
        gains = np.zeros(len(distinct) + 1)
        for low, high in pairwise(cuts):
            inner = below[low + 1 : high]
            split = cost(inner - below[low]) + cost(below[high] - inner)
            gains[low + 1 : high] = cost(below[high] - below[low]) - split
        if gains.max() < _LEAST_GAIN:
            break
        cuts = sorted([*cuts, int(gains.argmax())])
    return [float(distinct[cut - 1] + distinct[cut]) / 2 for cut in cuts[1:-1]]
