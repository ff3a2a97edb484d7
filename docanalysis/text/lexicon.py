"""Lexicon decoding: of the listed words near a reading, the likeliest under CTC wins."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from docanalysis.errors import InputError
from docanalysis.text.bk_tree import BKTree
from docanalysis.text.ctc import Alphabet, log_likelihoods
from docanalysis.text.words import CLEAR, Word, peel

#: How much likelier a listed word is taken to be, beforehand, than an unlisted one.
_LISTED_ODDS = 1000


class Lexicon:
    """Settles doubtful words. A `strict` one replaces every word that has a listed neighbour."""

    def __init__(self, words: Iterable[str], distance: int = 3, *, strict: bool = False) -> None:
        self._distance, self._strict = distance, strict
        self._spellings: dict[str, set[str]] = defaultdict(set)
        for word in words:
            if core := peel(unicodedata.normalize("NFC", word))[1]:
                self._spellings[core.lower()].add(core)
        self._tree = BKTree(list(self._spellings))

    @classmethod
    def from_file(cls, path: str | Path, distance: int = 3, *, strict: bool = False) -> "Lexicon":
        """UTF-8, with words apart by white space. Numbers, such as counts, are ignored."""
        try:
            text = Path(path).read_text("utf-8-sig")
        except OSError as error:
            raise InputError(f"{path}: cannot be opened: {error.strerror}") from error
        except UnicodeError as error:
            raise InputError(f"{path}: is not UTF-8: save it in that encoding") from error
        entries = text.replace(",", " ").replace(";", " ").split()
        words = [entry for entry in entries if any(map(str.isalpha, entry))]
        if not words or "\0" in text:
            raise InputError(f"{path}: holds no words in UTF-8")
        return cls(words, distance, strict=strict)

    def respell(self, word: Word, alphabet: Alphabet) -> Word | None:
        """None where the lexicon has nothing to say."""
        opening, core, closing = peel(word.text)
        if not any(map(str.isalpha, core)) or (word.confidence >= CLEAR and not self._strict):
            return None
        listed = sorted(
            text
            for key in self._tree.within(core.lower(), self._distance)
            for spelling in self._spellings[key]
            for form in {spelling, spelling.upper(), spelling[0].upper() + spelling[1:]}
            if alphabet.spells(text := opening + form + closing)
        )
        if not listed:
            return None
        logs = log_likelihoods(
            word.scores, [alphabet.encode(text) for text in [*listed, word.text]]
        )
        best = int(logs[:-1].argmax())
        if self._strict or logs[best] + math.log(_LISTED_ODDS) > logs[-1]:
            return replace(word, text=listed[best], confidence=min(math.exp(logs[best]), 1))
        return None
