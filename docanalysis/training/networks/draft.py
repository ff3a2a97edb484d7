"""A CRNN at two fifths of the cost, whose deeper layers take one step for each two frames."""

import torch
from torch import Tensor, nn

from docanalysis.training.networks.layers import choose_preset, convolution

#: Channels for single frames, a frame's features, and the size of each LSTM.
PRESETS = {"compact": (48, 128, 96)}


class DraftCRNN(nn.Module):
    """Its input and output are the CRNN's."""

    def __init__(self, labels: int, preset: str) -> None:
        super().__init__()
        channels, features, memory = choose_preset(PRESETS, preset)
        self.strokes = nn.Sequential(
            convolution(1, channels, kernel=8, stride=4, padding=2), convolution(channels, channels)
        )
        self.frames = convolution(channels, features, kernel=(8, 1), padding=0)
        self.pairs = nn.Sequential(
            convolution(channels, 2 * channels, stride=2),
            convolution(2 * channels, 2 * channels),
            convolution(2 * channels, 2 * memory, kernel=(4, 1), padding=0),
        )
        self.recurrent = nn.LSTM(2 * memory, memory, num_layers=2, bidirectional=True)
        self.spread = nn.Linear(2 * memory, 2 * features)
        self.output = nn.Linear(features, labels)

    def forward(self, ink: Tensor) -> Tensor:
        strokes = self.strokes(ink)
        frames, pairs = (
            part(strokes).squeeze(2).permute(2, 0, 1) for part in (self.frames, self.pairs)
        )
        halves = self.spread(pairs + self.recurrent(pairs.contiguous())[0]).chunk(2, 2)
        context = torch.stack(halves, 1).flatten(0, 1)[: frames.shape[0]]
        return self.output((frames + context).relu()).float().log_softmax(2).transpose(0, 1)
