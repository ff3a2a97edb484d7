"""Model folders, and running the networks in them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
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
DECODER = "decoder.onnx"
PRINT, HAND, INK = "formula_print", "formula_hand", "formula_ink"
STROKE_MAP, DIAGRAM_INK, DIAGRAM_IMAGE = "stroke_map", "diagram_ink", "diagram_image"
TEXT, TEXT_DRAFT, TEXT_HAND = "text", "text_draft", "text_hand"
#: What the model `text` reads.
LATIN = "en", "fr", "de", "es", "it", "pt"
#: The name of the model for another language ends in its ISO 639-1 code.
LANGUAGE_MODEL = "text_[a-z][a-z]"
MODEL_NAMES = (
    *("detector", "layout", TEXT, TEXT_DRAFT, TEXT_HAND, "text_zh"),
    *(PRINT, HAND, INK),
    *(STROKE_MAP, DIAGRAM_INK, DIAGRAM_IMAGE),
)


def model_folder(name: str, models: Path | None = None) -> Path:
    """The folder of that name under `models`, or else the shipped one."""
    if models is not None:
        if not any(any(models.glob(f"{known}/")) for known in (*MODEL_NAMES, LANGUAGE_MODEL)):
            raise ModelError(f"{models}: holds no model folder ({', '.join(MODEL_NAMES)})")
        if (models / name).is_dir():
            return models / name
    return Path(str(files("docanalysis.models") / name))


def is_text_model(name: str) -> bool:
    return name in (TEXT, TEXT_DRAFT, TEXT_HAND) or fnmatchcase(name, LANGUAGE_MODEL)


def text_models(models: Path | None = None) -> list[str]:
    """The names of the models for print, the shipped and those under `models`."""
    homes = [model_folder(TEXT).parent, *([models] if models else [])]
    found = (path for home in homes for path in home.glob(f"{LANGUAGE_MODEL}/{DESCRIPTION}"))
    return [TEXT, *sorted({path.parent.name for path in found})]


def text_model(language: str | None, models: Path | None = None) -> str:
    others = [name.removeprefix(f"{TEXT}_") for name in text_models(models)[1:]]
    if language not in (None, *LATIN, *others):
        raise ModelError(f"the languages are {', '.join([*LATIN, *others])}, not {language}")
    return f"{TEXT}_{language}" if language in others else TEXT


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The errors of ONNX Runtime and NumPy have no common base.
        raise ModelError(f"{folder}: cannot load the model: {error}") from error


def describe(folder: Path) -> dict[str, Any]:
    with loading(folder):
        description: dict[str, Any] = json.loads((folder / DESCRIPTION).read_bytes())
        if description["format_version"] > MODEL_FORMAT:
            raise ValueError("it was made by a newer docanalysis")
        description["sha256"] = str(description["sha256"])
    return description


def checksums(models: Path | None, *names: str) -> dict[str, str]:
    """By name, without loading the models."""
    return {name: describe(model_folder(name, models))["sha256"] for name in names}


class OnnxNetwork:
    def __init__(self, folder: Path, file: str = NETWORK, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.enable_mem_pattern = False  # Input sizes seldom repeat.
        options.log_severity_level = 3
        self.description = describe(folder)
        self.checksum: str = self.description["sha256"]
        with loading(folder):
            self._session = onnxruntime.InferenceSession(
                (folder / file).read_bytes(), options, providers=["CPUExecutionProvider"]
            )
        self._names = [given.name for given in self._session.get_inputs()]

    def __call__(self, batch: Array) -> Array:
        return self.run(input=batch)[0]

    def run(self, **inputs: Array) -> list[Array]:
        """Every output. Export leaves out the inputs that a network does not use."""
        return self._session.run(None, {name: inputs[name] for name in self._names})
