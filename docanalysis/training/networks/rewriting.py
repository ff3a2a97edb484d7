"""Replaces three operations that ONNX Runtime does element by element. Results stay the same.

Its int8 convolutions keep channels last, so the transposes to and from that order cancel out.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from docanalysis.arrays import Array

_CHANNELS_LAST, _CHANNELS_FIRST = [0, 2, 3, 1], [0, 3, 1, 2]


class _Chain:
    """Nodes that each take the one before. In a shape, 0 keeps the size at that place."""

    def __init__(self, graph: onnx.GraphProto, replaced: onnx.NodeProto) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.last, self._name = next(iter(replaced.input), ""), replaced.output[0]
        self._graph = graph

    def add(self, kind: str, *inputs: str, **attributes: Any) -> None:
        output = f"{self._name}/{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, [self.last, *inputs], [output], **attributes))
        self.last = output

    def constant(self, values: Sequence[int] | Array) -> str:
        name = f"{self._name}/constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def reshape(self, *shape: int) -> None:
        self.add("Reshape", self.constant(shape))

    def transpose(self, order: Sequence[int]) -> None:
        self.add("Transpose", perm=order)


def rewrite(model: onnx.ModelProto) -> None:
    graph, nodes = model.graph, list[onnx.NodeProto]()
    constants = {own.name: numpy_helper.to_array(own) for own in graph.initializer}
    channels: dict[str, int] = {}
    for node in graph.node:
        chain = _Chain(graph, node)
        if node.op_type in ("QLinearConv", "Conv"):
            kernels = constants[node.input[3 if node.op_type == "QLinearConv" else 1]]
            channels[node.output[0]] = len(kernels)
            if node.op_type == "QLinearConv" and kernels.shape[1:] == (1, 8, 8):
                _convolve_blocks(chain, node, kernels)
        elif node.op_type == "Resize" and node.input[0] in channels:
            _double(chain, channels[node.input[0]])
        elif node.op_type == "DepthToSpace":
            _interleave(chain, channels[node.input[0]] // 4)
        if chain.nodes:
            chain.nodes[-1].output[0] = node.output[0]
        nodes += chain.nodes or [node]
    graph.ClearField("node")
    graph.node.extend(nodes)


def _convolve_blocks(chain: _Chain, node: onnx.NodeProto, kernels: Array) -> None:
    """8 × 8 pixels at a stride of 4 are 2 × 2 blocks, each with its 16 pixels as channels."""
    _, scale, zero, _, *others = node.input
    chain.add("Pad", chain.constant([0, 0, 2, 2] * 2), zero)
    chain.reshape(0, 0, 0, -1, 4)
    chain.reshape(0, -1, 4, 0, 4)
    chain.transpose([0, 1, 3, 2, 4])
    chain.reshape(0, 0, 0, 16)
    chain.transpose(_CHANNELS_FIRST)
    blocks = kernels.reshape(-1, 2, 4, 2, 4).transpose(0, 2, 4, 1, 3).reshape(-1, 16, 2, 2)
    chain.add("QLinearConv", scale, zero, chain.constant(blocks), *others)


def _double(chain: _Chain, channels: int) -> None:
    """Each pixel twice, and then each row twice."""
    chain.transpose(_CHANNELS_LAST)
    for axis in (3, 2):
        chain.add("Concat", chain.last, axis=axis)
    chain.reshape(0, -1, 0, channels)
    chain.transpose(_CHANNELS_FIRST)


def _interleave(chain: _Chain, channels: int) -> None:
    """A pixel shuffle, one axis at a time."""
    chain.add("Unsqueeze", chain.constant([1]))
    chain.reshape(0, 2 * channels, 2, 0, 0)
    chain.transpose([0, 1, 3, 4, 2])
    chain.reshape(0, 0, 0, -1)
    chain.add("Unsqueeze", chain.constant([1]))
    chain.reshape(0, channels, 2, 0, 0)
    chain.transpose([0, 1, 3, 2, 4])
    chain.reshape(0, 0, -1, 1, 0)
    chain.add("Squeeze", chain.constant([3]))
