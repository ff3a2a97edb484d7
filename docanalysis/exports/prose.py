"""A region's lines run together, for formats that flow text again."""

from collections.abc import Iterator

from docanalysis.detection.wording import LIST_MARK
from docanalysis.exports.paragraphs import spaced, words
from docanalysis.graph import InlineFormula, Line, Node, Page, Word
from docanalysis.graph.spacing import is_wide

#: A word or a formula, its text, and whether a space follows.
Piece = tuple[Word | InlineFormula, str, bool]


def pieces(page: Page, lines: list[Line]) -> Iterator[Piece]:
    """A broken word stands whole where its first half was."""
    for line in lines:
        own = words(page, line)
        for word, space in zip(own, spaced(line, own), strict=True):
            joined = word.joined if isinstance(word, Word) else None
            last = word is own[-1]
            if word.text and (not joined or (last and word.text.endswith("-"))):
                yield word, joined or word.text, space or (last and not is_wide(word.text[-1]))


def items(page: Page, region: Node) -> list[list[Line]]:
    """A list's lines, parted before each that starts with a mark."""
    found: list[list[Line]] = []
    for line in page.inside(region, Line):
        if not found or LIST_MARK.match(line.text):
            found.append([])
        found[-1].append(line)
    return found
