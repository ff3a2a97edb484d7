"""For formats that know only blocks of lines of words."""

from docanalysis.graph import Cell, InlineFormula, Line, Node, Page, Region, Symbol, Word


def paragraphs(page: Page, region: Region) -> list[tuple[Node, list[Line]]]:
    """The region's cells and symbols, and then itself, wherever they hold lines."""
    holders = [node for node in page.children(region) if isinstance(node, Cell | Symbol)]
    found = (
        (own, [n for n in page.children(own) if isinstance(n, Line)]) for own in [*holders, region]
    )
    return [(holder, lines) for holder, lines in found if lines]


def words(page: Page, line: Line) -> list[Word | InlineFormula]:
    return [node for node in page.children(line) if isinstance(node, Word | InlineFormula)]


def displayed(region: Region) -> tuple[Line, list[Word | InlineFormula]]:
    """A displayed formula as a line of one word."""
    x0, _, x1, y1 = region.box
    common = {
        "box": region.box,
        "text": f"$${region.latex}$$",
        "confidence": region.confidence or 0,
    }
    line = Line(id=f"{region.id}-line", baseline=[(x0, y1), (x1, y1)], **common)  # type: ignore[arg-type]
    return line, [Word(id=f"{region.id}-word", **common)]  # type: ignore[arg-type]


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
