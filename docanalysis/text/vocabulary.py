"""How common words were in training, which settles readings that the pixels leave in doubt."""

import io
import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from docanalysis.arrays import Array
from docanalysis.files import write_atomically
from docanalysis.text.ctc import FORMULA, Alphabet, likely_texts
from docanalysis.text.words import CLEAR, Word

VOCABULARY = "vocabulary.npz"
_PIECES = re.compile(r"[^\W_]+")
_LONGER_PIECES = re.compile(r"[^\W\d_]{3,}")
_BEAM = 12
# Natural log odds against a piece that was never seen.
_SEEN, _PER_LOG_COUNT, _NUMBER, _MIXED = 1.5, 0.4, 3.0, -1.0


class Vocabulary:
    """Words are kept as sorted checksums, which load a hundred times faster than a set."""

    def __init__(self, keys: Array, counts: Array) -> None:
        self._keys, self._counts = keys, counts

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> "Vocabulary":
        counts = Counter(
            _key(piece) for text in texts for piece in _PIECES.findall(text) if _is_word(piece)
        )
        keys = sorted(counts)
        return cls(np.array(keys, np.uint32), np.array([counts[key] for key in keys], np.uint32))

    @classmethod
    def load(cls, path: Path) -> "Vocabulary":
        with np.load(path, allow_pickle=False) as arrays:
            return cls(arrays["keys"], arrays["counts"])

    def save(self, path: Path) -> None:
        np.savez_compressed(file := io.BytesIO(), keys=self._keys, counts=self._counts)
        write_atomically(path, file.getvalue())

    def __contains__(self, word: object) -> bool:
        return self.familiarity(str(word)) == 1

    def familiarity(self, text: str) -> float:
        """The share of its letters in known words. Nonsense often spells the shortest."""
        pieces = _LONGER_PIECES.findall(text)
        keys = np.array([_key(piece) for piece in pieces], np.uint32)
        if not (pieces and self._keys.size):
            return 0.5
        known = self._keys.take(self._keys.searchsorted(keys), mode="clip") == keys
        return sum(map(len, compress(pieces, known))) / sum(map(len, pieces))

    def respell(self, word: Word, alphabet: Alphabet) -> Word:
        if word.confidence >= CLEAR:
            return word
        chances = likely_texts(word.scores, alphabet, _BEAM)
        weights = {
            text: chance * math.exp(self._log_prior(text))
            for text, chance in chances.items()
            if text and " " not in text and FORMULA not in text
        }
        if not any(weights.values()):
            return word
        others = max(1 - sum(chances.values()), 0)  # Readings that the beam left out.
        best = max(weights, key=weights.__getitem__)
        return replace(word, text=best, confidence=weights[best] / (sum(weights.values()) + others))

    def _log_prior(self, text: str) -> float:
        pieces = _PIECES.findall(text)
        return sum(map(self._log_odds, pieces)) / max(len(pieces), 1)

    def _log_odds(self, piece: str) -> float:
        if piece.isdigit():
            return _NUMBER
        if not _is_word(piece):
            return _MIXED
        key = np.uint32(_key(piece))
        place = self._keys.searchsorted(key)
        if place == len(self._keys) or self._keys[place] != key:
            return 0
        return _SEEN + _PER_LOG_COUNT * math.log(self._counts[place])


def _is_word(piece: str) -> bool:
    return piece.isalpha() and (piece.islower() or piece.isupper() or piece.istitle())


def _key(piece: str) -> int:
    return zlib.crc32(piece.lower().encode())
