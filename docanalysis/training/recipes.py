"""What a training run does, as read from a model's `recipe.toml`."""

import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt, ValidationError

from docanalysis.errors import ModelError


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NetworkRecipe(_Strict):
    preset: str = "compact"
    steps: PositiveInt
    #: The input pixels in one batch.
    batch_pixels: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: float = 0.03
    #: The last share of the steps, over which the learning rate falls to zero.
    cooldown: float = 0.5
    #: Each data set's share of the samples.
    data: dict[str, PositiveFloat]


class BayesRecipe(_Strict):
    #: The data sets whose labelled pages fill the module tables.
    data: list[str]


class Recipe(_Strict):
    seed: int = 0
    network: NetworkRecipe
    bayes: BayesRecipe | None = None


def read_recipe(path: Path) -> Recipe:
    try:
        return Recipe.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    except (OSError, ValueError) as error:
        raise ModelError(f"{path}: {error}") from error
