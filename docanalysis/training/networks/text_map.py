"""A small U-shaped network that marks where lines of text may run."""

from torch import Tensor, nn
from torch.nn.functional import interpolate, pixel_shuffle

from docanalysis.detection.text_map import CHANNELS
from docanalysis.training.networks.layers import choose_preset, convolution

#: Channels at a quarter, an eighth and a sixteenth of the input's size.
PRESETS = {"compact": (32, 48, 64), "medium": (48, 64, 80), "large": (64, 96, 128)}


class TextMapNetwork(nn.Module):
    """(pages, 1, rows, columns) of darkness to (pages, channels, rows / 2, columns / 2)."""

    def __init__(self, preset: str, channels: int = CHANNELS) -> None:
        super().__init__()
        quarter, eighth, sixteenth = choose_preset(PRESETS, preset)
        self.to_quarter = nn.Sequential(
            # One long stride, since int8 kernels are slow on a single channel.
            convolution(1, eighth, kernel=8, stride=4, padding=2),
            convolution(eighth, quarter, kernel=1, padding=0),
            convolution(quarter, quarter),
        )
        self.to_eighth = nn.Sequential(
            convolution(quarter, eighth, stride=2), convolution(eighth, eighth)
        )
        # Far enough to tell a gutter from a wide space, and a headline from a picture.
        self.context = nn.Sequential(
            convolution(eighth, sixteenth, stride=2),
            convolution(sixteenth, sixteenth),
            convolution(sixteenth, sixteenth, kernel=(5, 1), padding=(2, 0)),
            convolution(sixteenth, eighth, kernel=(1, 5), padding=(0, 2)),
        )
        self.at_eighth = nn.Sequential(convolution(eighth, eighth), convolution(eighth, quarter))
        self.at_quarter = convolution(quarter, quarter)
        self.output = nn.Conv2d(quarter, 4 * channels, 1)

    def forward(self, darkness: Tensor) -> Tensor:
        quarter = self.to_quarter(darkness)
        eighth = self.to_eighth(quarter)
        eighth = self.at_eighth(eighth + interpolate(self.context(eighth), scale_factor=2))
        quarter = self.at_quarter(quarter + interpolate(eighth, scale_factor=2))
        return pixel_shuffle(self.output(quarter), 2)
