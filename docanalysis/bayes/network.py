"""A learned network: look-up tables, the counts behind them, and their file."""

import io
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from docanalysis.arrays import Array
from docanalysis.bayes.hierarchy import Hierarchy, Level
from docanalysis.files import write_atomically


@dataclass(frozen=True)
class Structure:
    """By attribute, in the module's order."""

    #: A value equal to an edge falls in the bin above it.
    edges: dict[str, list[float]]
    #: The attributes that each depends on, besides the class.
    parents: dict[str, list[str]]


@dataclass(frozen=True)
class LearnedModule:
    """The arrays are (bins of each attribute..., classes).

    For a class module they are (owner's classes, classes), with one row where there is no owner.
    """

    structure: Structure
    counts: Array
    #: Of the attributes given the class; for a class module, of the class given the owner's.
    log_probabilities: Array
    #: To which its likelihood is raised.
    power: float = 1


@dataclass(frozen=True)
class Network:
    hierarchy: Hierarchy
    modules: dict[str, LearnedModule]

    def save(self, path: Path) -> None:
        header = {
            "name": self.hierarchy.name,
            "levels": [asdict(level) for level in self.hierarchy.levels],
            "structures": {name: asdict(module.structure) for name, module in self.modules.items()},
            "powers": {name: module.power for name, module in self.modules.items()},
        }
        arrays = {"header": np.array(json.dumps(header))}
        for name, module in self.modules.items():
            arrays[f"{name}.counts"] = module.counts
            arrays[f"{name}.log_probabilities"] = module.log_probabilities
        np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
        write_atomically(path, file.getvalue())

    @classmethod
    def load(cls, path: Path) -> "Network":
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].item())
            modules = {
                name: LearnedModule(
                    Structure(**structure),
                    arrays[f"{name}.counts"],
                    arrays[f"{name}.log_probabilities"],
                    header.get("powers", {}).get(name, 1),
                )
                for name, structure in header["structures"].items()
            }
        levels = tuple(
            Level(
                level["name"],
                tuple(level["classes"]),
                {name: tuple(attributes) for name, attributes in level["modules"].items()},
                level["owner"],
                level.get("tempered", False),
            )
            for level in header["levels"]
        )
        return cls(Hierarchy(header["name"], levels), modules)
