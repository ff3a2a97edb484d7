"""TAP (Zhang, Du and Dai, 2019): a pooled GRU tracker, and a decoder with hybrid attention."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from docanalysis.formulas.trajectory import FEATURES
from docanalysis.training.networks.attention_decoder import DecoderSize
from docanalysis.training.networks.formula_network import FormulaNetwork
from docanalysis.training.networks.layers import choose_preset, convolution

#: The tracker's layers at full, half and quarter length, and the decoder.
PRESETS = {
    "compact": ((0, 0, 2), DecoderSize(224, 96, 192, 96, (31,))),
    "paper": ((3, 1, 0), DecoderSize(500, 256, 256, 500, (121,))),
}


def tap(tokens: int, preset: str) -> FormulaNetwork:
    depths, size = choose_preset(PRESETS, preset)
    tracker = Tracker(depths, size.memory)
    return FormulaNetwork(tracker, tokens, size, size.coverage[-1], temporal=True, mutual=False)


class Tracker(nn.Module):
    """Convolutions read the shape of the line, which spares the GRUs the longest sequences."""

    def __init__(self, depths: tuple[int, ...], width: int) -> None:
        super().__init__()
        self.shapes = nn.Sequential(
            *(
                convolution(*sizes, (1, 5), padding=(0, 2))
                for sizes in pairwise([FEATURES, 64, 96, width])
            )
        )
        self.stages = nn.ModuleList(
            nn.ModuleList(_Recurrent(width) for _ in range(depth)) for depth in depths
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, path: Tensor, _: Tensor) -> Tensor:
        features = self.shapes(path.transpose(1, 2)[:, :, None])[:, :, 0].permute(2, 0, 1)
        for number, stage in enumerate(self.stages):
            features = (features[::2] + features[1::2]) / 2 if number else features
            for layer in stage.children():
                features = layer(features)
        return self.norm(features).transpose(0, 1).to(features.dtype).contiguous()


class _Recurrent(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(width), nn.Dropout(0.1)
        self.gru = nn.GRU(width, width // 2, bidirectional=True)

    def forward(self, features: Tensor) -> Tensor:
        # In bfloat16, each of a GRU's many small products costs more to start than to do.
        with torch.autocast(features.device.type, enabled=False):
            output, _ = self.gru(self.norm(features.float()))
        return features + self.dropout(output).to(features.dtype)
