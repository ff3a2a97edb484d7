"""What a training run does, as read from a model's `recipe.toml`."""

import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError

from docanalysis.errors import ModelError, first_fault
from docanalysis.runtime import describe, loading


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NetworkRecipe(_Strict):
    #: Left out, it is that of the parent, if there is one.
    preset: str = "compact"
    steps: PositiveInt
    #: The input pixels in one batch; for TAP, the points; for InstGNN, the strokes.
    batch_pixels: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: float = 0.03
    #: The last share of the steps, over which the learning rate falls to zero.
    cooldown: float = 0.5
    #: ABM's: the pixels to which a formula's usual symbol is scaled.
    symbol_height: PositiveFloat = 14
    #: The CRNN's: whether it learns the characters of its data that its alphabet lacks.
    new_characters: bool = True
    #: The CRNN's: the share of the samples that are lines which its parent carries.
    rehearsal: Annotated[float, Field(ge=0, lt=1)] = 0
    #: Each data set's share of the samples.
    data: Annotated[dict[str, PositiveFloat], Field(min_length=1)]
    #: Further data sets whose `val` formulas are measured.
    validation: list[str] = []
    #: The layout map's: for a data set, the only kinds of region whose labels are trusted.
    kinds: dict[str, list[str]] = {}


class Sources(_Strict):
    #: Names of data sets.
    data: list[str]
    #: As the layout map's.
    kinds: dict[str, list[str]] = {}
    #: When tuning the detector: how often each of these sets' rows counts.
    weight: PositiveInt = 1


class Recipe(_Strict):
    seed: int = 0
    #: The model whose weights are the starting point.
    parent: str | None = None
    #: Whether what the parent counted is kept and added to, and the result compared with it.
    tuning: bool = False
    network: NetworkRecipe
    #: The detector's: the labelled pages that fill the module tables.
    bayes: Sources | None = None
    #: TAP's: the formulas that the language model counts.
    language: Sources | None = None

    @property
    def datasets(self) -> list[str]:
        """Those that the network and the Bayes networks learn from."""
        return [*dict.fromkeys([*self.network.data, *(self.bayes.data if self.bayes else ())])]


def recipe_of(model: Path) -> Recipe:
    """The one that made the model in that folder."""
    with loading(model):
        return Recipe.model_validate(describe(model)["recipe"])


def read_recipe(path: Path) -> Recipe:
    try:
        return Recipe.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        raise ModelError(f"{path}: {first_fault(error)}") from error
    except (OSError, ValueError) as error:
        raise ModelError(f"{path}: {getattr(error, 'strerror', error)}") from error
