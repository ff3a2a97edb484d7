"""Splits a line's scores into words, each with its place and its confidence."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import sub

import numpy as np

from docanalysis.arrays import Array
from docanalysis.text.ctc import (
    COLUMNS_PER_FRAME,
    FORMULA,
    IDEOGRAPH,
    Alphabet,
    collapsed,
)

#: The strip's rows from the top of capitals to just above an underline.
_BODY = slice(6, 23)
#: The same, down to the foot of an underscore.
_MARKS = slice(6, 28)
_LEAST_INK, _PAPER = 0.35, 0.2
#: Strip columns. A line's first mark starts within these, unless its track starts too early.
_INDENT = 20
_PUNCTUATED = re.compile(r"([\W_]*)((?:.*[^\W_])?)(.*)")
#: Ideographs, and the punctuation that fills a square as they do, each stand alone.
_ALONE = f"{IDEOGRAPH}\u3001-\u303f\uff01-\uff60"
_WORDS = re.compile(f"{FORMULA}+|[{_ALONE}]|[^ {FORMULA}{_ALONE}]+")
#: Strip columns that an ideograph surely covers, from where CTC places it.
_IDEOGRAPH_REACH = -6, 8
#: Strip columns. A formula begins and ends within this reach of the letters beside it.
_FORMULA_REACH = 20
#: No word list changes a word that is read with this confidence.
CLEAR = 0.97


@dataclass(frozen=True)
class Maths:
    #: Empty where nothing could be read.
    latex: str
    confidence: float
    doubtful: bool


@dataclass(slots=True)
class Word:
    text: str
    confidence: float
    #: The strip columns where it starts and ends.
    left: float
    right: float
    #: The word's own frames, without the spaces at its sides.
    scores: Array
    #: Whether no space stands before it, as for the comma after a formula.
    attached: bool = False
    #: Of an inline formula, once ABM has read it.
    maths: Maths | None = None
    #: Of an ideograph: its likeliest readings, with their probabilities.
    choices: dict[str, float] | None = None


def peel(text: str) -> tuple[str, ...]:
    """The punctuation before a word, the word itself, and the punctuation after it."""
    parts = _PUNCTUATED.match(text)
    assert parts is not None
    return parts.groups()


def split_words(
    scores: Array,
    path: Array,
    certainties: Array,
    ink: Array,
    alphabet: Alphabet,
    ideographs: Iterator[dict[str, float]],
) -> list[Word]:
    """The lexicon-free reading. `ink` is the strip as the CRNN saw it.

    `path` is each frame's likeliest label, and `certainties` the running sum of its log certainty.
    """
    labels, frames = (part.tolist() for part in collapsed(path))
    text = alphabet.decode(labels)
    if not (spans := [found.span() for found in _WORDS.finditer(text)]):
        return []
    if _is_invented(text, frames, spans[0], ink):
        del spans[0]
    certainty = [0, *certainties.tolist()]
    columns = [(frame + 0.5) * COLUMNS_PER_FRAME for frame in frames]
    reaches = [(columns[first], columns[end - 1]) for first, end in spans]
    for index, (first, end) in enumerate(spans):
        if text[first] == FORMULA:  # Its one character may stand anywhere in it.
            low = reaches[index - 1][1] if index else 0
            high = reaches[index + 1][0] if index + 1 < len(spans) else ink.shape[1]
            reaches[index] = (
                min(columns[first], low + _FORMULA_REACH),
                max(columns[end - 1], high - _FORMULA_REACH),
            )
        elif text[first] == IDEOGRAPH:
            left, right = (columns[first] + reach for reach in _IDEOGRAPH_REACH)
            reaches[index] = max(left, 0), min(right, ink.shape[1])
    gaps = _gaps(ink, reaches)
    words = []
    for (first, end), (before, after) in zip(spans, pairwise(gaps), strict=True):
        start = frames[first - 1] + 1 if first else 0
        stop = frames[end] if end < len(frames) else len(scores)
        confidence = math.exp(certainty[stop] - certainty[start])
        while first and start < frames[first] and path[start] == labels[first - 1]:
            start += 1
        right = max(after[0], before[1] + 1)
        own = FORMULA if text[first] == FORMULA else text[first:end]
        attached = first > 0 and text[first - 1] != " "
        choices = next(ideographs) if own == IDEOGRAPH else None
        if choices:
            own, chance = next(iter(choices.items()))
            confidence *= chance
        place = before[1], right, scores[start:stop]
        words.append(Word(own, min(confidence, 1), *place, attached, choices=choices))
    return words


def _is_invented(text: str, frames: list[int], span: tuple[int, int], ink: Array) -> bool:
    """Where a line's track starts in its indent, the CRNN may read a bullet on the empty paper."""
    first, end = span
    if end - first > 1 or text[first] == IDEOGRAPH or not text[end:].strip() or text[end] != " ":
        return False
    return bool(ink[_MARKS, : max(frames[end] * COLUMNS_PER_FRAME, _INDENT)].max() < _PAPER)


def _gaps(ink: Array, words: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """The white before, between and after words, given the columns of their outer letters.

    CTC places a letter only to within its width, so the widest white run nearby is taken.
    """
    white = np.zeros(ink.shape[1] + 2, bool)
    white[1:-1] = ink[_BODY].max(0) < _LEAST_INK
    changes = (white[1:] != white[:-1]).nonzero()[0].tolist()
    starts, ends = changes[::2], changes[1::2]
    widths = list(map(sub, ends, starts))
    marks = [0, *(column for word in words for column in word), ink.shape[1]]
    gaps: list[tuple[float, float]] = []
    for low, high in zip(marks[::2], marks[1::2], strict=True):
        if near := range(bisect_left(ends, low), bisect_left(starts, high)):
            widest = max(near, key=widths.__getitem__)
            gaps.append((starts[widest], ends[widest]))
        else:
            gaps.append(((low + high) / 2,) * 2)
    return gaps
