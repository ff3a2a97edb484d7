"""Reads a page's lines with the CRNN."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.runtime import OnnxNetwork, loading
from docanalysis.text.ctc import FORMULA, Alphabet
from docanalysis.text.lexicon import Lexicon
from docanalysis.text.strips import Track, cut_strip, ink_levels, stack_strips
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
        self.checksum = self._network.checksum
        with loading(folder):
            self.alphabet = Alphabet(self._network.description["alphabet"])
            self._vocabulary = Vocabulary.load(folder / VOCABULARY)

    def read(self, page: Grey, lines: Sequence[Sequence[Track]]) -> list[LineReading]:
        """Each line is given as the tracks it may run along. The clearest reading is kept."""
        tracks = [track for choices in lines for track in choices]
        strips = [cut_strip(page, track) for track in tracks]
        readings: dict[int, LineReading] = {}
        for batch in _batches([strip.shape[1] for strip in strips]):
            inks = stack_strips([strips[index] for index in batch])
            for index, ink, scores in zip(batch, inks, self._network(inks), strict=True):
                words = split_words(scores, ink[0, :, : strips[index].shape[1]], self.alphabet)
                darkest, paper = ink_levels(strips[index])
                readings[index] = LineReading(
                    tracks[index], words, _confidence(words), paper - darkest
                )
        in_order = (readings[index] for index in range(len(tracks)))
        return [
            max((next(in_order) for _ in choices), key=attrgetter("clarity")) for choices in lines
        ]

    def respell(self, reading: LineReading, lexicon: Lexicon | None) -> LineReading:
        """Settles doubtful words: by the lexicon where it can, and else by the vocabulary."""
        words = [
            word
            if word.text == FORMULA
            else (lexicon and lexicon.respell(word, self.alphabet))
            or self._vocabulary.respell(word, self.alphabet)
            for word in reading.words
        ]
        return replace(reading, words=words, confidence=_confidence(words))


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
