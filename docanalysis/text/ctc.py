"""Connectionist temporal classification: from scores for each frame to text.

`scores` are log probabilities, (frames, labels). Label 0 is the blank.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import filterfalse
from operator import itemgetter
from typing import Any

import numpy as np

from docanalysis.arrays import Array
from docanalysis.graph.spacing import is_ideograph

COLUMNS_PER_FRAME = 4
BLANK = 0
#: The one character that the CRNN reads for a piece of mathematics which it cannot spell.
FORMULA = "\ufffc"
#: The one label for any ideograph, which a second head of the network then identifies.
IDEOGRAPH = "\ufff9"
#: Labels below this log probability are not followed by the beam search.
_LEAST_SCORE = -6


class Alphabet:
    def __init__(self, characters: str, ideographs: str = "") -> None:
        self.characters, self.ideographs = characters, ideographs
        self._labels = {character: label for label, character in enumerate(characters, 1)}
        self._labels |= dict.fromkeys(ideographs, self._labels.get(IDEOGRAPH, BLANK))

    @classmethod
    def described(cls, description: Mapping[str, Any]) -> "Alphabet":
        return cls(description["alphabet"], description.get("ideographs", ""))

    def extended(self, characters: Iterable[str]) -> "Alphabet":
        """The old characters keep their labels."""
        new = sorted(set(characters) - self._labels.keys())
        ideographs = self.ideographs + "".join(filter(is_ideograph, new))
        mark = IDEOGRAPH if ideographs and not self.ideographs else ""
        return Alphabet(
            self.characters + mark + "".join(filterfalse(is_ideograph, new)), ideographs
        )

    @cached_property
    def accented(self) -> Array:
        """The labels of letters beyond ASCII."""
        return np.array(
            self.encode("".join(c for c in self.characters if c.isalpha() and not c.isascii())), int
        )

    def __len__(self) -> int:
        return len(self.characters) + 1

    def spells(self, text: str) -> bool:
        return all(character in self._labels for character in text)

    def encode(self, text: str) -> list[int]:
        """Leaves out characters that are not in the alphabet."""
        return [self._labels[character] for character in text if character in self._labels]

    def spelt(self, labels: Iterable[int], ideographs: Iterator[int]) -> str:
        """Takes one of `ideographs` for each of their labels."""
        text = self.decode(labels)
        return "".join(self.ideographs[next(ideographs)] if c == IDEOGRAPH else c for c in text)

    def decode(self, labels: Iterable[int]) -> str:
        return "".join([self.characters[label - 1] for label in labels])


def collapsed(path: Array) -> tuple[Array, Array]:
    """The labels that a path of one label for each frame spells, and the frame of each."""
    starts = path != BLANK
    starts[1:] &= path[1:] != path[:-1]
    return path[frames := starts.nonzero()[0]], frames


def frame_certainty(scores: Array, path: Array) -> Array:
    """For each frame, the probability of the labels that would leave the path's text as it is.

    A letter that comes a frame early or late is no doubt about the text. Lines may be stacked.
    """
    before, after = np.zeros((2, *path.shape), path.dtype)
    before[..., 1:], after[..., :-1] = path[..., :-1], path[..., 1:]
    flat, blanks = scores.ravel(), np.arange(0, scores.size, scores.shape[-1]).reshape(path.shape)
    own, early, late, none = (np.exp(flat[blanks + own]) for own in (path, before, after, BLANK))
    moved = (before != after) * ((before != BLANK) * early + (after != BLANK) * late)
    # A blank may end a letter's run, but in its middle it would double the letter.
    return own + np.where(path == BLANK, moved, ((path == before) ^ (path == after)) * none)


def log_likelihoods(scores: Array, texts: Sequence[Sequence[int]]) -> Array:
    """Of each run of labels, summed over all its alignments."""
    lengths = np.array([len(labels) for labels in texts])
    states = np.full((len(texts), 2 * lengths.max() + 1), BLANK)
    for row, labels in zip(states, texts, strict=True):
        row[1 : 2 * len(labels) : 2] = labels
    may_skip = states[:, 2:] != states[:, :-2]
    forward = np.zeros(states.shape)
    forward[:, 0] = 1
    logs = np.zeros(len(texts))
    for frame in np.exp(scores.astype(float)):
        reached = forward.copy()
        reached[:, 1:] += forward[:, :-1]
        reached[:, 2:] += forward[:, :-2] * may_skip
        forward = reached * frame[states]
        scale = forward.max(1).clip(1e-300)
        forward, logs = forward / scale[:, None], logs + np.log(scale)
    rows = np.arange(len(texts))
    ends = forward[rows, 2 * lengths] + (lengths > 0) * forward[rows, 2 * lengths - 1]
    return logs + np.log(ends.clip(1e-300))


def likely_texts(scores: Array, alphabet: Alphabet, most: int) -> dict[str, float]:
    """Up to `most` texts with their probabilities, by a beam search over the likelier labels."""
    choices: list[list[tuple[str, float]]] = [[] for _ in scores]
    frames, labels = np.divmod(np.flatnonzero(scores > _LEAST_SCORE), scores.shape[1])
    chances = np.exp(scores[frames, labels])
    for frame, label, chance in zip(
        frames.tolist(), labels.tolist(), chances.tolist(), strict=True
    ):
        choices[frame].append((alphabet.characters[label - 1] if label else "", chance))
    # A path is its text so far, and the character of its last frame.
    beam = {("", ""): 1.0}
    previous: list[tuple[str, float]] = []
    scale = 1.0
    for options in filter(None, choices):
        # A frame that can only repeat the one before it changes no text.
        if len(options) == len(previous) == 1 and options[0][0] == previous[0][0]:
            scale *= options[0][1]
            continue
        previous = options
        grown: dict[tuple[str, str], float] = defaultdict(float)
        for (text, last), mass in beam.items():
            for character, chance in options:
                grown[text if character == last else text + character, character] += mass * chance
        beam = grown
        if len(grown) > most:
            beam = dict(sorted(grown.items(), key=itemgetter(1))[-most:])
    texts: dict[str, float] = defaultdict(float)
    for (text, _), mass in beam.items():
        texts[text] += mass * scale
    return texts
