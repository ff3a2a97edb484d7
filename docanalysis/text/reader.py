"""Reads a page's lines with the CRNN."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.runtime import OnnxNetwork, loading
from docanalysis.text.ctc import FORMULA, Alphabet, frame_certainty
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

#: Enough to keep the LSTMs' matrix products busy, and few enough to stay in the cache.
_BATCH_COLUMNS = 6000
_MOST_PADDING = 0.15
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


class LineReader:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        self._network = OnnxNetwork(folder)
        self._map: Any = ThreadPoolExecutor(threads).map if threads > 1 else map
        with loading(folder):
            self.alphabet = Alphabet.described(self._network.description)
            self.vocabulary = Vocabulary.load(folder / VOCABULARY)

    def read(self, page: Grey, lines: Sequence[Sequence[Track]]) -> list[LineReading]:
        """Each line is given as the tracks it may run along. The clearest reading is kept."""
        tracks = [track for choices in lines for track in choices]
        in_order = iter(self.read_strips([cut_strip(page, track) for track in tracks], tracks))
        return [
            max((next(in_order) for _ in choices), key=attrgetter("clarity")) for choices in lines
        ]

    def read_strips(self, strips: Sequence[Grey], tracks: Sequence[Track]) -> list[LineReading]:
        batches = list(_batches([strip.shape[1] for strip in strips]))
        parts = ([[own[index] for index in batch] for batch in batches] for own in (strips, tracks))
        readings = chain.from_iterable(self._map(self._read_batch, *parts))
        found = dict(zip(chain.from_iterable(batches), readings, strict=True))
        return [found[index] for index in range(len(strips))]

    def _read_batch(self, strips: list[Grey], tracks: list[Track]) -> list[LineReading]:
        levels = [ink_levels(strip) for strip in strips]
        inks = stack_strips(strips, levels=levels)
        scores, *identified = self._network.run(input=inks)
        ideographs = self._choices(*identified) if identified else iter(())
        paths = scores.argmax(2)
        certainties = np.log(frame_certainty(scores, paths)).cumsum(1)
        readings = []
        for index, (strip, track, (darkest, paper)) in enumerate(
            zip(strips, tracks, levels, strict=True)
        ):
            ink, frames = (
                inks[index, 0, :, : strip.shape[1]],
                (scores[index], paths[index], certainties[index]),
            )
            words = split_words(*frames, ink, self.alphabet, ideographs)
            familiarity = self.vocabulary.familiarity(_text(words))
            measures = _confidence(words), paper - darkest, stroke_weight(ink), familiarity
            readings.append(LineReading(track, words, *measures))
        return readings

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


def _batches(widths: Sequence[int]) -> Iterator[list[int]]:
    """Indices of strips of about one width, the widest first."""
    batch: list[int] = []
    for index in sorted(range(len(widths)), key=lambda index: -widths[index]):
        if batch:
            widest = widths[batch[0]]
            full = (len(batch) + 1) * widest > _BATCH_COLUMNS
            if full or widest - widths[index] > _MOST_PADDING * widest + 16:
                yield batch
                batch = []
        batch.append(index)
    if batch:
        yield batch


def _text(words: Sequence[Word]) -> str:
    return "".join([word.text if word.attached else f" {word.text}" for word in words]).lstrip()


def _letters(words: Sequence[Word]) -> int:
    return sum(_IDEOGRAPH_LETTERS if word.choices else len(word.text) for word in words)


def _confidence(words: Sequence[Word]) -> float:
    if not words:
        return 0
    logs = sum(math.log(max(word.confidence, 1e-30)) for word in words)
    return math.exp(logs / _letters(words))
