"""Writes a trained network as a model folder: int8 ONNX to read with, weights to train on from."""

import hashlib
import json
import logging
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime import quantization
from safetensors.torch import save
from torch import Tensor, nn

from docanalysis.files import write_atomically
from docanalysis.runtime import DESCRIPTION, MODEL_FORMAT, NETWORK, WEIGHTS


def write_model(
    network: nn.Module, samples: Sequence[Tensor], description: dict[str, Any], folder: Path
) -> None:
    """`samples` are typical inputs, from which the int8 scales are set."""
    with tempfile.TemporaryDirectory() as scratch:
        graph = Path(scratch, NETWORK)
        export_float(network, samples[0], graph)
        _quantise(graph, samples)
        data = graph.read_bytes()
    weights = {
        name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    header = {"format_version": MODEL_FORMAT, "sha256": hashlib.sha256(data).hexdigest()}
    write_atomically(folder / WEIGHTS, save(weights))
    write_atomically(folder / NETWORK, data)
    text = json.dumps(header | description, indent=2, ensure_ascii=False)
    write_atomically(folder / DESCRIPTION, f"{text}\n".encode())


def export_float(network: nn.Module, sample: Tensor, path: Path) -> None:
    # The tracing exporter is deprecated, but it alone keeps an LSTM's length variable.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.cpu().eval(),
            (sample[:1],),
            path,
            input_names=["input"],
            output_names=["output"],
            dynamic_axes={"input": {0: "batch", 2: "rows", 3: "columns"}},
            opset_version=17,
            dynamo=False,
        )


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, samples: Sequence[Tensor]) -> None:
        self._feeds = ({"input": sample.numpy()} for sample in samples)

    def get_next(self) -> dict[str, Any] | None:
        return next(self._feeds, None)


def _quantise(path: Path, samples: Sequence[Tensor]) -> None:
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
        quantization.quantize_static(
            path,
            path,
            _Samples(samples),
            quant_format=quantization.QuantFormat.QOperator,
            activation_type=quantization.QuantType.QUInt8,
            op_types_to_quantize=["Conv", "Relu", *([] if recurrent else ["Add", "Resize"])],
            # Outputs of different meanings cannot share one scale.
            nodes_to_exclude=[node.name for node in nodes if node.name.startswith("/output/")],
            **weights,
        )
        if recurrent:
            quantization.quantize_dynamic(
                path, path, op_types_to_quantize=["LSTM", "MatMul"], **weights
            )
    finally:
        logging.disable(logging.NOTSET)
