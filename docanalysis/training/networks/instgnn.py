"""InstGNN (Yun, Zhang, Yin and Liu, 2022): attention over a stroke graph's nodes and edges.

Beyond the paper, a message carries its edge's state too, so that a stroke learns where its
neighbours lie; and layers are normalised for each stroke, so that batches do not matter.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from docanalysis.diagrams.symbols import OWNER
from docanalysis.training.networks.layers import choose_preset

#: Layers, heads, and the widths of a node and of an edge.
PRESETS = {"compact": (6, 8, 128, 48), "paper": (6, 8, 256, 64)}
_EMBEDDING, _DROPOUT, _SLOPE = 16, 0.1, 0.2


class InstGNN(nn.Module):
    """Gives each stroke's class logits, each edge's four logits, and each stroke's embedding."""

    def __init__(self, node_features: int, edge_features: int, classes: int, preset: str) -> None:
        super().__init__()
        layers, heads, node, edge = choose_preset(PRESETS, preset)
        self.node_input, self.edge_input = _entry(node_features, node), _entry(edge_features, edge)
        self.node_layers = nn.ModuleList(
            NodeLayer(heads, node, edge, average=number == layers - 1) for number in range(layers)
        )
        self.edge_layers = nn.ModuleList(EdgeLayer(node, edge) for _ in range(layers))
        self.class_output, self.link_output, self.embedding_output = (
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, outputs))
            for width, outputs in ((node, classes), (edge, OWNER + 1), (node, _EMBEDDING))
        )

    def forward(
        self, nodes: Tensor, edges: Tensor, first: Tensor, second: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        nodes, edges = self.node_input(nodes), self.edge_input(edges)
        for node_layer, edge_layer in zip(self.node_layers, self.edge_layers, strict=True):
            nodes = node_layer(nodes, edges, first, second)
            edges = edge_layer(nodes, edges, first, second)
        return (
            self.class_output(nodes).float(),
            self.link_output(edges).float(),
            self.embedding_output(nodes).float(),
        )


def _entry(features: int, width: int) -> nn.Sequential:
    standardise = nn.BatchNorm1d(features, eps=0.01, momentum=0.02, affine=False)
    return nn.Sequential(
        standardise, nn.Linear(features, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
    )


class NodeLayer(nn.Module):
    """Each stroke weighs its neighbours by self-attention and by edge attention."""

    def __init__(self, heads: int, node: int, edge: int, *, average: bool) -> None:
        super().__init__()
        self._heads, self._average = heads, average
        self.norm, self.values = nn.LayerNorm(node), nn.Linear(node, node)
        self.own_score, self.other_score = nn.Linear(node, heads), nn.Linear(node, heads)
        self.edge_attention = nn.Linear(edge, heads)
        heard = (node + edge) // (heads if average else 1)
        self.update = nn.Sequential(
            nn.Linear(node + heard, 2 * node),
            nn.ReLU(),
            nn.Dropout(_DROPOUT),
            nn.Linear(2 * node, node),
        )

    def forward(self, nodes: Tensor, edges: Tensor, first: Tensor, second: Tensor) -> Tensor:
        normal = self.norm(nodes)
        own = self.own_score(normal).index_select(0, first)
        scores = leaky_relu(own + self.other_score(normal).index_select(0, second), _SLOPE)
        scores = scores + leaky_relu(self.edge_attention(edges), _SLOPE)
        weights = scores.clamp(-12, 12).exp()[..., None]
        total = _gathered(weights, first, nodes) + 1e-6
        heard = []
        for said in (self.values(normal).index_select(0, second), edges):
            by_head = said.reshape(-1, self._heads, said.shape[1] // self._heads)
            mixed = _gathered(weights * by_head, first, nodes) / total
            heard.append(mixed.mean(1) if self._average else mixed.flatten(1))
        return nodes + self.update(torch.cat([normal, *heard], 1))


class EdgeLayer(nn.Module):
    def __init__(self, node: int, edge: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(node)
        self.as_first, self.as_second, self.compared = (nn.Linear(node, edge) for _ in range(3))
        self.kept, self.update = nn.Linear(edge, edge), nn.Linear(edge, edge)

    def forward(self, nodes: Tensor, edges: Tensor, first: Tensor, second: Tensor) -> Tensor:
        normal = self.norm(nodes)
        compared = self.compared(normal)
        difference = compared.index_select(0, first) - compared.index_select(0, second)
        ends = self.as_first(normal).index_select(0, first)
        ends = ends + self.as_second(normal).index_select(0, second)
        return edges + self.update((self.kept(edges) + ends - difference * difference / 4).relu())


def _gathered(values: Tensor, owners: Tensor, nodes: Tensor) -> Tensor:
    """For each node, the sum of its edges' `values`."""
    flat = values.flatten(1)
    empty = flat.new_zeros(nodes.shape[0], flat.shape[1])
    sums = empty.scatter_add(0, owners[:, None].expand_as(flat), flat)
    return sums.reshape(-1, values.shape[1], values.shape[2])
