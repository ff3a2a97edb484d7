"""Model folders, and running the networks in them."""

import json
from importlib.resources import files
from pathlib import Path
from typing import Any

import onnxruntime

from docanalysis.arrays import Array
from docanalysis.errors import ModelError

MODEL_FORMAT = 1
DESCRIPTION, NETWORK, WEIGHTS, RECIPE = (
    "model.json",
    "network.onnx",
    "weights.safetensors",
    "recipe.toml",
)
MODEL_NAMES = "detector", "text"


def model_folder(name: str, models: Path | None = None) -> Path:
    """The folder of that name under `models`, or else the shipped one."""
    if models is not None:
        if not any((models / known).is_dir() for known in MODEL_NAMES):
            raise ModelError(f"{models}: holds no model folder ({' or '.join(MODEL_NAMES)})")
        if (models / name).is_dir():
            return models / name
    return Path(str(files("docanalysis.models") / name))


class OnnxNetwork:
    """A network with one input and one output, run on one thread."""

    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # Input sizes seldom repeat.
        options.log_severity_level = 3
        try:
            self.description: dict[str, Any] = json.loads((folder / DESCRIPTION).read_bytes())
            if self.description["format_version"] > MODEL_FORMAT:
                raise ValueError("it was made by a newer docanalysis")
            self._session = onnxruntime.InferenceSession(
                (folder / NETWORK).read_bytes(), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise ModelError(f"{folder}: cannot load the model: {error}") from error

    @property
    def checksum(self) -> str:
        return self.description["sha256"]

    def __call__(self, batch: Array) -> Array:
        return self._session.run(None, {"input": batch})[0]
