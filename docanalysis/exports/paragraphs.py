"""For formats that know only blocks of lines of words."""

from typing import Any

from docanalysis.graph import Cell, InlineFormula, Line, Node, Page, Point, Region, Symbol, Word


def paragraphs(page: Page, region: Region) -> list[tuple[Node, list[Line]]]:
    """The region's cells and symbols, and then itself, wherever they hold lines."""
    holders = [node for node in page.children(region) if isinstance(node, Cell | Symbol)]
    return [(own, lines) for own in [*holders, region] if (lines := own_lines(page, own))]


def own_lines(page: Page, node: Node) -> list[Line]:
    """Without those of its cells and symbols."""
    return [child for child in page.children(node) if isinstance(child, Line)]


def baseline(line: Line) -> list[Point]:
    """Its own, or else its box's lower edge."""
    x0, _, x1, y1 = line.box
    return line.baseline or [(x0, y1), (x1, y1)]


def words(page: Page, line: Line) -> list[Word | InlineFormula]:
    return [node for node in page.children(line) if isinstance(node, Word | InlineFormula)]


def displayed(region: Region) -> tuple[Line, list[Word | InlineFormula]]:
    """A displayed formula as a line of one word."""
    text, confidence = f"$${region.latex}$$", region.confidence or 0
    common: dict[str, Any] = {"box": region.box, "text": text, "confidence": confidence}
    line = Line(id=f"{region.id}-line", baseline=[], **common)
    return line, [Word(id=f"{region.id}-word", **common)]


def blocks(
    page: Page, region: Region
) -> list[tuple[Node, list[tuple[Line, list[Word | InlineFormula]]]]]:
    """Each holder of lines, with each line's words. A formula's LaTeX comes before its number."""
    found = [
        (holder, [(line, words(page, line)) for line in lines])
        for holder, lines in paragraphs(page, region)
    ]
    if region.latex is not None:
        return [(region, [displayed(region), *(line for _, lines in found for line in lines)])]
    return found


def spaced(line: Line, own: list[Word | InlineFormula]) -> list[bool]:
    """For each word, whether a space follows it. None does between a formula and its comma."""
    found, place = [], 0
    for word in own:
        place = line.text.find(word.text, place) + len(word.text)
        found.append(line.text[place : place + 1] == " ")
    return found
