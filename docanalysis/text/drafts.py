"""A small CRNN drafts every line, and the full one reads again only the words left in doubt.

The draft learns from the full CRNN's scores, so the two place a letter in the same frame, and
the scores of one can be set among those of the other.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from docanalysis.arrays import Array
from docanalysis.runtime import OnnxNetwork
from docanalysis.text.ctc import COLUMNS_PER_FRAME, Alphabet, collapsed, frame_certainty
from docanalysis.text.strips import STRIP_ROWS
from docanalysis.text.vocabulary import Vocabulary

#: With less confidence than these, a known word, an unknown word and a space are in doubt. Above
#: them a second reading mends next to nothing.
_KNOWN, _UNKNOWN, _SPACE = 0.8, 0.99, 0.93
#: The probability of an accented letter, in any frame, that makes a word count as unknown.
_ACCENT = 0.01
#: Frames that the full CRNN sees on either side of such a word.
_CONTEXT = 6
#: The draft's share in the scores of such a word. It has seen the rest of the line. Where
#: all of a line is in doubt it has none, or it would lend confidence to a foreign script.
_DRAFT_SHARE = 0.3


@dataclass(frozen=True)
class Doubt:
    """A stretch of a line."""

    #: (rows, columns), with its context.
    ink: Array
    #: (frames, labels): a view of the draft's, without the context.
    scores: Array
    #: Frames of context before `scores`.
    lead: int


def doubts(
    inks: Array, scores: Array, widths: Sequence[int], alphabet: Alphabet, known: Vocabulary
) -> Iterator[Doubt]:
    """Those of a batch of lines. Each runs from one sure space to another, or to the line's end."""
    paths = scores.argmax(2)
    certainty = frame_certainty(scores, paths)
    sure_spaces = (paths == alphabet.encode(" ")[0]) & (certainty > _SPACE)
    for line, (width, totals) in enumerate(zip(widths, np.log(certainty).cumsum(1), strict=True)):
        frames = -(-width // COLUMNS_PER_FRAME)
        spaces = np.flatnonzero(sure_spaces[line, : frames - 1]).tolist()
        starts, ends = [0, *(frame + 1 for frame in spaces)], [*spaces, frames]
        reached = [0, *totals[[*spaces, -1]].tolist()]
        labels, places = (part.tolist() for part in collapsed(paths[line]))
        text, stretches = alphabet.decode(labels), list[list[int]]()
        for start, end, (before, after) in zip(starts, ends, pairwise(reached), strict=True):
            sure = math.exp(after - before)
            word = text[bisect_left(places, start) : bisect_left(places, end)]
            if sure < _KNOWN or (
                sure < _UNKNOWN
                and (known.is_strange(word) or _hints_at_accent(scores[line, start:end], alphabet))
            ):
                if stretches and start - stretches[-1][1] < 2 * _CONTEXT:
                    stretches[-1][1] = end
                else:
                    stretches.append([start, end])
        for start, end in stretches:
            seen = max(start - _CONTEXT, 0), min(end + _CONTEXT, frames)
            ink = inks[line, 0, :, seen[0] * COLUMNS_PER_FRAME : seen[1] * COLUMNS_PER_FRAME]
            yield Doubt(ink, scores[line, start:end], start - seen[0])


def _hints_at_accent(scores: Array, alphabet: Alphabet) -> bool:
    """The draft sees accents poorly, and many a word is known both with and without one."""
    return bool((scores[:, alphabet.accented] > math.log(_ACCENT)).any())


def settle(network: OnnxNetwork, batch: Sequence[Doubt]) -> None:
    """Weighs the network's scores in with the draft's, in place."""
    inks = np.zeros((len(batch), 1, STRIP_ROWS, max(own.ink.shape[1] for own in batch)), np.float32)
    for row, own in zip(inks, batch, strict=True):
        row[0, :, : own.ink.shape[1]] = own.ink
    for scores, own in zip(network(inks), batch, strict=True):
        again = scores[own.lead : own.lead + len(own.scores)]
        whole_line = len(again) * COLUMNS_PER_FRAME == own.ink.shape[1]
        both = again if whole_line else again + _DRAFT_SHARE * (own.scores - again)
        own.scores[:] = both - np.log(np.exp(both).sum(1, keepdims=True))
