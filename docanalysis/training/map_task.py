"""What the tasks of the three maps share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from random import Random
from typing import Any

from sqlalchemy import Engine
from sqlalchemy.orm import Session
from torch import Tensor, nn

from docanalysis.runtime import NETWORK
from docanalysis.training.networks.export import Graph, image_graph
from docanalysis.training.recipes import Recipe


class MapTask(ABC):
    """`ids_of` gives the pages or diagrams of a data set's split."""

    def __init__(
        self,
        engine: Engine,
        recipe: Recipe,
        network: nn.Module,
        ids_of: Callable[[Session, str, str], list[int]],
    ) -> None:
        self._engine, self._seed, self._recipe = engine, recipe.seed, recipe.network
        self.network = network
        with Session(engine) as session:
            self._ids = {
                split: {name: ids_of(session, name, split) for name in self._recipe.data}
                for split in ("train", "val")
            }

    @abstractmethod
    def batch(self, step: int) -> tuple[Tensor, ...]: ...

    def description(self) -> dict[str, Any]:
        return {}

    def graphs(self, network: nn.Module) -> dict[str, Graph]:
        return {NETWORK: image_graph(network, self.batch, self._recipe.steps)}

    def _random_set(self, random: Random) -> str:
        return random.choices(list(self._recipe.data), list(self._recipe.data.values()))[0]
