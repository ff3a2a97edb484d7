"""Pieces that several networks share."""

from collections.abc import Mapping
from typing import TypeVar

from torch import Tensor, nn

from docanalysis.errors import ModelError

_Preset = TypeVar("_Preset")
_LABEL_LAYERS = "output.", "shortcut.", "ideograph_output."
Pair = int | tuple[int, int]


def choose_preset(presets: Mapping[str, _Preset], name: str) -> _Preset:
    if name not in presets:
        raise ModelError(f"the recipe's preset must be {' or '.join(presets)}, not {name}")
    return presets[name]


def inherit(network: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Loads the weights of a network of the same design, which may be wider or have a head more.

    New units keep their random weights, and the old units do not listen to them yet. A new label
    starts at half the old ones' mean: at zero it wins too often, and at the mean learns slowly.
    """
    state = network.state_dict()
    if not weights.keys() <= state.keys():
        raise RuntimeError("they are those of another kind of network")
    for name in weights:
        own = state[name]
        shared = tuple(
            slice(min(sizes)) for sizes in zip(own.shape, weights[name].shape, strict=True)
        )
        if name.startswith(_LABEL_LAYERS) and own.ndim and own.shape[1:] == weights[name].shape[1:]:
            own[:] = weights[name].float().mean(0) / 2
        own[shared[:1]] = 0
        own[shared] = weights[name][shared]


def convolution(
    inputs: int, outputs: int, kernel: Pair = 3, stride: Pair = 1, padding: Pair = 1
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )
