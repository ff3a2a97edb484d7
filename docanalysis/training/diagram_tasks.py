"""What InstGNN learns from: the stroke graphs of labelled ink, or of labelled images."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path
from random import Random
from typing import Any, get_args

import numpy as np
import torch
from sqlalchemy import Engine, select
from sqlalchemy.orm import Session
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from docanalysis.arrays import Array
from docanalysis.diagrams.recovery import recover
from docanalysis.diagrams.stroke_graph import StrokeGraph, stroke_graph
from docanalysis.diagrams.symbols import (
    PULL_MARGIN,
    PUSH_MARGIN,
    FoundSymbol,
    Grouping,
    Role,
    decode,
)
from docanalysis.errors import DatabaseError
from docanalysis.runtime import NETWORK, OnnxNetwork
from docanalysis.store.tables import LabelledDiagram
from docanalysis.training.diagram_views import varied_image, varied_ink
from docanalysis.training.labelled_diagrams import TrueSymbol, diagram_ids
from docanalysis.training.networks.export import Graph
from docanalysis.training.networks.instgnn import InstGNN
from docanalysis.training.networks.loop import Run
from docanalysis.training.recipes import Recipe
from docanalysis.training.stroke_truth import NONE, ink_owners, link_targets, recovered_owners

_CLUTTER = "clutter"
#: Batches are padded to multiples of these, since PyTorch compiles a kernel for each size.
_NODE_BLOCK, _EDGE_BLOCK = 64, 1024
#: Recovering strokes costs more than learning from them, so each recovery is used this often.
_USES = 3
_VALIDATION_DIAGRAMS = 60
#: Diagrams of each set that are looked through for their classes.
_CLASS_SAMPLE = 500


@dataclass(frozen=True)
class _Sample:
    graph: StrokeGraph
    symbols: list[TrueSymbol]
    #: Each stroke's symbol.
    owners: Array


class DiagramTask:
    """On ink, or with a `stroke_map` folder on the strokes that it recovers from images."""

    def __init__(
        self,
        engine: Engine,
        recipe: Recipe,
        stroke_map: Path | None = None,
        known: dict[str, Role] | None = None,
    ) -> None:
        """The `known` classes keep their numbers."""
        self._engine, self._seed, self._recipe = engine, recipe.seed, recipe.network
        self._map = OnnxNetwork(stroke_map) if stroke_map else None
        with Session(engine) as session:
            self._ids = {
                split: {
                    name: diagram_ids(session, name, split, ink=stroke_map is None)
                    for name in self._recipe.data
                }
                for split in ("train", "val")
            }
            self._roles = (known or {}) | _class_roles(session, self._ids["train"])
        self._visit = lru_cache(256)(self._load_visit)
        self._held_out = lru_cache(None)(lambda number: self._load(None, number))
        graph = self._visit(0, 0).graph
        sizes = graph.nodes.shape[1], graph.edges.shape[1], len(self._roles)
        self.network: nn.Module = InstGNN(*sizes, self._recipe.preset)

    def description(self) -> dict[str, Any]:
        return {"classes": self._roles}

    def graphs(self, network: nn.Module) -> dict[str, Graph]:
        inputs = zip(("nodes", "edges", "first", "second"), self.batch(0), strict=False)
        return {NETWORK: Graph(network, {name: (sample, (0,)) for name, sample in inputs})}

    def batch(self, step: int) -> tuple[Tensor, ...]:
        """The graphs side by side; then each stroke's class, symbol and diagram; then the links."""
        parts, strokes, symbols, uses = [], 0, 0, _USES if self._map else 1
        numbers = {name: number for number, name in enumerate(self._roles)}
        for slot in count():
            sample = self._visit(slot, (step + slot) // uses)
            graph, owners = sample.graph, sample.owners
            classes = np.array([*(numbers.get(s.name, NONE) for s in sample.symbols), NONE, 0])
            parts.append(
                (
                    *(graph.nodes, graph.edges),
                    *(graph.pairs.first + strokes, graph.pairs.second + strokes),
                    classes[owners],
                    np.where(owners < 0, NONE, owners + symbols),
                    np.full(len(owners), slot),
                    link_targets(graph, owners, sample.symbols),
                )
            )
            strokes, symbols = strokes + len(owners), symbols + len(sample.symbols)
            if strokes >= self._recipe.batch_pixels:
                break
        nodes, edges, first, second, *of_strokes, links = map(
            np.concatenate, zip(*parts, strict=True)
        )
        more_nodes, more_edges = _NODE_BLOCK - strokes % _NODE_BLOCK, -len(edges) % _EDGE_BLOCK
        padded = (
            np.pad(nodes, ((0, more_nodes), (0, 0)), "wrap"),
            np.pad(edges, ((0, more_edges), (0, 0)), "wrap"),
            *(np.pad(ends, (0, more_edges), constant_values=strokes) for ends in (first, second)),
            *(np.pad(own, (0, more_nodes), constant_values=NONE) for own in of_strokes),
            np.pad(links, ((0, more_edges), (0, 0)), constant_values=NONE),
        )
        return tuple(map(torch.from_numpy, padded))

    def loss(self, run: Run, *batch: Tensor) -> Tensor:
        *inputs, true_classes, symbols, diagrams, true_links = batch
        classes, links, embeddings = run(*inputs)
        # Most pen strokes are letters, which are the easiest.
        weights = classes.new_tensor(
            [1 if role == "text" else 2.5 for role in self._roles.values()]
        )
        node_loss = cross_entropy(
            classes, true_classes, weights, ignore_index=NONE, label_smoothing=0.02
        )
        known = true_links != NONE
        edge_losses = binary_cross_entropy_with_logits(links, true_links.clamp(0), reduction="none")
        weighted = (edge_losses * known).sum(0) @ links.new_tensor([2, 5, 5, 1])
        return (
            node_loss + weighted / len(links) + 0.2 * embedding_loss(embeddings, symbols, diagrams)
        )

    def validate(self, run: Run) -> dict[str, float]:
        """In %: strokes of the right class, symbols with just their strokes, and whole graphs."""
        figures = {}
        for name, ids in self._ids["val"].items():
            tally: Counter[str] = Counter()
            for sample in filter(None, map(self._held_out, ids[:_VALIDATION_DIAGRAMS])):
                graph = sample.graph
                inputs = graph.nodes, graph.edges, graph.pairs.first, graph.pairs.second
                outputs = [part.cpu().numpy() for part in run(*map(torch.from_numpy, inputs))]
                for grouping in get_args(Grouping):
                    found = decode(graph, self._roles, *outputs, grouping=grouping)
                    _tally(sample, found, tally, "" if grouping == "edges" else " by embeddings")
            for key in ("strokes", "symbols", "symbols by embeddings", "graphs"):
                if tally[key]:
                    figures[f"{name} {key}"] = 100 * tally[f"right {key}"] / tally[key]
        return figures

    def _load_visit(self, slot: int, visit: int) -> _Sample:
        random = Random(f"{self._seed} {slot} {visit}")
        for _ in range(50):
            name = random.choices(list(self._recipe.data), list(self._recipe.data.values()))[0]
            if sample := self._load(random, random.choice(self._ids["train"][name])):
                return sample
        raise DatabaseError("the stroke map finds no lines in the training diagrams")

    def _load(self, random: Random | None, number: int) -> _Sample | None:
        with Session(self._engine) as session:
            diagram = session.get_one(LabelledDiagram, number)
        if self._map is None:
            strokes, symbols = varied_ink(random, diagram)
            return _Sample(stroke_graph(strokes), symbols, ink_owners(len(strokes), symbols))
        image, symbols = varied_image(random, diagram, mirror=True)
        found = recover(self._map, image)
        return _Sample(found.graph(), symbols, recovered_owners(found, symbols)) if found else None


def embedding_loss(embeddings: Tensor, symbols: Tensor, diagrams: Tensor) -> Tensor:
    """Pulls each symbol's strokes together, and pushes the symbols of one diagram apart."""
    embeddings, diagrams = embeddings[symbols != NONE], diagrams[symbols != NONE]
    _, symbols, sizes = symbols[symbols != NONE].unique(return_inverse=True, return_counts=True)
    means = embeddings.new_zeros(len(sizes), embeddings.shape[1]).index_add(0, symbols, embeddings)
    means = means / sizes[:, None]
    pull = ((embeddings - means[symbols]).norm(dim=1) - PULL_MARGIN).relu() ** 2 / sizes[symbols]
    homes = torch.zeros_like(sizes).scatter(0, symbols, diagrams)
    one, other = (homes[:, None] == homes).triu(1).nonzero().T
    push = (2 * PUSH_MARGIN - (means[one] - means[other]).norm(dim=1)).relu() ** 2
    regulariser = 0.001 * means.norm(dim=1).sum()
    return (pull.sum() + regulariser) / max(len(sizes), 1) + push.sum() / max(len(push), 1)


def _class_roles(session: Session, ids: dict[str, list[int]]) -> dict[str, Role]:
    """The classes in the data, after clutter. One that occurs only once is taken for a slip."""
    seen: Counter[tuple[str, Role]] = Counter()
    for own in ids.values():
        chosen = LabelledDiagram.id.in_(own[:: 1 + len(own) // _CLASS_SAMPLE])
        for symbols in session.scalars(select(LabelledDiagram.symbols).where(chosen)):
            seen.update((symbol["name"], symbol["role"]) for symbol in symbols)
    roles: dict[str, Role] = {_CLUTTER: "clutter"}
    return roles | dict(sorted(key for key, times in reversed(seen.most_common()) if times > 1))


def _tally(sample: _Sample, found: list[FoundSymbol], tally: Counter[str], suffix: str) -> None:
    truth = [
        (symbol.name, tuple(np.flatnonzero(sample.owners == index).tolist()))
        for index, symbol in enumerate(sample.symbols)
    ]
    ours = [(symbol.name, tuple(symbol.strokes)) for symbol in found]
    classes, true_classes = (
        {(name, n) for name, own in side for n in own} for side in (ours, truth)
    )
    twins = [
        Counter(sample.owners[symbol.strokes].tolist()).most_common(1)[0][0] for symbol in found
    ]
    flows = {(twins[s], twins[t]) for symbol in found for s, t, _ in symbol.flows}
    true_flows = {(s, t) for own in sample.symbols for s in own.sources for t in own.targets}
    shapes = sorted(
        (twin, s.name) for twin, s in zip(twins, found, strict=True) if s.role == "shape"
    )
    true_shapes = [(n, s.name) for n, s in enumerate(sample.symbols) if s.role == "shape"]
    for key, right, total in (
        ("strokes", len(classes & true_classes), len(true_classes)),
        ("symbols", len(set(ours) & set(truth)), len(truth)),
        ("graphs", shapes == true_shapes and (flows == true_flows or not true_flows), 1),
    ):
        tally.update({key + suffix: total, f"right {key}{suffix}": right})
