"""Burkhard and Keller's tree, which finds the words within an edit distance without trying all."""

from collections import defaultdict

from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

#: RapidFuzz scans this many words in the time that Python takes over a few nodes.
_LEAF_WORDS = 200


class BKTree:
    def __init__(self, words: list[str]) -> None:
        """`words` are distinct."""
        self._pivot, self._words = "", words
        #: By their words' distance from the pivot.
        self._children: dict[int, BKTree] = {}
        if len(words) > _LEAF_WORDS:
            pivot, rings = words[len(words) // 2], defaultdict(list)
            for word, distance in zip(words, _distances(pivot, words), strict=True):
                rings[distance].append(word)
            # Words that are all equally far apart would only make a chain.
            if max(map(len, rings.values())) < 0.95 * len(words):
                self._pivot, self._words = pivot, []
                self._children = {distance: BKTree(ring) for distance, ring in rings.items()}

    def within(self, query: str, distance: int) -> list[str]:
        words = self._unpruned(query, distance)
        return [w for w, d in zip(words, _distances(query, words), strict=True) if d <= distance]

    def _unpruned(self, query: str, distance: int) -> list[str]:
        """The words that the triangle inequality does not rule out."""
        words = list(self._words)
        if self._children:
            to_pivot = Levenshtein.distance(query, self._pivot)
            for ring, child in self._children.items():
                if abs(ring - to_pivot) <= distance:
                    words += child._unpruned(query, distance)
        return words


def _distances(query: str, words: list[str]) -> list[int]:
    return cdist([query], words, scorer=Levenshtein.distance)[0].tolist()
