"""Tesseract's table of boxes: page, block, paragraph, line and word."""

from collections.abc import Iterator
from itertools import chain

from docanalysis.exports.paragraphs import blocks
from docanalysis.exports.result import File, Result
from docanalysis.graph import Box, Page

_COLUMNS = "level page_num block_num par_num line_num word_num left top width height conf text"


def write(result: Result) -> Iterator[File]:
    heading = "\t".join(_COLUMNS.split()) + "\n"
    yield File("tsv", chain([heading], ("".join(_rows(page)) for page in result.pages)))


def _rows(page: Page) -> Iterator[str]:
    yield _row([page.number], (0, 0, page.width, page.height))
    for block, region in enumerate(page.regions, 1):
        yield _row([page.number, block], region.box)
        for paragraph, (holder, lines) in enumerate(blocks(page, region), 1):
            yield _row(place := [page.number, block, paragraph], holder.box)
            for row, (line, words) in enumerate(lines, 1):
                yield _row([*place, row], line.box)
                for number, word in enumerate(words, 1):
                    yield _row([*place, row, number], word.box, 100 * word.confidence, word.text)


def _row(place: list[int], box: Box, confidence: float = -1, text: str = "") -> str:
    x0, y0, x1, y1 = box
    fields = len(place), *(*place, 0, 0, 0, 0)[:5], x0, y0, x1 - x0, y1 - y0, f"{confidence:g}"
    return "\t".join([*map(str, fields), " ".join(text.split())]) + "\n"
