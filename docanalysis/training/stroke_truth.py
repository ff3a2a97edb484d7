"""Gives strokes the symbols that they belong to, and a stroke graph its targets."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from docanalysis.arrays import Array
from docanalysis.diagrams.geometry import Strokes, as_pairs
from docanalysis.diagrams.recovery import OUTLINE_TRAIT, Recovered
from docanalysis.diagrams.stroke_graph import StrokeGraph
from docanalysis.diagrams.symbols import OWNER, SAME, SOURCE, TARGET
from docanalysis.ink.strokes import resampled
from docanalysis.training.labelled_diagrams import TrueSymbol

#: The symbol of a stroke that belongs to none, and the target that is not known.
NONE = -1
#: The symbol of a long line that no box holds. People who draw boxes miss some.
UNLABELLED = -2
_LONG = 3
#: Text heights, on average, between a stroke and the symbol that it may belong to.
_FURTHEST = 1.0


def ink_owners(count: int, symbols: Sequence[TrueSymbol]) -> Array:
    owners = np.full(count, NONE)
    for index, symbol in enumerate(symbols):
        owners[symbol.strokes] = index
    return owners


def recovered_owners(found: Recovered, symbols: Sequence[TrueSymbol]) -> Array:
    """Each stroke goes to the symbol whose path, or else whose box, it keeps closest to."""
    strokes = Strokes([path / found.unit for path in found.paths])
    points = as_pairs(strokes.path[:, 2:-2:2])
    is_text = np.arange(len(points)) < len(found.text_heights)
    outline = found.appearance.traits[:, OUTLINE_TRAIT]
    costs = np.full((len(symbols) + 1, len(points)), _FURTHEST)
    for cost, symbol in zip(costs[1:], symbols, strict=True):
        box = np.array(symbol.box) / found.unit
        depth = np.minimum(points - box[:2], box[2:] - points).min(2)
        cost[:] = 2 * (-depth).clip(0).mean(1)
        if symbol.paths:
            path = np.vstack([resampled(path / found.unit, 0.2) for path in symbol.paths])
            near = cost < 4 * _FURTHEST
            apart = KDTree(path).query(points[near])[0].mean(1)
            # Ten waypoints cut the corners of a long arrow, but its box still holds it.
            rough = symbol.role == "arrow" and not symbol.heads
            cost[near] = np.minimum(apart, 0.4 + 0.12 * apart + cost[near]) if rough else apart
        else:
            cost += 0.25 + 0.03 * depth.clip(0, 10).mean(1)
        if symbol.role != "text":
            cost += 0.45 * (outline if symbol.role == "arrow" else 1 - outline)
            cost[is_text] = np.inf
        else:  # The map may have taken a large letter for lines.
            cost[~is_text] = 0.22 + 6 * (-depth[~is_text]).clip(0).mean(1)
    owners = costs.argmin(0) - 1
    if not all(symbol.paths or symbol.lines for symbol in symbols):
        owners[(owners == NONE) & (strokes.length > _LONG)] = UNLABELLED
    return owners


def link_targets(graph: StrokeGraph, owners: Array, symbols: Sequence[TrueSymbol]) -> Array:
    """(edges, 4) of 1, 0 or `NONE`. Relations are taught only where two symbols face each other."""
    # The last two rows and columns are for `UNLABELLED` and `NONE`.
    related = np.zeros((len(symbols) + 2, len(symbols) + 2, OWNER + 1), np.float32)
    for index, symbol in enumerate(symbols):
        row = related[index]
        if symbol.role == "arrow":
            row[symbol.sources, SOURCE] = row[symbol.targets, TARGET] = 1
            row[:, [SOURCE, TARGET]] += NONE * (not symbol.sources)
        elif symbol.role == "text" and symbol.owner is None:
            row[:, OWNER] = NONE
        elif symbol.owner is not None and symbol.owner >= 0:
            row[symbol.owner, OWNER] = 1
        row[index, SAME] = 1
    related[UNLABELLED] = related[:, UNLABELLED] = NONE
    targets = related[owners[graph.pairs.first], owners[graph.pairs.second]]
    distant = ~graph.facing(owners)[1]
    targets[distant, SOURCE:] = -np.abs(targets[distant, SOURCE:])
    targets[graph.pairs.first == graph.pairs.second] = NONE
    return targets
