"""Words as the index holds them. They are folded here, so that both databases find the same."""

import re
import unicodedata
from collections.abc import Iterator

from docanalysis.graph import InlineFormula, Node, Page, Word
from docanalysis.graph.spacing import IDEOGRAPHS

#: An ideograph is a term by itself, so that a word of several is found as a phrase.
_TERM = re.compile(rf"[{IDEOGRAPHS}]|[^\W_{IDEOGRAPHS}]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o"})
#: Characters. PostgreSQL refuses a term of about two thousand bytes.
_LONGEST = 100


def terms(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold().translate(_LETTERS)
    return [term[:_LONGEST] for term in _TERM.findall(plain)]


def searchable(page: Page) -> Iterator[tuple[Node, str]]:
    """Each word or formula with its text. A broken word is whole at its first half."""
    for node in page.nodes:
        if isinstance(node, Word) and node.joined:
            if node.text.endswith("-"):
                yield node, node.joined
        elif isinstance(node, Word | InlineFormula):
            yield node, node.text
        elif latex := getattr(node, "latex", None):
            yield node, f"$${latex}$$"


def halves(page: Page) -> Iterator[tuple[Node, str]]:
    """The printed halves of broken words, since a hyphen may have been the word's own."""
    return ((word, word.text) for word in page.words if word.joined)


def page_terms(page: Page) -> str:
    return " ".join(terms(" ".join(text for _, text in [*searchable(page), *halves(page)])))
