"""The decoder that ABM and TAP share: two GRUs, with attention and coverage between them."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

_ABSENT = -1e4


@dataclass(frozen=True)
class DecoderSize:
    memory: int
    embedding: int
    state: int
    attention: int
    #: How many of a place's neighbours each coverage kernel spans, the largest last.
    coverage: tuple[int, ...]


class Memory(NamedTuple):
    #: (formulas, places, size.memory), and its projection for attention.
    values: Tensor
    keys: Tensor
    #: (formulas, places): 0, or far below for a place that only pads.
    presence: Tensor
    #: (formulas, places, neighbours) of place numbers. One past the last means none.
    neighbours: Tensor


class Decoded(NamedTuple):
    #: (formulas, steps, tokens) of logits, and (formulas, steps, places) of log attention.
    scores: Tensor
    attention: Tensor


class AttentionDecoder(nn.Module):
    def __init__(self, tokens: int, size: DecoderSize, *, temporal: bool) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, size.embedding)
        self.first_state = nn.Linear(size.memory, size.state)
        self.before, self.after = _GRU(size.embedding, size.state), _GRU(size.memory, size.state)
        self.keys = nn.Linear(size.memory, size.attention)
        self.query = nn.Linear(size.state, size.attention, bias=False)
        self.coverage = nn.ParameterList(
            torch.randn(size.attention, span) * span**-0.5 for span in size.coverage
        )
        self.energy = nn.Parameter(torch.randn(size.attention) * 0.1)
        self.temporal = _TemporalAttention(size) if temporal else None
        self.readout = nn.Linear(size.embedding + size.state + size.memory, 2 * size.state)
        self.dropout = nn.Dropout(0.1)
        self.output = nn.Linear(size.state, tokens)

    def begin(self, values: Tensor, present: Tensor, neighbours: Tensor) -> tuple[Memory, Tensor]:
        """The memory, and the first state."""
        weights = present.float()
        mean = (values * weights[..., None]).sum(1) / weights.sum(1, keepdim=True)
        memory = Memory(values, self.keys(values), _ABSENT * (1 - weights), neighbours)
        return memory, self.first_state(mean).tanh()

    def forward(self, memory: Memory, state: Tensor, previous: Tensor) -> Decoded:
        """With the true tokens before each step given, as (formulas, steps)."""
        embedded = self.dropout(self.embedding(previous))
        kernel = self._kernel().to(memory.keys.dtype)
        covered, outcomes, attentions = torch.zeros_like(memory.presence), [], []
        for token, gates in zip(
            embedded.unbind(1), self.before.inputs(embedded).unbind(1), strict=True
        ):
            state, context, attention = self._advance(memory, kernel, token, gates, state, covered)
            # The guider tells attention where to go, so no gradient need flow through coverage.
            covered = covered + attention.detach().exp()
            outcomes.append(torch.cat([state, context], 1))
            attentions.append(attention)
        return Decoded(self._scores(embedded, torch.stack(outcomes, 1)), torch.stack(attentions, 1))

    def step(
        self, memory: Memory, previous: Tensor, state: Tensor, covered: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For several readings of one formula: log probabilities, states, and attention."""
        token = self.embedding(previous)
        gates = self.before.inputs(token)
        state, context, attention = self._advance(
            memory, self._kernel(), token, gates, state, covered
        )
        scores = self._scores(token, torch.cat([state, context], 1))
        return scores.log_softmax(1), state, attention.exp()

    def _kernel(self) -> Tensor:
        """Each coverage convolution and its projection are linear, so all fold into one matrix."""
        widest = self.coverage[-1].shape[1]
        return torch.stack([pad(part, (0, widest - part.shape[1])) for part in self.coverage]).sum(
            0
        )

    def _advance(
        self,
        memory: Memory,
        kernel: Tensor,
        token: Tensor,
        gates: Tensor,
        state: Tensor,
        covered: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        guess = self.before(gates, state)
        query = self.query(guess)
        index = memory.neighbours.flatten(1).expand(covered.shape[0], -1)
        around = pad(covered.to(kernel.dtype), (0, 1)).gather(1, index)
        around = around.view(covered.shape[0], -1, kernel.shape[1])
        # A sigmoid is tanh but for scale and shift, and three times as fast.
        hidden = (linear(around, kernel) + memory.keys).add_(query[:, None]).sigmoid_()
        # A row times a matrix, which runs many times faster than a matrix times a column.
        weighed = linear(4 * self.energy[None], hidden.flatten(0, 1))
        energies = weighed.view_as(covered).float() + memory.presence
        attention = energies.log_softmax(1)
        context = (attention.exp()[:, None] @ memory.values)[:, 0]
        if self.temporal is not None:
            mean_energy = energies.logsumexp(1) - memory.presence.logsumexp(1)
            context = self.temporal(token, state, guess, query, context, mean_energy)
        return self.after(self.after.inputs(context), guess), context, attention

    def _scores(self, token: Tensor, outcome: Tensor) -> Tensor:
        first, second = self.readout(torch.cat([token, outcome], -1)).split(
            self.output.in_features, -1
        )
        return self.output(self.dropout(torch.maximum(first, second))).float()


class _GRU(nn.Module):
    """A GRU cell whose input can be projected ahead, for all steps at once."""

    def __init__(self, inputs: int, state: int) -> None:
        super().__init__()
        self.inputs, self.recurrent = nn.Linear(inputs, 3 * state), nn.Linear(state, 3 * state)

    def forward(self, gates: Tensor, state: Tensor) -> Tensor:
        sizes = [2 * self.recurrent.in_features, self.recurrent.in_features]
        (given, new), (own, old) = gates.split(sizes, 1), self.recurrent(state).split(sizes, 1)
        reset, keep = (given + own).sigmoid().split(sizes[1], 1)
        candidate = (new + reset * old).tanh()
        return candidate + keep * (state - candidate)


class _TemporalAttention(nn.Module):
    """TAP's gate: for a token without ink, the decoder may look at its own past instead."""

    def __init__(self, size: DecoderSize) -> None:
        super().__init__()
        self.gate = nn.Linear(size.embedding + size.state, size.memory)
        self.past = nn.Linear(size.state, size.memory)
        self.key = nn.Linear(size.memory, size.attention)
        self.energy = nn.Parameter(torch.zeros(size.attention))

    def forward(
        self,
        token: Tensor,
        state: Tensor,
        guess: Tensor,
        query: Tensor,
        context: Tensor,
        mean_energy: Tensor,
    ) -> Tensor:
        past = self.gate(torch.cat([token, state], 1)).sigmoid() * self.past(guess).tanh()
        energy = ((self.key(past) + query).tanh() * self.energy).sum(1)
        share = (energy - mean_energy).sigmoid()[:, None].to(past.dtype)
        return context + share * (past - context)
