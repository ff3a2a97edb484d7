"""Paragraphs that go on in the next column or page, and words that go on in the next line."""

import re
from collections.abc import Container, Iterable, Iterator
from itertools import pairwise

from docanalysis.graph import Cell, Edge, Line, Node, Page, Region, Word

_ENDS_SENTENCE = re.compile(r"""[.!?:。！？：][)\]"'’”»）》\d*†]*$""")
_BROKEN = re.compile(r"(.*[^\W\d_])-")
#: What a paragraph may flow round.
_ASIDES = "table", "figure", "diagram", "caption", "note"


def link_within(page: Page, known: Container[str]) -> Page:
    for owner in page.nodes:
        if isinstance(owner, Region | Cell) and owner.kind not in ("figure", "diagram"):
            lines = [child for child in page.children(owner) if isinstance(child, Line)]
            for above, below in pairwise(lines):
                _join_word(page.children(above), page.children(below), known)
    edges = [
        edge for pair in pairwise(_flow(page)) for edge in _continuation(page, page, *pair, known)
    ]
    return page.with_edges(edges)


def link_across(pages: Iterable[Page]) -> Iterator[Page]:
    """The pages of one document, in order. Each is held back until the next has come."""
    held = None
    for page in pages:
        if held is not None:
            ends = zip(_flow(held)[-1:], _flow(page)[:1], strict=False)
            yield held.with_edges(
                [edge for a, b in ends for edge in _continuation(held, page, a, b)]
            )
        held = page
    if held is not None:
        yield held


def _flow(page: Page) -> list[Region]:
    return [r for r in page.regions if not r.outside_flow and r.kind not in _ASIDES]


def _continuation(
    page: Page, next_page: Page, first: Region, second: Region, known: Container[str] = ()
) -> list[Edge]:
    if not {first.kind, second.kind} <= {"text", "list"}:
        return []
    before, after = page.children(first), next_page.children(second)
    if not (before and after):
        return []
    last, opening = page.text_of(before[-1]), next_page.text_of(after[0])
    full = len(before) > 1 and len(last) > 0.8 * max(len(page.text_of(line)) for line in before)
    if not full or (_ENDS_SENTENCE.search(last) and not opening[:1].islower()):
        return []
    # Within a column, only a word's second half or a small letter shows that it goes on.
    moves_up = page is not next_page or page.upright(second.box)[1] < page.upright(first.box)[1]
    if not (opening[:1].islower() or moves_up):
        return []
    _join_word(page.children(before[-1]), next_page.children(after[0]), known)
    return [Edge(source=first.id, target=second.id, kind="continues")]


def _join_word(above: list[Node], below: list[Node], known: Container[str]) -> None:
    if not (above and below and isinstance(first := above[-1], Word)):
        return
    broken = _BROKEN.fullmatch(first.text)
    if broken and isinstance(second := below[0], Word) and second.text[0].isalpha():
        head, tail = (re.sub(r"^\W+|\W+$", "", half) for half in (broken[1], second.text))
        compound = (
            head + tail not in known
            and min(len(head), len(tail)) > 2
            and head in known
            and tail in known
        )
        hyphen = compound or (tail[0].isupper() and not head.isupper())
        first.joined = second.joined = broken[1] + "-" * hyphen + second.text
