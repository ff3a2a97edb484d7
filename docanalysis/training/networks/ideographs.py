"""The CRNN for scripts of thousands of characters.

CTC only finds where ideographs stand, under one label. A second head tells which each is. That
runs once for a character instead of once for each of its six frames, and CTC starts from a model
for Latin that already aligns.
"""

import numpy as np
import torch
from torch import Tensor, nn

from docanalysis.arrays import Array
from docanalysis.text.ctc import BLANK
from docanalysis.training.networks.crnn import CRNN

#: The frames that the head sees, counted from the first of an ideograph's label.
_WINDOW = -3, -1, 1, 3
_HIDDEN, _EMBEDDING = 512, 256
#: Readings of each ideograph that the exported graph gives.
_CHOICES = 5


class IdeographCRNN(CRNN):
    def __init__(self, labels: int, preset: str, mark: int, ideographs: int) -> None:
        """`mark` is the label that stands for any ideograph."""
        super().__init__(labels, preset)
        self._mark = mark
        with torch.no_grad():
            strokes = self.convolutions[:-1].eval()(torch.zeros(1, 1, 32, 4)).numel()
        self.train()
        self.identify = nn.Sequential(
            nn.Linear(len(_WINDOW) * strokes + self.output.in_features, _HIDDEN),
            nn.LayerNorm(_HIDDEN),
            nn.SiLU(),
            nn.Linear(_HIDDEN, _EMBEDDING),
            nn.LayerNorm(_EMBEDDING),
        )
        self.ideograph_output = nn.Linear(_EMBEDDING, ideographs)

    def forward(  # type: ignore[override]
        self, ink: Tensor, labels: Tensor | None = None, lengths: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        """The scores, then something for each ideograph, line by line.

        Given the true labels, that is the logits of the true ones. Else it is the likeliest
        readings of those that were found, and their log probabilities.
        """
        strokes = self.convolutions[:-1](ink)
        scores, context = self.read(self.convolutions[-1](strokes))
        if labels is None or lengths is None:
            path = scores.argmax(2)
        else:
            truth = [own.numpy() for own in labels.cpu().split(lengths.tolist())]
            path = torch.from_numpy(_aligned(scores.detach().cpu().numpy(), truth)).to(ink.device)
        marked = (path == self._mark).long()
        starts = marked - nn.functional.pad(marked, (1, 0))[:, :-1] > 0
        lines, frames = starts.nonzero().unbind(1)
        # One more is asked for, since quantised products refuse an empty matrix.
        lines, frames = (nn.functional.pad(places, (0, 1)) for places in (lines, frames))
        columns = strokes.permute(0, 3, 2, 1).flatten(2)
        window = (frames[:, None] + frames.new_tensor(_WINDOW)).clamp(0, columns.shape[1] - 1)
        seen = columns.flatten(0, 1)[lines[:, None] * columns.shape[1] + window].flatten(1)
        beside = context.flatten(0, 1)[frames * context.shape[1] + lines]
        logits = self.ideograph_output(self.identify(torch.cat([seen, beside], 1))).float()[:-1]
        if labels is not None:
            return scores, logits
        chances, choices = logits.log_softmax(1).topk(
            min(_CHOICES, self.ideograph_output.out_features)
        )
        return scores, choices, chances


def _aligned(scores: Array, texts: list[Array]) -> Array:
    """The likeliest path, (lines, frames), that spells each text. All blank if none does."""
    lengths, rows = np.array([len(text) for text in texts]), np.arange(len(texts))
    states = np.full((len(texts), 2 * lengths.max() + 3), BLANK)
    for row, text in zip(states, texts, strict=True):
        row[1 : 2 * len(text) : 2] = text
    skip = np.where(states[:, 2:] != states[:, :-2], 0, -np.inf)
    emitted = np.take_along_axis(scores, states[:, None], 2)
    best = np.full(states.shape, -np.inf)
    best[:, 0] = 0
    moves = []
    for frame in range(scores.shape[1]):
        ways = np.full((3, *states.shape), -np.inf)
        ways[0], ways[1, :, 1:], ways[2, :, 2:] = best, best[:, :-1], best[:, :-2] + skip
        moves.append(ways.argmax(0))
        best = ways.max(0) + emitted[:, frame]
    state = 2 * lengths - (best[rows, 2 * lengths - 1] > best[rows, 2 * lengths]) * (lengths > 0)
    possible, path = np.isfinite(best[rows, state]), []
    for move in reversed(moves):
        path.append(states[rows, state] * possible)
        state = state - move[rows, state]
    return np.stack(path[::-1], 1)
