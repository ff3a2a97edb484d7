"""Pieces that several networks share."""

from collections.abc import Mapping
from typing import TypeVar

from torch import nn

from docanalysis.errors import ModelError

_Preset = TypeVar("_Preset")
Pair = int | tuple[int, int]


def choose_preset(presets: Mapping[str, _Preset], name: str) -> _Preset:
    if name not in presets:
        raise ModelError(f"the recipe's preset must be {' or '.join(presets)}, not {name}")
    return presets[name]


def convolution(
    inputs: int, outputs: int, kernel: Pair = 3, stride: Pair = 1, padding: Pair = 1
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )
