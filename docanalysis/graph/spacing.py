"""Where spaces stand between words. Chinese and Japanese have none."""

import unicodedata
from collections.abc import Iterable
from functools import cache


@cache
def is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in ("W", "F")


def is_ideograph(character: str) -> bool:
    """A letter that fills a square, and that is a word of the layout graph by itself."""
    return character.isalpha() and is_wide(character)


def unspaced(before: str, after: str) -> bool:
    return is_wide(before[-1]) or is_wide(after[0])


def join_words(words: Iterable[str]) -> str:
    parts: list[str] = []
    for word in filter(None, words):
        parts += [" ", word] if parts and not unspaced(parts[-1], word) else [word]
    return "".join(parts)
