"""Where spaces stand between words. Chinese and Japanese have none."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

#: For a regular expression's class: kana, and the Han characters in use.
IDEOGRAPHS = "\u3041-\u3096\u30a1-\u30fa\u3400-\u4dbf\u4e00-\u9fff"
WORD = rf"[{IDEOGRAPHS}]|[^\s{IDEOGRAPHS}]+"
_IDEOGRAPH = re.compile(f"[{IDEOGRAPHS}]")


@cache
def is_wide(character: str) -> bool:
    return unicodedata.east_asian_width(character) in ("W", "F")


def is_ideograph(character: str) -> bool:
    """A letter that fills a square, and that is a word of the layout graph by itself."""
    return bool(_IDEOGRAPH.match(character))


def unspaced(before: str, after: str) -> bool:
    return is_wide(before[-1]) or is_wide(after[0])


def words_of(text: str) -> list[str]:
    return re.findall(WORD, text)


def join_words(words: Iterable[str]) -> str:
    parts: list[str] = []
    for word in filter(None, words):
        parts += [" ", word] if parts and not unspaced(parts[-1], word) else [word]
    return "".join(parts)
