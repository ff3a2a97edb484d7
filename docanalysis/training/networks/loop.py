"""The training loop of every network."""

import copy
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from docanalysis.files import write_atomically
from docanalysis.training.networks.export import Graph
from docanalysis.training.networks.muon import Muon
from docanalysis.training.recipes import NetworkRecipe

CHECKPOINT = "checkpoint.safetensors"
#: Seconds between checkpoints, which come further apart as a run goes on.
_FIRST_PAUSE, _LONGEST_PAUSE = 15, 120
_WARMUP_STEPS = 100
#: Muon suits hidden layers only.
_OUTER_LAYERS = "output", "shortcut", "embedding"
#: Runs the network on its inputs, on the device and at the precision that suit the machine.
Run: TypeAlias = Callable[..., Any]
#: Takes the step, the last step, the seconds so far and the figures.
Report: TypeAlias = Callable[[int, int, float, dict[str, float]], None]


class Task(Protocol):
    """A network, with what it learns from."""

    network: nn.Module

    def batch(self, step: int) -> tuple[Tensor, ...]:
        """The inputs, then the targets. The seed and `step` alone decide them."""

    def loss(self, run: Run, *batch: Tensor) -> Tensor: ...

    def validate(self, run: Run) -> dict[str, float]: ...

    def graphs(self, network: Any) -> dict[str, Graph]:
        """What to export of `network`, which is a copy of the task's, by file name."""

    def description(self) -> dict[str, Any]:
        """What must be stored with the weights to use them."""


class _Batches(Dataset[tuple[Tensor, ...]]):
    def __init__(self, task: Task) -> None:
        self._task = task

    def __getitem__(self, step: int) -> tuple[Tensor, ...]:
        return self._task.batch(step)


class Trainer:
    """Checkpoints are kept in `folder`, marked with the run's `lineage`."""

    def __init__(self, task: Task, recipe: NetworkRecipe, folder: Path, lineage: str = "") -> None:
        self._lineage = lineage
        self._task, self._recipe, self._checkpoint = task, recipe, folder / CHECKPOINT
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._half = _has_fast_bfloat16()
        self._network = task.network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        #: The running average of the weights, which is what gets validated and shipped.
        self.average: nn.Module = copy.deepcopy(self._network).eval()
        self.step, self.seconds = 0, 0.0
        matrices: list[Tensor] = []
        others: list[Tensor] = []
        for name, weight in self._network.named_parameters():
            hidden = weight.ndim > 1 and not any(outer in name for outer in _OUTER_LAYERS)
            (matrices if hidden else others).append(weight)
        self._optimisers = [
            Muon(matrices, recipe.weight_decay, torch.bfloat16 if self._half else torch.float32),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
        ]

    def resume(self) -> None:
        """Goes on from the checkpoint, if there is one of the same lineage."""
        if self._checkpoint.exists():
            with safe_open(self._checkpoint, "pt") as saved:
                same = (saved.metadata() or {}).get("lineage", "") == self._lineage
            if same:
                self._restore()

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        return self._task.validate(partial(self._run, self.average))

    def run(self, minutes: float | None, report: Report, workers: int = 0) -> dict[str, float]:
        """Trains until the recipe's last step or the end of `minutes`. Returns the figures."""
        deadline = time.monotonic() + 60 * (math.inf if minutes is None else minutes)
        batches = self._batches(workers)
        while True:
            began, losses = time.monotonic(), []
            pause = min(deadline, began + min(max(self.seconds / 3, _FIRST_PAUSE), _LONGEST_PAUSE))
            while self.step < self._recipe.steps and (time.monotonic() < pause or not self.step):
                losses.append(self._take_step(next(batches)))
            self.seconds += time.monotonic() - began
            self._save()
            figures = {"loss": sum(losses) / len(losses)} if losses else {}
            figures |= self.validate()
            report(self.step, self._recipe.steps, self.seconds, figures)
            if self.step >= self._recipe.steps or time.monotonic() >= deadline:
                return figures

    def _batches(self, workers: int) -> Iterator[tuple[Tensor, ...]]:
        """From this step on. So many processes prepare them ahead."""
        if not workers:
            return map(self._task.batch, count(self.step))
        return iter(
            DataLoader(
                _Batches(self._task),
                batch_size=None,
                sampler=count(self.step),
                num_workers=workers,
                prefetch_factor=4,
                multiprocessing_context="fork",
            )
        )

    def _take_step(self, batch: tuple[Tensor, ...]) -> float:
        recipe = self._recipe
        left = (recipe.steps - self.step) / max(recipe.cooldown * recipe.steps, 1)
        rate = recipe.learning_rate * min(1, (self.step + 1) / _WARMUP_STEPS, left)
        torch.manual_seed(self.step)  # So that dropout does not depend on where a run stopped.
        parts = (part.to(self._device) for part in batch)
        loss = self._task.loss(partial(self._run, self._network), *parts)
        self._network.zero_grad()
        loss.backward()
        if nn.utils.clip_grad_norm_(self._network.parameters(), 2).isfinite():
            for optimiser in self._optimisers:
                optimiser.param_groups[0]["lr"] = rate
                optimiser.step()
        self.step += 1
        current = self._network.state_dict()
        for name, average in self.average.state_dict().items():
            if average.is_floating_point():
                average.lerp_(current[name], max(0.002, 10 / (self.step + 9)))
        return loss.item()

    def _run(self, network: nn.Module, *inputs: Tensor) -> Any:
        first, *others = (part.to(self._device) for part in inputs)
        first = first.contiguous(memory_format=torch.channels_last) if first.ndim == 4 else first
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._half):
            return network(first, *others)

    def _save(self) -> None:
        parts = {"network": self._network.state_dict(), "average": self.average.state_dict()}
        for number, optimiser in enumerate(self._optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                parts[f"optimiser{number}/{index}"] = state
        parts["progress"] = {"step": torch.tensor(self.step), "seconds": torch.tensor(self.seconds)}
        tensors = {
            f"{part}:{name}": tensor.contiguous()
            for part, state in parts.items()
            for name, tensor in state.items()
        }
        write_atomically(self._checkpoint, save(tensors, {"lineage": self._lineage}))

    def _restore(self) -> None:
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in load_file(self._checkpoint).items():
            part, name = key.split(":")
            parts[part][name] = tensor.clone()
        self._network.load_state_dict(parts["network"])
        self.average.load_state_dict(parts["average"])
        for number, optimiser in enumerate(self._optimisers):
            saved = optimiser.state_dict()
            for index, weight in enumerate(optimiser.param_groups[0]["params"]):
                # The fused optimiser needs its state laid out in memory as the weight is.
                saved["state"][index] = {
                    name: torch.empty_like(weight).copy_(value) if value.ndim else value
                    for name, value in parts[f"optimiser{number}/{index}"].items()
                }
            optimiser.load_state_dict(saved)
        self.step, self.seconds = (
            int(parts["progress"]["step"]),
            float(parts["progress"]["seconds"]),
        )


def _has_fast_bfloat16() -> bool:
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
