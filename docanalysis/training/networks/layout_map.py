"""A U-shaped network that sees enough of a page to tell its kinds of region apart."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn.functional import interpolate

from docanalysis.detection.layout_map import KINDS
from docanalysis.training.networks.layers import choose_preset, convolution

#: Channels at a quarter, an eighth, a sixteenth and a thirty-second of the input's size.
PRESETS = {"compact": (32, 64, 96, 128), "large": (64, 128, 192, 256)}


class LayoutMapNetwork(nn.Module):
    """(pages, 1, rows, columns) of darkness to (pages, KINDS, rows / 4, columns / 4) of logits."""

    def __init__(self, preset: str) -> None:
        super().__init__()
        widths = choose_preset(PRESETS, preset)
        self.stem = nn.Sequential(
            convolution(1, 48, kernel=8, stride=4, padding=2),
            convolution(48, widths[0], kernel=1, padding=0),
            convolution(widths[0], widths[0]),
        )
        self.down = nn.ModuleList(
            nn.Sequential(convolution(fine, coarse, stride=2), convolution(coarse, coarse))
            for fine, coarse in pairwise(widths)
        )
        # Long kernels carry word of a table's rules, or a chart's axes, across its white middle.
        self.context = nn.ModuleList(
            nn.Sequential(
                convolution(widths[-1], widths[-1], kernel=(7, 1), padding=(3, 0)),
                convolution(widths[-1], widths[-1], kernel=(1, 7), padding=(0, 3)),
            )
            for _ in range(2)
        )
        self.narrow = nn.ModuleList(
            convolution(coarse, fine, kernel=1, padding=0) for fine, coarse in pairwise(widths)
        )
        self.up = nn.ModuleList(convolution(width, width) for width in widths[:-1])
        self.output = nn.Conv2d(widths[0], len(KINDS), 1)

    def forward(self, darkness: Tensor) -> Tensor:
        levels = [self.stem(darkness)]
        for down in self.down:
            levels.append(down(levels[-1]))
        seen = levels.pop()
        for context in self.context:
            seen = seen + context(seen)
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            seen = up(levels.pop() + interpolate(narrow(seen), scale_factor=2))
        return self.output(seen)
