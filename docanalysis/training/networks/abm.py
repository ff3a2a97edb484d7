"""ABM (Bian and others, 2022): a DenseNet, coverage at two scales, and two decoders."""

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from docanalysis.training.networks.attention_decoder import DecoderSize
from docanalysis.training.networks.formula_network import FormulaNetwork
from docanalysis.training.networks.layers import choose_preset, convolution

#: The layers of the three dense blocks, their growth and bottleneck, and the decoder.
PRESETS = {
    "compact": ((2, 6, 4), 32, 64, DecoderSize(160, 96, 192, 96, (5**2, 9**2))),
    "paper": ((16, 16, 16), 24, 96, DecoderSize(684, 256, 256, 512, (5**2, 11**2))),
}
_FREQUENCIES = 8


def abm(tokens: int, preset: str) -> FormulaNetwork:
    depths, growth, bottleneck, size = choose_preset(PRESETS, preset)
    encoder = DenseNet(depths, growth, bottleneck, size.memory)
    window = round(size.coverage[-1] ** 0.5)
    return FormulaNetwork(encoder, tokens, size, window, temporal=False, mutual=True)


class DenseNet(nn.Module):
    """Gives the cells of the second block, each with the third's wider view and its position."""

    def __init__(self, depths: tuple[int, ...], growth: int, bottleneck: int, memory: int) -> None:
        super().__init__()
        first = _DenseBlock(64, depths[0], growth, bottleneck)
        second = _DenseBlock(first.channels * 3 // 4, depths[1], growth, bottleneck)
        third = _DenseBlock(second.channels // 2, depths[2], growth, bottleneck)
        self.fine = nn.Sequential(
            convolution(1, 32, kernel=4, stride=2),
            convolution(32, 64, stride=2),
            first,
            _transition(first.channels, second.inputs),
            second,
        )
        self.coarse = nn.Sequential(_transition(second.channels, third.inputs), third)
        self.cells = nn.Conv2d(second.channels, memory, 1)
        self.surroundings = nn.Conv2d(third.channels, memory, 1)
        self.position = nn.Linear(4 * _FREQUENCIES, memory)
        self.norm = nn.LayerNorm(memory)

    def forward(self, ink: Tensor, cells: Tensor) -> Tensor:
        fine = self.fine(ink)
        grid = self.cells(fine) + interpolate(self.surroundings(self.coarse(fine)), scale_factor=2)
        index = (cells[..., 1] * grid.shape[3] + cells[..., 0]).clamp(min=0)
        flat = grid.permute(0, 2, 3, 1).flatten(1, 2)
        chosen = flat.gather(1, index[..., None].expand(-1, -1, flat.shape[2]))
        angles = (cells[..., None] * 0.55 ** torch.arange(_FREQUENCIES, device=ink.device)).flatten(
            2
        )
        position = self.position(torch.cat([angles.sin(), angles.cos()], 2))
        return self.norm(chosen + position).to(chosen.dtype)


class _DenseBlock(nn.Module):
    def __init__(self, inputs: int, depth: int, growth: int, bottleneck: int) -> None:
        super().__init__()
        self.inputs, self.channels = inputs, inputs + depth * growth
        self.layers = nn.ModuleList(
            nn.Sequential(
                convolution(seen, bottleneck, 1, padding=0), convolution(bottleneck, growth)
            )
            if seen > 1.5 * bottleneck
            else convolution(seen, growth)
            for seen in range(inputs, self.channels, growth)
        )

    def forward(self, features: Tensor) -> Tensor:
        for layer in self.layers:
            features = torch.cat([features, layer(features)], 1)
        return features


def _transition(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.AvgPool2d(2), convolution(inputs, outputs, 1, padding=0))
