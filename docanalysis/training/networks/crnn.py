"""The CRNN of Shi, Bai and Yao (2015): convolutions, two bidirectional LSTMs, and CTC outputs."""

from torch import Tensor, nn

from docanalysis.training.networks.layers import choose_preset, convolution


class CRNN(nn.Module):
    """(lines, 1, 32, columns) of ink to (lines, columns / 4, labels) of log probabilities."""

    def __init__(self, labels: int, preset: str) -> None:
        super().__init__()
        build, features, memory = choose_preset(PRESETS, preset)
        self.convolutions = build()
        self.recurrent = nn.LSTM(features, memory, num_layers=2, bidirectional=True)
        self.output = nn.Linear(2 * memory, labels)
        # A way round the LSTMs, by which training leaves CTC's first plateau in a minute.
        self.shortcut = nn.Linear(features, labels, bias=False)

    def forward(self, ink: Tensor) -> Tensor:
        return self.read(self.convolutions(ink))[0]

    def read(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The scores, and the LSTMs' outputs as (frames, lines, units)."""
        frames = features.squeeze(2).permute(2, 0, 1).contiguous()
        context = self.recurrent(frames)[0]
        scores = self.output(context) + self.shortcut(frames)
        return scores.float().log_softmax(2).transpose(0, 1), context


def _compact() -> nn.Sequential:
    """Strides take the place of pooling, which spares the costly layers at full size."""
    return nn.Sequential(
        convolution(1, 32, kernel=4, stride=2),
        convolution(32, 64, stride=2),
        convolution(64, 64),
        convolution(64, 128, stride=(2, 1)),
        convolution(128, 128),
        convolution(128, 192, kernel=(4, 1), padding=0),
    )


def _paper() -> nn.Sequential:
    """The paper's, with the last kernel one column wide so that a frame stays four columns."""

    def plain(inputs: int, outputs: int) -> nn.Sequential:
        return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU())

    return nn.Sequential(
        *(plain(1, 64), nn.MaxPool2d(2)),
        *(plain(64, 128), nn.MaxPool2d(2)),
        *(plain(128, 256), plain(256, 256), nn.MaxPool2d((2, 1))),
        *(convolution(256, 512), convolution(512, 512), nn.MaxPool2d((2, 1))),
        *(nn.Conv2d(512, 512, (2, 1)), nn.ReLU()),
    )


#: The convolutions, the features they give each frame, and the size of each LSTM.
PRESETS = {"compact": (_compact, 192, 128), "paper": (_paper, 512, 256)}
