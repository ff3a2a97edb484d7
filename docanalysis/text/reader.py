"""Reads a page's lines with the CRNN."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.runtime import TEXT_DRAFT, OnnxNetwork, describe, loading, model_folder
from docanalysis.text.batches import by_width
from docanalysis.text.ctc import FORMULA, Alphabet, frame_certainty
from docanalysis.text.drafts import doubts, settle
from docanalysis.text.strips import (
    END_MARGIN,
    STRIP_ROWS,
    Track,
    cut_strip,
    ink_levels,
    stack_strips,
    stroke_weight,
)
from docanalysis.text.vocabulary import VOCABULARY, Vocabulary
from docanalysis.text.words import Word, split_words

if TYPE_CHECKING:
    from docanalysis.text.lexicon import Lexicon

#: An ideograph says about as much as this many letters, and is as many times as hard to be sure of.
_IDEOGRAPH_LETTERS = 3


@dataclass(frozen=True)
class LineReading:
    track: Track
    words: list[Word]
    #: The geometric mean, over the characters, of the CRNN's certainty. 0 for no text.
    confidence: float
    #: Grey levels between paper and ink.
    contrast: float
    #: The thickness of its upright strokes, in strip pixels.
    weight: float
    #: The share of its letters that are in words of the vocabulary.
    familiarity: float
    #: The detector's verdict that it is in a foreign script, and so that its words are nonsense.
    unread: bool = False

    @property
    def span(self) -> tuple[float, float]:
        """Pixels along the track, from its start, to where the words begin and end."""
        if not self.words:
            return 0, self.track.length
        pixel, margin = self.track.strip_pixel, END_MARGIN * self.track.text_height
        return self.words[0].left * pixel - margin, self.words[-1].right * pixel - margin

    def word_middles(self) -> Array:
        """(words, 2) on the page."""
        columns = np.array([(word.left + word.right) / 2 for word in self.words])
        return self.track.locate(columns, np.full(len(columns), STRIP_ROWS / 2))

    @cached_property
    def text(self) -> str:
        return _text(self.words)

    @cached_property
    def clarity(self) -> float:
        """About how many characters were read beyond doubt."""
        return self.confidence**4 * _letters(self.words)


@dataclass(frozen=True)
class _Scored:
    """A batch of strips, as a network saw and scored it."""

    #: Their places among all the strips, and their widths.
    indices: list[int]
    widths: list[int]
    levels: list[tuple[int, int]]
    inks: Array
    scores: Array
    #: The further outputs of a network that knows ideographs.
    identified: list[Array]


class LineReader:
    def __init__(self, folder: Path, threads: int = 1, draft: Path | None = None) -> None:
        """The model in `draft` reads first, if it learnt from the one in `folder`."""
        self._network = self._first = OnnxNetwork(folder)
        if draft and describe(draft).get("teacher") == self._network.checksum:
            self._first = OnnxNetwork(draft)
        self._map: Any = ThreadPoolExecutor(threads).map if threads > 1 else map
        with loading(folder):
            self.alphabet = Alphabet.described(self._network.description)
            self.vocabulary = Vocabulary.load(folder / VOCABULARY)

    @classmethod
    def named(cls, name: str, models: Path | None, threads: int = 1) -> "LineReader":
        """With its draft, if it has one."""
        return cls(model_folder(name, models), threads, model_folder(TEXT_DRAFT, models))

    def read(self, page: Grey, lines: Sequence[Sequence[Track]]) -> list[LineReading]:
        """Each line is given as the tracks it may run along. The clearest reading is kept."""
        tracks = [track for choices in lines for track in choices]
        in_order = iter(self.read_strips([cut_strip(page, track) for track in tracks], tracks))
        return [
            max((next(in_order) for _ in choices), key=attrgetter("clarity")) for choices in lines
        ]

    def read_strips(self, strips: Sequence[Grey], tracks: Sequence[Track]) -> list[LineReading]:
        batches = by_width([strip.shape[1] for strip in strips])
        scored = list(self._map(partial(self._score, strips), batches))
        if self._first is not self._network:
            self._settle_doubts(scored)
        found = dict(pair for batch in scored for pair in self._readings(batch, tracks))
        return [found[index] for index in range(len(strips))]

    def _score(self, strips: Sequence[Grey], indices: list[int]) -> _Scored:
        own = [strips[index] for index in indices]
        levels = [ink_levels(strip) for strip in own]
        inks = stack_strips(own, levels=levels)
        scores, *identified = self._first.run(input=inks)
        return _Scored(indices, [strip.shape[1] for strip in own], levels, inks, scores, identified)

    def _settle_doubts(self, scored: Sequence[_Scored]) -> None:
        words = self.alphabet, self.vocabulary
        found = [d for own in scored for d in doubts(own.inks, own.scores, own.widths, *words)]
        batches = by_width([doubt.ink.shape[1] for doubt in found])
        list(self._map(lambda own: settle(self._network, [found[n] for n in own]), batches))

    def _readings(
        self, batch: _Scored, tracks: Sequence[Track]
    ) -> Iterator[tuple[int, LineReading]]:
        ideographs = self._choices(*batch.identified) if batch.identified else iter(())
        paths = batch.scores.argmax(2)
        certainties = np.log(frame_certainty(batch.scores, paths)).cumsum(1)
        for row, (index, (darkest, paper)) in enumerate(
            zip(batch.indices, batch.levels, strict=True)
        ):
            ink = batch.inks[row, 0, :, : batch.widths[row]]
            frames = batch.scores[row], paths[row], certainties[row]
            words = split_words(*frames, ink, self.alphabet, ideographs)
            familiarity = self.vocabulary.familiarity(_text(words))
            measures = _confidence(words), paper - darkest, stroke_weight(ink), familiarity
            yield index, LineReading(tracks[index], words, *measures)

    def respell(self, reading: LineReading, lexicon: "Lexicon | None") -> LineReading:
        """Settles doubtful words: by the lexicon where it can, and else by the vocabulary."""
        words = [
            word
            if word.text == FORMULA or word.choices
            else (lexicon and lexicon.respell(word, self.alphabet))
            or self.vocabulary.respell(word, self.alphabet)
            for word in reading.words
        ]
        words = self.vocabulary.settle_ideographs(words) if self.alphabet.ideographs else words
        return replace(reading, words=words, confidence=_confidence(words))

    def _choices(self, numbers: Array, logs: Array) -> Iterator[dict[str, float]]:
        for own, chances in zip(numbers.tolist(), np.exp(logs).tolist(), strict=True):
            yield {self.alphabet.ideographs[n]: p for n, p in zip(own, chances, strict=True)}


def _text(words: Sequence[Word]) -> str:
    return "".join([word.text if word.attached else f" {word.text}" for word in words]).lstrip()


def _letters(words: Sequence[Word]) -> int:
    return sum(_IDEOGRAPH_LETTERS if word.choices else len(word.text) for word in words)


def _confidence(words: Sequence[Word]) -> float:
    if not words:
        return 0
    logs = sum(math.log(max(word.confidence, 1e-30)) for word in words)
    return math.exp(logs / _letters(words))
