"""What ABM and TAP have in common round their encoders: decoders, loss, and graphs to export."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from docanalysis.training.networks.attention_decoder import (
    AttentionDecoder,
    Decoded,
    DecoderSize,
    Memory,
)

#: Pads the targets. PyTorch's losses leave it out.
NO_TOKEN = -100
_TEMPERATURE, _MUTUAL_WEIGHT = 4, 0.5
_GUIDER_WEIGHT, _SYMBOL_WEIGHT = 0.3, 0.5


class Outputs(NamedTuple):
    forward: Decoded
    #: Of the tokens in reverse, from a network that has such a decoder.
    backward: Decoded | None
    #: (formulas, steps, tokens): logits from the ink of each token alone.
    symbols: Tensor


class FormulaNetwork(nn.Module):
    """`encoder` takes the ink and its places, and gives (formulas, places, size.memory)."""

    def __init__(
        self,
        encoder: nn.Module,
        tokens: int,
        size: DecoderSize,
        window: int,
        *,
        temporal: bool,
        mutual: bool,
    ) -> None:
        super().__init__()
        #: What `neighbours` must span, along each axis of the places.
        self.window = window
        self.encoder = encoder
        self.forward_decoder = AttentionDecoder(tokens, size, temporal=temporal)
        self.backward_decoder = (
            AttentionDecoder(tokens, size, temporal=temporal) if mutual else None
        )
        self.symbol_output = nn.Linear(size.memory, tokens)

    def forward(
        self, ink: Tensor, places: Tensor, neighbours: Tensor, tokens: Tensor, guide: Tensor
    ) -> Outputs:
        """`tokens` is (formulas, steps), each ending in token 0. `guide` is where their ink is."""
        values = self.encoder(ink, places)

        def decode(decoder: AttentionDecoder, targets: Tensor) -> Decoded:
            memory, state = decoder.begin(values, places[..., 0] >= 0, neighbours)
            return decoder(memory, state, targets.roll(1, 1).clamp(min=0))

        backward = None
        if self.backward_decoder is not None and self.training:
            backward = decode(self.backward_decoder, _reversed(tokens, tokens))
        symbols = self.symbol_output(guide @ values).float()
        return Outputs(decode(self.forward_decoder, tokens), backward, symbols)


def formula_losses(outputs: Outputs, tokens: Tensor, guide: Tensor) -> dict[str, Tensor]:
    """The weighted terms, each summed over the tokens."""
    inked = tokens.masked_fill(guide.sum(2) == 0, NO_TOKEN)
    losses = {
        "tokens": _cross_entropy(outputs.forward.scores, tokens),
        "guider": -_GUIDER_WEIGHT * (guide * outputs.forward.attention).sum(),
        "symbols": _SYMBOL_WEIGHT * _cross_entropy(outputs.symbols, inked),
    }
    if outputs.backward is not None:
        scores, attention = (_reversed(part, tokens) for part in outputs.backward)
        losses["tokens"] = losses["tokens"] + _cross_entropy(scores, tokens)
        losses["guider"] = losses["guider"] - _GUIDER_WEIGHT * (guide * attention).sum()
        # Not at the end token, which is at opposite ends of the formula for the two.
        ours, theirs = (
            (s[tokens > 0] / _TEMPERATURE).log_softmax(1) for s in (outputs.forward.scores, scores)
        )
        losses["mutual"] = _MUTUAL_WEIGHT * _TEMPERATURE**2 * (ours.exp() * (ours - theirs)).sum()
    return losses


def _cross_entropy(scores: Tensor, tokens: Tensor) -> Tensor:
    return cross_entropy(scores.flatten(0, 1), tokens.flatten(), reduction="sum")


def _reversed(steps: Tensor, tokens: Tensor) -> Tensor:
    """Each formula's own steps in reverse. The end token and the padding stay where they are."""
    lengths = (tokens > 0).sum(1, keepdim=True)
    position = torch.arange(tokens.shape[1], device=tokens.device)
    source = torch.where(position < lengths, lengths - 1 - position, position)
    return steps[torch.arange(len(tokens), device=tokens.device)[:, None], source]


class EncoderGraph(nn.Module):
    def __init__(self, network: FormulaNetwork) -> None:
        super().__init__()
        self.encoder, self.decoder = network.encoder, network.forward_decoder

    def forward(self, ink: Tensor, places: Tensor) -> tuple[Tensor, ...]:
        memory, state = self.decoder.begin(self.encoder(ink, places), places[..., 0] >= 0, places)
        return memory.values, memory.keys, memory.presence, state


class StepGraph(nn.Module):
    def __init__(self, network: FormulaNetwork) -> None:
        super().__init__()
        self.decoder = network.forward_decoder

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        """The fields of `Memory`, then the previous tokens, the states and the coverage."""
        return self.decoder.step(Memory(*inputs[:4]), *inputs[4:])
