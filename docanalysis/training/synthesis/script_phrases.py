"""What synthetic lines say in a script other than Latin."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from random import Random

from docanalysis.errors import InputError
from docanalysis.graph.spacing import is_ideograph
from docanalysis.training.synthesis.phrases import ALPHABET, Phrases, fill, number, read_text
from docanalysis.training.synthesis.typesetting import TABBED

#: Flattens a word list's counts, so that rare words are met too.
_COUNT_POWER = 0.65
_WIDE_FORMS = """_， _， _， _， _， _， _。 _。 _。 _、 _、 _、 _； _： _？ _！
（_） “_” “_” 《_》 _—— _…… 【_】 _, (_) _: _· ‘_’ _. _; _! _?"""
_NARROW_FORMS = "_, _, _, _. _. _; _: _! _? (_) «_» “_” _- _..."
_WIDE_NUMBERS = """1999_年 2019_年_1_月_19_日 19_个 19.9_万 1.99_亿元 第_1_章 图_1 表_19 19_岁
（1） （2019）"""


class ScriptPhrases(Phrases):
    """Words of the script, among Latin names and numbers.

    A word list has a word on each line, which its count may follow.
    """

    def __init__(self, characters: str, prose: Sequence[Path], word_lists: Sequence[Path]) -> None:
        super().__init__()
        self._own = sorted(set(characters) - set(ALPHABET) - set("\r\n\t"))
        self._letters = [character for character in self._own if character.isalpha()]
        if not self._letters:
            raise InputError("the characters hold no letter beyond the Latin alphabet")
        self._marks = [mark for mark in self._own if not mark.isalpha()] or ["•"]
        self.wide = is_ideograph(self._letters[-1])
        self._known = frozenset(ALPHABET[:-1]).union(self._own)
        # Ideographs come two at a time, since a line may break after any of them.
        self._pieces = re.compile(
            r"[“‘（《【(]*(?:[!-~]+|.(?:(?![!-~])\w)?)[”’）》】，。、；：？！]*"
            if self.wide
            else ".+"
        )
        texts = [self._running_words(path) for path in prose]
        self._texts = [words for words in texts if words]
        counts = dict(entry for path in word_lists for entry in self._entries(path))
        self._words = list(counts) or [word for words in self._texts for word in words]
        weights = [counts.get(word, 1) ** _COUNT_POWER for word in self._words]
        self._reach = list(accumulate(weights))
        if not self._words:
            raise InputError("no --text or --words holds a word in these characters")

    def prose(self, random: Random) -> Iterator[str]:
        """Prose is scarce, so most of it is made up of words at their usual frequencies."""
        if not self._texts or random.random() < 0.7:
            yield from self._sentences(random)
        words = random.choices(self._texts, [len(words) ** 0.5 for words in self._texts])[0]
        position = random.randrange(len(words))
        while True:
            yield words[(position := position + 1) % len(words)]

    def loose_words(self, random: Random) -> Iterator[str]:
        """Every letter equally often, however rare it is."""
        while True:
            length = 1 if self.wide else random.randint(1, 8)
            yield "".join(random.choices(self._letters, k=length))

    def symbols(self, random: Random) -> Iterator[str]:
        latin = super().symbols(random)
        while True:
            yield random.choice([random.choice(self._marks), next(latin)])
            yield from self._pieces.findall(self._word(random))

    def business(self, random: Random) -> Iterator[str]:
        while True:
            yield random.choice(["", TABBED]) + self._punctuated(random, self._word(random))
            yield from self._aside(random)

    def label(self, random: Random) -> str:
        return " ".join(self._word(random) for _ in range(random.choice([1, 1, 2, 2, 3])))

    def _sentences(self, random: Random) -> Iterator[str]:
        while True:
            yield from self._pieces.findall(self._punctuated(random, self._word(random)))
            if random.random() < 0.04:
                yield from self._aside(random)

    def _aside(self, random: Random) -> list[str]:
        """A number or a Latin word."""
        kind = random.random()
        if kind < 0.35 and self.wide:
            return fill(random, random.choice(_WIDE_NUMBERS.split())).split()
        if kind < 0.75:
            return number(random).split()
        word = random.choice(self._office)
        return [random.choice([word, word.title(), fill(random, "AAA")])]

    def _word(self, random: Random) -> str:
        return random.choices(self._words, cum_weights=self._reach)[0]

    def _punctuated(self, random: Random, word: str) -> str:
        if random.random() < 0.8:
            return word
        form = random.choice((_WIDE_FORMS if self.wide else _NARROW_FORMS).split())
        return form.replace("_", word) if self._known.issuperset(form) else word

    def _running_words(self, path: Path) -> list[str]:
        runs = (run for run in read_text(path).split() if self._is_own(run))
        return [piece for run in runs for piece in self._pieces.findall(run) if len(piece) < 26]

    def _entries(self, path: Path) -> Iterator[tuple[str, int]]:
        for word, *rest in filter(None, map(str.split, read_text(path).splitlines())):
            if self._is_own(word):
                yield word, int(rest[0]) if rest and rest[0].isdecimal() else 1

    def _is_own(self, text: str) -> bool:
        return not text.isascii() and self._known.issuperset(text)
