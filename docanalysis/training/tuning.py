"""The recipe for training a finished model on, with a user's own data."""

from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import Engine

from docanalysis.errors import DatabaseError, ModelError
from docanalysis.runtime import (
    DESCRIPTION,
    MODEL_NAMES,
    TEXT,
    TEXT_DRAFT,
    TEXT_HAND,
    is_text_model,
    model_folder,
)
from docanalysis.training.holdings import line_texts, sample_counts, text_model_for
from docanalysis.training.recipes import NetworkRecipe, Recipe, Sources, recipe_of

#: Steps for each sample, and the fewest and the most.
_STEPS_EACH, _FEWEST_STEPS, _MOST_STEPS = 4, 300, 3000
_LEARNING_RATE = 0.001
#: A CRNN's batch is half the user's lines, and half those that its parent carries.
_TEXT_PIXELS, _REHEARSAL = 163_840, 0.5


def find_parent(given: str, model: str) -> Path:
    """`given` is a model's folder, a folder of models, or the name of a shipped one."""
    path = Path(given)
    folders = [path / model, path, *([model_folder(given)] if given in MODEL_NAMES else [])]
    for folder in folders:
        if (folder / DESCRIPTION).is_file():
            return folder
    raise ModelError(
        f"{given}: is no shipped model ({', '.join(MODEL_NAMES)}), and holds no {model}"
    )


def tuning_recipe(
    engine: Engine, model: str, parent: Path, datasets: Sequence[str], weight: int = 1
) -> Recipe:
    """Without `datasets`, takes every set of real samples that suits the model."""
    counts = sample_counts(engine, model, synthetic=bool(datasets))
    if empty := [name for name in datasets if name not in counts]:
        raise DatabaseError(f"the database has nothing to train {model} on in {', '.join(empty)}")
    if is_text_model(model) and not datasets:
        own = {model, parent.name, TEXT if model in (TEXT_DRAFT, TEXT_HAND) else model}
        counts = {
            name: count
            for name, count in counts.items()
            if text_model_for(line_texts(engine, [name]), parent.parent) in own
        }
    if not (counts := {name: counts[name] for name in datasets or counts}):
        raise DatabaseError(
            f"the database has nothing to train {model} on: `review` and `dataset import` add data"
        )
    made = recipe_of(parent).network
    network = NetworkRecipe(
        symbol_height=made.symbol_height,
        steps=min(max(_STEPS_EACH * sum(counts.values()), _FEWEST_STEPS), _MOST_STEPS),
        batch_pixels=_TEXT_PIXELS if is_text_model(model) else made.batch_pixels // 2 + 1,
        learning_rate=_LEARNING_RATE,
        cooldown=0.8,
        rehearsal=_REHEARSAL * is_text_model(model),
        data={name: count**0.5 for name, count in counts.items()},
    )
    bayes = Sources(data=list(counts), weight=weight) if model == "detector" else None
    return Recipe(seed=1, tuning=True, network=network, bayes=bayes)
