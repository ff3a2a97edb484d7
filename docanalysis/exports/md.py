"""Markdown, as GitHub reads it. Figures are cut from the scan, if that is at hand."""

import io
import re
from collections.abc import Iterator
from contextlib import ExitStack
from urllib.parse import quote

from docanalysis.exports.flows import flowchart
from docanalysis.exports.mermaid import mermaid
from docanalysis.exports.paragraphs import own_lines
from docanalysis.exports.prose import items, pieces
from docanalysis.exports.result import File, Result
from docanalysis.graph import Cell, InlineFormula, Line, Page, Region
from docanalysis.pages.crops import cut_out

_SIGNS = re.compile(r"[\\`*_\[\]<>|$~&#]")
#: What would start a list, a rule or a heading's underline.
_OPENING = re.compile(r"^(\d*)([.)](?<=\d.)|^[-+=])")
_MARK = re.compile(r"(?:\\\*|\\-|[•–—]|(\d+)\\([.)])) ")


def write(result: Result) -> Iterator[File]:
    pictured = bool(result.name and result.scan)
    yield File("md", _blocks(result, result.name if pictured else None))
    with ExitStack() as stack:
        source = None
        for page in result.pages if pictured else ():
            if figures := page.select("figure"):
                source = source or stack.enter_context(result.open_scan())
                image = source.picture(page.number - 1)
            for figure in figures:
                cut_out(image, page, figure).save(data := io.BytesIO(), "JPEG", quality=88)
                yield File(_figure_suffix(figure.id), [data.getvalue()], page.number)


def _figure_suffix(id: str) -> str:
    return re.sub(r"[^\w-]", "_", id) + ".jpg"


def _blocks(result: Result, name: str | None) -> Iterator[str]:
    separator, continued = "", None
    for page in result.pages:
        onward = {edge.source: edge.target for edge in page.edges if edge.kind == "continues"}
        for region in page.regions:
            if block := _block(page, region, name):
                goes_on = region.id == continued and region.kind == "text"
                yield (" " if goes_on else separator) + block
                separator, continued = "\n\n", onward.get(region.id)
    yield separator[:1]


def _block(page: Page, region: Region, name: str | None) -> str:
    text = _prose(page, page.inside(region, Line))
    if region.latex is not None:
        return f"$$\n{_latex(region.latex)}\n$$" + f"\n\n{text}" * bool(text)
    if region.kind == "table" and page.inside(region, Cell):
        return _table(page, region)
    if region.kind == "diagram":
        loose, chart = _prose(page, own_lines(page, region)), mermaid([flowchart(page, region)])
        return f"```mermaid\n{chart}```" + f"\n\n> {loose}" * bool(loose)
    if region.kind == "figure":
        file = quote(f"{name}.{_figure_suffix(region.id)}", errors="surrogateescape")
        return "\n\n".join([f"![Figure]({file})"] * bool(name) + [f"> {text}"] * bool(text))
    if region.kind == "list":
        return "\n".join(_item(_prose(page, lines)) for lines in items(page, region))
    form = "<!-- {} -->" if region.outside_flow else {"title": "## {}"}.get(region.kind, "{}")
    return form.format(text) if text else ""


def _prose(page: Page, lines: list[Line]) -> str:
    text = "".join(
        (
            f"${_latex(word.latex)}$"
            if isinstance(word, InlineFormula)
            else _SIGNS.sub(r"\\\g<0>", text)
        )
        + " " * space
        for word, text, space in pieces(page, lines)
    )
    return _OPENING.sub(r"\1\\\2", " ".join(text.split()))


def _latex(latex: str) -> str:
    """The same formula, without the signs that Markdown would act on before it saw the maths."""
    for sign, command in ((r"\|", r"\Vert "), ("|", r"\vert "), ("<", r"\lt "), (">", r"\gt ")):
        latex = latex.replace(sign, command)
    return " ".join(latex.replace("](", "] (").split())


def _item(text: str) -> str:
    mark = _MARK.match(text)
    rest = _OPENING.sub(r"\1\\\2", text[mark.end() :]) if mark else text
    return (f"{mark[1]}{mark[2]} " if mark and mark[1] else "- ") + rest


def _table(page: Page, table: Region) -> str:
    rows = [["" for _ in row] for row in page.rows(table)]
    cells = page.inside(table, Cell)
    numbers = {row: number for number, row in enumerate(sorted({cell.row for cell in cells}))}
    for cell in cells:
        rows[numbers[cell.row]][cell.column] = _prose(page, page.inside(cell, Line))
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
