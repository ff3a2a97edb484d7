"""Reads one formula, from pen strokes or from an image."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import groupby, repeat
from operator import attrgetter
from pathlib import Path
from typing import Literal, TypeAlias, get_args

import numpy as np
from PIL import Image

from docanalysis.arrays import Array, Grey
from docanalysis.errors import InputError, ModelError
from docanalysis.formulas.attention import attention_sheet
from docanalysis.formulas.language import LANGUAGE, LanguageModel
from docanalysis.formulas.lines import split_lines, stacked_attention, stacked_tokens
from docanalysis.formulas.mathml import to_mathml
from docanalysis.formulas.networks import Decoding, FormulaModel
from docanalysis.formulas.parsing import parse_latex
from docanalysis.formulas.pictures import (
    ImageMarks,
    Picture,
    check_area,
    find_marks,
    picture_of_strokes,
)
from docanalysis.formulas.search import Found, Voter, search
from docanalysis.formulas.symbols import ABOVE, BELOW
from docanalysis.formulas.tree import Row, row_of
from docanalysis.formulas.writing import to_latex
from docanalysis.ink.inkml import ink_bytes, parse_inkml, read_traces
from docanalysis.ink.strokes import check_length, normalised
from docanalysis.pages.sources import Input, open_source
from docanalysis.pages.views import square_view
from docanalysis.runtime import HAND, INK, PRINT, loading, model_folder

Model: TypeAlias = Literal["tap", "abm", "abm-print", "abm-hand"]

#: The votes of TAP, ABM and the language model on ink.
_TAP_WEIGHT, _ABM_WEIGHT, _LANGUAGE_WEIGHT = 0.5, 0.5, 0.1
# ABM votes once for each zoom, since a symbol's height is only estimated. The estimate comes out
# too high where marks run together. These sizes read the validation formulas best.
_INK_ZOOMS = 0.9, 1.1
#: The ways to read an image, in order. Each is skipped if the first reached the certainty given.
_IMAGE_TRIES = (
    ("abm-print", PRINT, (1.15,), math.inf),
    ("abm-print", PRINT, (1.0, 1.3), 0.985),
    ("abm-print", PRINT, (0.92,), 0.965),
    ("abm-print", PRINT, (1.55,), 0.96),
    ("abm-hand", HAND, (1.15, 1.45), 0.955),
)
#: Print that is read less certainly than this is tried line by line. That is preferred unless
#: it is less certain by the lead, since a reading of the whole tends to skip what is hard.
_SURE, _LINE_BY_LINE_LEAD = 0.99, 0.01
_MOST_LINES_AT_ONCE, _MOST_LINES = 4, 80
#: A reading whose tokens are less certain than this, on average, is doubtful.
_TRUSTED = 0.96
_MOST_TOKENS = 600
#: Pixels to a symbol in the picture of the attention.
_SHOWN_HEIGHT = 24


@dataclass(frozen=True)
class Formula:
    latex: str
    #: The models' probability that the whole reading is right.
    confidence: float
    #: Whether much of it is likely to be wrong.
    doubtful: bool
    #: `fusion`, `tap`, `abm-print` or `abm-hand`.
    model: str
    _draw: Callable[[], Image.Image] = field(repr=False, compare=False)

    @property
    def mathml(self) -> str:
        return to_mathml(parse_latex(self.latex))

    def attention_picture(self) -> Image.Image:
        """One panel for each token, which shows the ink that it attended to."""
        return self._draw()


@dataclass(frozen=True)
class _Vote:
    model: str
    weight: float
    decoding: Decoding


@dataclass(frozen=True)
class _Attempt:
    model: str
    found: Found
    #: For each model that took part, its places and its attention.
    looks: Callable[[], list[tuple[Array, Array]]]


class FormulaReader:
    """Loads each model when it is first needed, for any number of formulas."""

    def __init__(self, models: str | os.PathLike[str] | None = None) -> None:
        self._folder = partial(model_folder, models=None if models is None else Path(models))
        self._model = cache(lambda name: FormulaModel(self._folder(name)))
        self._language = cache(self._load_language)

    def read(self, given: Input, model: Model | None = None) -> Formula:
        if model not in (None, *get_args(Model)):
            raise ValueError(f"model must be one of {', '.join(get_args(Model))}")
        if (ink := ink_bytes(given)) is not None:
            return self.read_strokes(list(read_traces(parse_inkml(ink)).values()), model)
        if model == "tap":
            raise InputError("is an image, and TAP reads only pen strokes")
        with open_source(given) as source:
            if source.page_count > 1:
                raise InputError(f"has {source.page_count} pages: `analyze` reads whole documents")
            image = square_view(source.raster(0)).pixels
        if (formula := self.read_image(image, model)) is None:
            raise InputError("is blank")
        return formula

    def read_strokes(self, strokes: Sequence[Array], model: Model | None = None) -> Formula:
        """Each stroke is (points, 2) of x and y, in any one unit, with y downward."""
        strokes = normalised(strokes)
        check_area(*np.vstack(strokes).max(0))
        check_length(strokes)
        votes: list[_Vote] = []
        if model in (None, "tap"):
            votes.append(_Vote(INK, 1 if model else _TAP_WEIGHT, self._model(INK).follow(strokes)))
        if model != "tap":
            weights = PRINT if model == "abm-print" else HAND
            draw = partial(picture_of_strokes, strokes)
            votes += self._looks(weights, 1 if model else _ABM_WEIGHT, draw, _INK_ZOOMS)
        name = {None: "fusion", "abm": "abm-hand"}.get(model, model)
        attempt = self._attempt(str(name), votes, with_language=model is None)
        return _formula(attempt, partial(picture_of_strokes, strokes, _SHOWN_HEIGHT, 2))

    def read_image(self, image: Grey, model: Model | None = None) -> Formula | None:
        """None if it is blank. Unless told, it tries print first and then handwriting."""
        if (marks := find_marks(image)) is None:
            return None
        shown, lines = partial(marks.picture, _SHOWN_HEIGHT), split_lines(marks)
        by_lines = cache(partial(self._read_lines, lines))
        # Read whole, many lines take time by their square, and come out wrong.
        stacked = by_lines() if len(lines) > _MOST_LINES_AT_ONCE and model != "abm-hand" else None
        # What does not read well as print may yet be handwriting.
        if stacked and (model == "abm-print" or stacked.found.certainty >= _TRUSTED):
            return _formula(stacked, shown)
        best = self._read_marks(marks, model)
        unsure = best.model == "abm-print" and best.found.certainty < _SURE
        least = best.found.certainty - _LINE_BY_LINE_LEAD
        if (
            unsure
            and len(lines) > 1
            and (stacked := by_lines())
            and stacked.found.certainty > least
        ):
            best = stacked
        return _formula(best, shown)

    def _read_lines(self, lines: Sequence[ImageMarks]) -> _Attempt | None:
        """As print. None if they are too many, or one proves to be a part of another."""
        if len(lines) > _MOST_LINES:
            return None
        parts = [self._read_marks(line, "abm-print") for line in lines]
        return (
            None if any(own.found.tokens[0] in (BELOW, ABOVE) for own in parts) else _stacked(parts)
        )

    def _read_marks(self, marks: ImageMarks, model: str | None) -> _Attempt:
        attempts: list[_Attempt] = []
        for name, weights, zooms, enough in _IMAGE_TRIES:
            settled = bool(attempts) and attempts[0].found.certainty >= enough
            if model in (None, "abm", name) and not settled:
                attempts.append(self._attempt(name, self._looks(weights, 1, marks.picture, zooms)))
        agreed = (_agreed(list(own)) for _, own in groupby(attempts, attrgetter("model")))
        return max(agreed, key=attrgetter("found.certainty"))

    def _looks(
        self, weights: str, share: float, draw: Callable[[float], Picture], zooms: Sequence[float]
    ) -> list[_Vote]:
        abm = self._model(weights)
        pictures = (draw(zoom * abm.symbol_height) for zoom in zooms)
        return [_Vote(weights, share / len(zooms), abm.look_at(picture)) for picture in pictures]

    def _attempt(self, name: str, votes: list[_Vote], *, with_language: bool = False) -> _Attempt:
        grammars = [self._model(vote.model).grammar for vote in votes]
        voters: list[tuple[float, Voter]] = [(vote.weight, vote.decoding) for vote in votes]
        if with_language:
            voters.append((_LANGUAGE_WEIGHT, language := self._language()))
            if any(grammar.tokens != language.tokens for grammar in grammars):
                raise ModelError(f"{INK} and {HAND} were trained with different vocabularies")
        decodings = list({vote.model: vote.decoding for vote in votes}.values())
        longest = min(8 + 2 * max(len(decoding.points) for decoding in decodings), _MOST_TOKENS)
        found = search(voters, grammars[0], longest)
        return _Attempt(name, found, lambda: [(d.points, d.attention(found)) for d in decodings])

    def _load_language(self) -> LanguageModel:
        with loading(folder := self._folder(INK)):
            return LanguageModel.load(folder / LANGUAGE)


def _agreed(attempts: Sequence[_Attempt]) -> _Attempt:
    """Each votes for its reading with its certainty. Of the winner's, the most certain."""

    def rank(own: _Attempt) -> tuple[float, float]:
        alike = (other for other in attempts if other.found.tokens == own.found.tokens)
        return sum(other.found.certainty for other in alike), own.found.certainty

    return max(attempts, key=rank)


def _stacked(lines: Sequence[_Attempt]) -> _Attempt:
    tokens = stacked_tokens([line.found.tokens for line in lines])
    found = Found(tokens, sum(line.found.log_probability for line in lines), ())
    return _Attempt(
        lines[0].model, found, lambda: [stacked_attention([a.looks()[0] for a in lines])]
    )


def canonical(tokens: Sequence[str]) -> Row:
    """Reading it back joins what the grammar lets a decoder write in two ways."""
    return parse_latex(to_latex(row_of(zip(tokens, repeat(None)))))


def _formula(attempt: _Attempt, show: Callable[[], Picture]) -> Formula:
    found = attempt.found

    def draw() -> Image.Image:
        return attention_sheet(show(), found.tokens, attempt.looks())

    confidence = min(math.exp(found.log_probability), 1)
    doubtful = found.certainty < _TRUSTED
    return Formula(to_latex(canonical(found.tokens)), confidence, doubtful, attempt.model, draw)


def formula(
    given: Input, *, model: Model | None = None, models: str | os.PathLike[str] | None = None
) -> Formula:
    """Reads InkML or an image: a path, a file's bytes, a PIL image or an array."""
    return (_shipped_reader() if models is None else FormulaReader(models)).read(given, model)


_shipped_reader = cache(FormulaReader)
