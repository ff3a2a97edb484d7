"""Writes a trained network as a model folder: ONNX to read with, weights to train on from."""

import hashlib
import json
import logging
import tempfile
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime import quantization
from safetensors.torch import save
from torch import Tensor, nn

from docanalysis.files import write_atomically
from docanalysis.runtime import DESCRIPTION, MODEL_FORMAT, WEIGHTS
from docanalysis.training.networks.rewriting import rewrite

_CALIBRATION_BATCHES = 12


@dataclass(frozen=True)
class Graph:
    module: nn.Module
    #: By name, in the module's order: an input to trace with, and the axes whose length varies.
    inputs: dict[str, tuple[Tensor, tuple[int, ...]]]
    #: Typical values of the only input. With them it becomes int8, and without stays float.
    calibration: Sequence[Tensor] = ()
    #: Whether its products with constant matrices become int8, at scales that follow their input.
    int8_products: bool = False


def image_graph(network: nn.Module, batch: Callable[[int], Sequence[Tensor]], step: int) -> Graph:
    samples = [batch(step + 8 * number)[0] for number in range(_CALIBRATION_BATCHES)]
    return Graph(network, {"input": (samples[0][:1], (0, 2, 3))}, samples)


def write_model(
    network: nn.Module, graphs: dict[str, Graph], description: dict[str, Any], folder: Path
) -> None:
    files = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, graph in graphs.items():
            export_float(graph, path := Path(scratch, name))
            _quantise(path, graph)
            model = onnx.load(path)
            if graph.calibration:
                rewrite(model)
            files[name] = model.SerializeToString()
    checksum = hashlib.sha256(b"".join(files.values())).hexdigest()
    header = {"format_version": MODEL_FORMAT, "sha256": checksum}
    weights = {
        name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    text = json.dumps(header | description, indent=2, ensure_ascii=False)
    for name, data in (files | {WEIGHTS: save(weights), DESCRIPTION: f"{text}\n".encode()}).items():
        write_atomically(folder / name, data)


def export_float(graph: Graph, path: Path) -> None:
    # The tracing exporter is deprecated, but it alone keeps an LSTM's length variable.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            graph.module.cpu().eval(),
            tuple(sample for sample, _ in graph.inputs.values()),
            path,
            input_names=list(graph.inputs),
            dynamic_axes={name: list(axes) for name, (_, axes) in graph.inputs.items()},
            opset_version=17,
            dynamo=False,
        )


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, samples: Sequence[Tensor]) -> None:
        self._feeds = ({"input": sample.numpy()} for sample in samples)

    def get_next(self) -> dict[str, Any] | None:
        return next(self._feeds, None)


def _quantise(path: Path, graph: Graph) -> None:
    """Convolutions get fixed scales, and recurrent layers scales that follow their input."""
    # 7-bit weights, because 8 bits overflow on x86 processors without VNNI.
    weights = {
        "weight_type": quantization.QuantType.QInt8,
        "per_channel": True,
        "reduce_range": True,
    }
    nodes = onnx.load(path).graph.node
    recurrent = any(node.op_type == "LSTM" for node in nodes)
    logging.disable(logging.WARNING)  # It advises pre-processing, which these graphs do not need.
    try:
        if graph.calibration:
            quantization.quantize_static(
                path,
                path,
                _Samples(graph.calibration),
                quant_format=quantization.QuantFormat.QOperator,
                activation_type=quantization.QuantType.QUInt8,
                op_types_to_quantize=["Conv", "Relu", *([] if recurrent else ["Add", "Resize"])],
                # Outputs of different meanings cannot share one scale.
                nodes_to_exclude=[node.name for node in nodes if node.name.startswith("/output/")],
                **weights,
            )
        if graph.int8_products or (graph.calibration and recurrent):
            kinds = ["LSTM", "MatMul"]
            quantization.quantize_dynamic(path, path, op_types_to_quantize=kinds, **weights)
    finally:
        logging.disable(logging.NOTSET)
