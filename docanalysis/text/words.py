"""Splits a line's scores into words, each with its place and its confidence."""

import math
import re
from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from docanalysis.arrays import Array
from docanalysis.text.ctc import COLUMNS_PER_FRAME, Alphabet, best_path, frame_certainty

#: The strip's rows from the top of small letters to just above an underline.
_BODY = slice(9, 23)
_LEAST_INK = 0.35
_PUNCTUATED = re.compile(r"([\W_]*)((?:.*[^\W_])?)(.*)")
#: No word list changes a word that is read with this confidence.
CLEAR = 0.97


@dataclass(frozen=True)
class Word:
    text: str
    confidence: float
    #: The strip columns where it starts and ends.
    left: float
    right: float
    #: The word's own frames, without the spaces at its sides.
    scores: Array


def peel(text: str) -> tuple[str, ...]:
    """The punctuation before a word, the word itself, and the punctuation after it."""
    parts = _PUNCTUATED.match(text)
    assert parts is not None
    return parts.groups()


def split_words(scores: Array, ink: Array, alphabet: Alphabet) -> list[Word]:
    """The lexicon-free reading. `ink` is the strip as the CRNN saw it."""
    labels, starts = best_path(scores)
    text, frames = alphabet.decode(labels), starts.tolist()
    spans, position = [], 0
    for word in text.split(" "):
        if word:
            spans.append((position, position + len(word)))
        position += len(word) + 1
    if not spans:
        return []
    certainty = [0, *np.cumsum(np.log(frame_certainty(scores))).tolist()]
    columns = [(frame + 0.5) * COLUMNS_PER_FRAME for frame in frames]
    gaps = _gaps(ink, [(columns[first], columns[end - 1]) for first, end in spans])
    words = []
    for (first, end), (before, after) in zip(spans, pairwise(gaps), strict=True):
        start = frames[first - 1] + 1 if first else 0
        stop = frames[end] if end < len(frames) else len(scores)
        confidence = math.exp(certainty[stop] - certainty[start])
        while start < frames[first] and scores[start].argmax() == labels[first - 1] and first:
            start += 1
        right = max(after[0], before[1] + 1)
        words.append(
            Word(text[first:end], min(confidence, 1), before[1], right, scores[start:stop])
        )
    return words


def _gaps(ink: Array, words: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """The white before, between and after words, given the columns of their outer letters.

    CTC places a letter only to within its width, so the widest white run nearby is taken.
    """
    white = np.concatenate([[False], ink[_BODY].max(0) < _LEAST_INK, [False]])
    changes = np.flatnonzero(white[1:] != white[:-1]).tolist()
    starts, ends = changes[::2], changes[1::2]
    marks = [0, *(column for word in words for column in word), ink.shape[1]]
    gaps: list[tuple[float, float]] = []
    for low, high in zip(marks[::2], marks[1::2], strict=True):
        near = slice(bisect_left(ends, low), bisect_left(starts, high))
        runs = zip(starts[near], ends[near], strict=True)
        middle = (low + high) / 2
        gaps.append(max(runs, key=lambda run: run[1] - run[0], default=(middle, middle)))
    return gaps
