"""Reads a page's lines with the CRNN."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.graph.spacing import join_words
from docanalysis.runtime import OnnxNetwork, loading
from docanalysis.text.ctc import FORMULA, Alphabet
from docanalysis.text.lexicon import Lexicon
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

#: Enough to keep the LSTMs' matrix products busy, and few enough to stay in the cache.
_BATCH_COLUMNS = 6000
_MOST_PADDING = 0.15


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

    @property
    def text(self) -> str:
        return "".join(" " * (not word.attached) + word.text for word in self.words).lstrip()

    @property
    def clarity(self) -> float:
        """About how many characters were read beyond doubt."""
        return self.confidence**4 * sum(len(word.text) for word in self.words)


class LineReader:
    def __init__(self, folder: Path) -> None:
        self._network = OnnxNetwork(folder)
        self.name, self.checksum = folder.name, self._network.checksum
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
        readings: dict[int, LineReading] = {}
        for batch in _batches([strip.shape[1] for strip in strips]):
            inks = stack_strips([strips[index] for index in batch])
            lines, *identified = self._network.run(input=inks)
            ideographs = self._choices(*identified) if identified else iter(())
            for index, padded, scores in zip(batch, inks, lines, strict=True):
                ink = padded[0, :, : strips[index].shape[1]]
                words = split_words(scores, ink, self.alphabet, ideographs)
                darkest, paper = ink_levels(strips[index])
                familiarity = self.vocabulary.familiarity(join_words(word.text for word in words))
                measures = _confidence(words), paper - darkest, stroke_weight(ink), familiarity
                readings[index] = LineReading(tracks[index], words, *measures)
        return [readings[index] for index in range(len(strips))]

    def respell(self, reading: LineReading, lexicon: Lexicon | None) -> LineReading:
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


def _confidence(words: Sequence[Word]) -> float:
    if not words:
        return 0
    logs: Array = np.log([max(word.confidence, 1e-30) for word in words])
    return float(np.exp(logs.sum() / sum(len(word.text) for word in words)))
