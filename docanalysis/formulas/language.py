"""A small language model of LaTeX: token n-grams, interpolated by Witten and Bell's rule."""

import io
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from docanalysis.arrays import Array
from docanalysis.files import write_atomically
from docanalysis.formulas.symbols import END, TOKENS

LANGUAGE = "language.npz"
ORDER = 5
#: How many times Witten and Bell's share goes to the shorter context. Formulas repeat a lot.
_CAUTION = 4


class LanguageModel:
    """`keys[n]` holds, sorted, each token with the n before it as one number."""

    def __init__(self, tokens: Sequence[str], keys: list[Array], counts: list[Array]) -> None:
        self.tokens, self._keys, self._counts = list(tokens), keys, counts
        self._probabilities = lru_cache(20_000)(self._interpolated)

    @classmethod
    def from_formulas(cls, formulas: Iterable[Sequence[str]]) -> "LanguageModel":
        numbers = {token: number for number, token in enumerate(TOKENS)}
        padding = [END] * (ORDER - 1)
        stream = np.array([numbers[t] for tokens in formulas for t in (*padding, *tokens, END)])
        predicted = np.flatnonzero((stream != 0) | (np.roll(stream, 1) != 0))
        keys, counts, key = [], [], np.zeros(len(predicted), np.int64)
        for back in range(ORDER):
            key += stream[predicted - back] * len(TOKENS) ** back
            distinct, times = np.unique(key, return_counts=True)
            kept = times > (back > 2)
            keys.append(distinct[kept])
            counts.append(times[kept].astype(np.uint32))
        return cls(TOKENS, keys, counts)

    @classmethod
    def load(cls, path: Path) -> "LanguageModel":
        with np.load(path, allow_pickle=False) as arrays:
            keys, counts = (
                [arrays[f"{part}{n}"] for n in range(ORDER)] for part in ("keys", "counts")
            )
            return cls(arrays["tokens"].tolist(), keys, counts)

    def save(self, path: Path) -> None:
        arrays = {"tokens": np.array(self.tokens)}
        for n in range(ORDER):
            arrays |= {f"keys{n}": self._keys[n], f"counts{n}": self._counts[n]}
        np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
        write_atomically(path, file.getvalue())

    def advance(self, parents: Array, readings: Sequence[tuple[int, ...]]) -> Array:
        """Its vote in the beam search."""
        contexts = (((0,) * ORDER + reading)[1 - ORDER :] for reading in readings)
        return np.log([self._probabilities(context) for context in contexts])

    def _interpolated(self, context: tuple[int, ...]) -> Array:
        size = len(self.tokens)
        shorter = self._probabilities(context[1:]) if context else np.full(size, 1 / size)
        first = sum(token * size**back for back, token in enumerate(reversed(context), 1))
        keys = self._keys[len(context)]
        low, high = keys.searchsorted([first, first + size])
        if low == high:
            return shorter
        mass = shorter * (_CAUTION * (high - low))
        mass[keys[low:high] - first] += self._counts[len(context)][low:high]
        return mass / mass.sum()
