"""How common words were in training, which settles readings that the pixels leave in doubt."""

import io
import math
import re
import zlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from docanalysis.arrays import Array
from docanalysis.files import write_atomically
from docanalysis.graph.spacing import IDEOGRAPHS
from docanalysis.text.ctc import FORMULA, IDEOGRAPH, Alphabet, likely_texts
from docanalysis.text.words import CLEAR, Word

VOCABULARY = "vocabulary.npz"
_PIECES = re.compile(rf"[^\W_{IDEOGRAPHS}]+")
_LONGER_PIECES = re.compile(rf"[^\W\d_{IDEOGRAPHS}]{{3,}}")
#: Ideographs are counted alone and in pairs, since no space shows where their words end.
_RUNS = re.compile(f"[{IDEOGRAPHS}]+")
#: Under this key stands the count of all ideographs.
_ALL = " "
#: Pairs that are rarer than this met by chance.
_LEAST_PAIRS = 3
#: The count that every pair is given beforehand, and the power of its odds.
_PAIR_PRIOR, _PAIR_POWER = 1.0, 0.6
_BEAM = 12
# Natural log odds against a piece that was never seen. Numbers and signs are not counted.
_SEEN, _PER_LOG_COUNT, _UNCOUNTED = 1.5, 0.4, 3.0
#: The most that one or two letters get. Almost any are common, and would oust `&`, `1` or `pH`.
_SHORT = 2.0
#: The cost of each further piece, lest an unknown word be cut into known ones.
_JOINT = 1.0


class Vocabulary:
    """Words are kept as sorted checksums, which load a hundred times faster than a set."""

    def __init__(self, keys: Array, counts: Array) -> None:
        self._keys, self._counts = keys, counts

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> "Vocabulary":
        counts, pairs = Counter[int](), Counter[tuple[str, str]]()
        for text in texts:
            counts.update(_key(piece) for piece in _PIECES.findall(text) if _is_word(piece))
            for run in _RUNS.findall(text):
                counts.update(map(_key, run))
                counts[_key(_ALL)] += len(run)
                pairs.update(pairwise(run))
        counts.update({_key(a + b): n for (a, b), n in pairs.items() if n >= _LEAST_PAIRS})
        keys = sorted(counts)
        return cls(np.array(keys, np.uint32), np.array([counts[key] for key in keys], np.uint32))

    @classmethod
    def load(cls, path: Path) -> "Vocabulary":
        with np.load(path, allow_pickle=False) as arrays:
            return cls(arrays["keys"], arrays["counts"])

    def save(self, path: Path) -> None:
        np.savez_compressed(file := io.BytesIO(), keys=self._keys, counts=self._counts)
        write_atomically(path, file.getvalue())

    def __add__(self, other: "Vocabulary") -> "Vocabulary":
        keys, places = np.unique(np.concatenate([self._keys, other._keys]), return_inverse=True)
        counts = np.bincount(places, np.concatenate([self._counts, other._counts]))
        return Vocabulary(keys, counts.astype(np.uint32))

    def __contains__(self, word: object) -> bool:
        return self.familiarity(str(word)) == 1

    def familiarity(self, text: str) -> float:
        """The share of its letters in known words or pairs. Nonsense often spells the shortest."""
        pieces, runs = _LONGER_PIECES.findall(text), [r for r in _RUNS.findall(text) if len(r) > 1]
        if not ((pieces or runs) and self._keys.size):
            return 0.5
        known = sum(len(piece) for piece in pieces if self._count(piece))
        for run in runs:
            paired = self._counted([a + b for a, b in pairwise(run)]) > 0
            known += int(np.count_nonzero(np.convolve(paired, [1, 1])))
        return known / sum(map(len, pieces + runs))

    def is_strange(self, text: str) -> bool:
        """Whether it holds a longer word that was never seen."""
        return not all(map(self._count, _LONGER_PIECES.findall(text)))

    def respell(self, word: Word, alphabet: Alphabet) -> Word:
        if word.confidence >= CLEAR:
            return word
        chances = likely_texts(word.scores, alphabet, _BEAM)
        weights = {
            text: chance * math.exp(self._log_prior(text))
            for text, chance in chances.items()
            if text and {" ", FORMULA, IDEOGRAPH}.isdisjoint(text)
        }
        if not any(weights.values()):
            return word
        others = max(1 - sum(chances.values()), 0)  # Readings that the beam left out.
        best = max(weights, key=weights.__getitem__)
        return replace(word, text=best, confidence=weights[best] / (sum(weights.values()) + others))

    def settle_ideographs(self, words: Sequence[Word]) -> list[Word]:
        """A doubtful one is read as what goes best with its neighbours."""
        settled = list(words)
        doubtful = [n for n, word in enumerate(words) if word.choices and word.confidence < CLEAR]
        for index in sorted(doubtful, key=lambda index: -words[index].confidence):
            word = words[index]
            own, chances = zip(*(word.choices or {}).items(), strict=True)
            weights = np.array(chances)
            for side, pair in ((index - 1, "{1}{0}"), (index + 1, "{0}{1}")):
                if 0 <= side < len(words) and (beside := settled[side]).choices:
                    weights *= self._affinity(own, beside.text, pair) ** _PAIR_POWER
            best, placed = weights.argmax(), word.confidence / max(chances[0], 1e-30)
            share = weights[best] / (weights.sum() + max(1 - sum(chances), 0))
            settled[index] = replace(word, text=own[best], confidence=min(placed * share, 1))
        return settled

    def _affinity(self, choices: Sequence[str], neighbour: str, pair: str) -> Array:
        """How much more often each stands beside the neighbour than chance would have it."""
        total, beside = self._counted([_ALL, neighbour])
        expected = self._counted(choices) * (beside / max(total, 1))
        seen = self._counted([pair.format(own, neighbour) for own in choices])
        return (seen + _PAIR_PRIOR) / (expected + _PAIR_PRIOR)

    def _counted(self, pieces: Sequence[str]) -> Array:
        return np.array([self._count(piece) for piece in pieces])

    def _count(self, piece: str) -> int:
        place = bisect_left(keys := self._keys.data, key := _key(piece))
        return self._counts.item(place) if place < len(keys) and keys[place] == key else 0

    def _log_prior(self, text: str) -> float:
        if not (pieces := _PIECES.findall(text)):
            return _UNCOUNTED
        return sum(map(self._log_odds, pieces)) / len(pieces) - _JOINT * (len(pieces) - 1)

    def _log_odds(self, piece: str) -> float:
        if piece.isdigit():
            return _UNCOUNTED
        if not (_is_word(piece) and (count := self._count(piece))):
            return 0
        odds = _SEEN + _PER_LOG_COUNT * math.log(count)
        return odds if len(piece) > 2 else min(odds, _SHORT)


def _is_word(piece: str) -> bool:
    return piece.isalpha() and (piece.islower() or piece.isupper() or piece.istitle())


def _key(piece: str) -> int:
    return zlib.crc32(piece.lower().encode())
