"""Runs InstGNN, and turns what it says of strokes and their pairs into symbols and structure."""

import heapq
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, log_softmax, softmax

from docanalysis.arrays import Array
from docanalysis.diagrams.stroke_graph import StrokeGraph
from docanalysis.runtime import OnnxNetwork, loading

Role: TypeAlias = Literal["shape", "arrow", "text", "clutter"]
Grouping: TypeAlias = Literal["edges", "embeddings"]
#: The logits of an edge: both strokes are of one symbol; the second's symbol is where the first's
#: arrow comes from, or leads to, or is what the first's text labels.
SAME, SOURCE, TARGET, OWNER = range(4)
#: Training pulls a symbol's embeddings to within the first of their mean, and pushes the means
#: of two symbols apart to twice the second.
PULL_MARGIN, PUSH_MARGIN = 0.5, 1.5
#: An arrow has a source and a target, and a text an owner, unless the logit is below this.
_LEAST_LOGIT = -3


@dataclass
class FoundSymbol:
    name: str
    role: Role
    probability: float
    #: Indices.
    strokes: list[int]
    #: A text's: the index of the symbol that it labels.
    owner: int | None = None
    #: An arrow's: each source and target that it joins, and the probability of that. Arrows that
    #: merge or fork are one symbol.
    flows: list[tuple[int, int, float]] = field(default_factory=list)


class SymbolFinder:
    def __init__(self, folder: Path) -> None:
        self._network = OnnxNetwork(folder)
        self.checksum = self._network.checksum
        with loading(folder):
            self._roles: dict[str, Role] = self._network.description["classes"]

    def find(self, graph: StrokeGraph, grouping: Grouping = "edges") -> list[FoundSymbol]:
        first, second = graph.pairs.first, graph.pairs.second
        outputs = self._network.run(
            nodes=graph.nodes, edges=graph.edges, first=first, second=second
        )
        return decode(graph, self._roles, *outputs, grouping=grouping)


def decode(
    graph: StrokeGraph,
    roles: dict[str, Role],
    classes: Array,
    links: Array,
    embeddings: Array,
    *,
    grouping: Grouping = "edges",
) -> list[FoundSymbol]:
    """`roles` is by class, in the network's order."""
    first, second = graph.pairs.first, graph.pairs.second
    if grouping == "edges":
        affinity = links[:, SAME] + links[graph.pairs.reverse, SAME]
    else:
        affinity = PUSH_MARGIN - np.linalg.norm(embeddings[first] - embeddings[second], axis=1)
    once = first < second
    groups = clusters(len(classes), first[once], second[once], affinity[once])
    logs, weights = log_softmax(classes, 1), np.sqrt(graph.strokes.length + 0.1)
    symbols, names, owners = list[FoundSymbol](), list(roles), np.full(len(classes), -1)
    for members in groups:
        belief = softmax(weights[members] @ logs[members] / weights[members].sum())
        if roles[name := names[belief.argmax()]] != "clutter":
            owners[members] = len(symbols)
            symbols.append(FoundSymbol(name, roles[name], float(belief.max()), members))
    _relate(symbols, _relations(graph, owners, links))
    return symbols


def doubt(symbols: list[FoundSymbol]) -> float:
    """About how many of a diagram's shapes and arrows are wrong. Most diagrams hang together."""
    shapes = [index for index, symbol in enumerate(symbols) if symbol.role == "shape"]
    flows = [flow for symbol in symbols for flow in symbol.flows]
    sources, targets, chances = np.reshape(
        [flow for flow in flows if flow[0] != flow[1]], (-1, 3)
    ).T
    links = coo_array((chances, (sources.astype(int), targets.astype(int))), (len(symbols),) * 2)
    parts = len(set(connected_components(links, directed=False)[1][shapes])) if shapes else np.inf
    loose = sum(symbol.role == "arrow" and not symbol.flows for symbol in symbols)
    # Training holds even the surest class to about 0.98.
    unsure = sum(max(0.96 - symbols[shape].probability, 0) for shape in shapes)
    return float(parts - 1 + 0.3 * loose + unsure + (1 - chances).sum())


def clusters(count: int, first: Array, second: Array, affinity: Array) -> list[list[int]]:
    """Joins the two groups with the most affinity between them in all, while any have some.

    Unlike connected components, this lets several true edges outvote one false one.
    """
    members = {number: [number] for number in range(count)}
    between: list[dict[int, float]] = [{} for _ in range(count)]
    queue = []
    for one, other, value in zip(first.tolist(), second.tolist(), affinity.tolist(), strict=True):
        between[one][other] = between[other][one] = value
        queue += [(-value, one, other)] * (value > 0)
    heapq.heapify(queue)
    while queue:
        value, one, other = heapq.heappop(queue)
        if other not in members or one not in members or between[one].get(other) != -value:
            continue
        if len(between[one]) < len(between[other]):
            one, other = other, one
        members[one] += members.pop(other)
        for third, value in between[other].items():
            del between[third][other]
            if third != one:
                total = between[one][third] = between[third][one] = (
                    between[one].get(third, 0) + value
                )
                if total > 0:
                    heapq.heappush(queue, (-total, one, third))
    return sorted(map(sorted, members.values()))


def _relations(graph: StrokeGraph, owners: Array, links: Array) -> dict[int, dict[int, Array]]:
    """For each symbol and each of its neighbours, the mean logits where the two face each other."""
    numbers, facing = graph.facing(owners)
    totals = np.zeros((numbers.max() + 1, links.shape[1]))
    np.add.at(totals, numbers[facing], links[facing])
    means = totals / np.bincount(numbers[facing])[:, None]
    examples = np.unique(numbers, return_index=True)[1]
    ones, others = (
        owners[side[examples]].tolist() for side in (graph.pairs.first, graph.pairs.second)
    )
    relations: dict[int, dict[int, Array]] = defaultdict(dict)
    for one, other, logits in zip(ones, others, means, strict=True):
        if one != other and other >= 0:
            relations[one][other] = logits
    return relations


def _relate(symbols: list[FoundSymbol], relations: dict[int, dict[int, Array]]) -> None:
    for index, symbol in enumerate(symbols):
        near = relations[index]
        if symbol.role == "arrow":
            symbol.flows = _flows({n: near[n] for n in near if symbols[n].role == "shape"})
        elif symbol.role == "text":
            choices = [(near[n][OWNER], n) for n in near if symbols[n].role != "text"]
            logit, owner = max(choices, default=(_LEAST_LOGIT, 0))
            symbol.owner = owner if logit > _LEAST_LOGIT else None


def _flows(shapes: dict[int, Array]) -> list[tuple[int, int, float]]:
    sources, targets = (
        {shape for shape, logits in shapes.items() if logits[end] > 0} for end in (SOURCE, TARGET)
    )
    logits = {(s, t): (shapes[s][SOURCE], shapes[t][TARGET]) for s, t in product(shapes, shapes)}
    between = [pair for pair in logits if pair[0] != pair[1] and min(logits[pair]) > _LEAST_LOGIT]
    chosen = [pair for pair in between if pair[0] in sources and pair[1] in targets]
    if not chosen and sources and sources == targets:
        chosen = [(shape, shape) for shape in sources]
    elif not chosen and between:
        chosen = [max(between, key=lambda pair: sum(logits[pair]))]
    return [(*pair, float(expit(min(logits[pair])))) for pair in chosen]
