"""A PDF's invisible text: taking an old layer out, and laying a new one on the words."""

import zlib
from collections.abc import Iterator
from itertools import count

import numpy as np
import pikepdf
from pikepdf import Dictionary, Name

from docanalysis.arrays import Array
from docanalysis.exports.paragraphs import baseline, blocks, spaced
from docanalysis.exports.pdf_font import DESCENT, WIDTH, BlankFont
from docanalysis.graph import InlineFormula, Line, Page, Word
from docanalysis.graph.geometry import within

_INVISIBLE = 3
#: Ems.
_LEAST_SPACE = 0.2
_SHOWING = {"Tj", "TJ", "'", '"'}


class TextLayer:
    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf, self.font = pdf, BlankFont(pdf)

    def add(self, sheet: pikepdf.Page, page: Page, visible: Array | None) -> None:
        """`visible` is (characters, 2): where the page has real text already, as shares of it."""
        size, content = np.array([page.width, page.height]), list[str]()
        to_sheet = _placing(sheet) / [*size, 1]
        taken = None if visible is None or not visible.size else visible * size
        for region in page.regions:
            for line, words in (pair for _, lines in blocks(page, region) for pair in lines):
                new = [
                    (word, space or word is words[-1])
                    for word, space in zip(words, spaced(line, words), strict=True)
                    if taken is None or not within(taken, np.array(word.box)).any()
                ]
                content += self._line(line, new, to_sheet) if new else []
        if not content:
            return
        form = self._pdf.make_stream(
            zlib.compress("\n".join([f"BT {_INVISIBLE} Tr", *content, "ET"]).encode()),
            Filter=Name.FlateDecode,
            Type=Name.XObject,
            Subtype=Name.Form,
            BBox=sheet.mediabox,
            Resources=Dictionary(Font=Dictionary(Blank=self.font.dictionary)),
        )
        # Pages may share their resources, and may have been made searchable before.
        used = sheet.resources.get("/XObject", Dictionary())
        free = next(name for n in count(page.number) if (name := Name(f"/Words{n}")) not in used)
        name = sheet.add_resource(form, Name.XObject, free)
        sheet.contents_add(b"q\n", prepend=True)
        sheet.contents_add(b"\nQ %b Do\n" % name.unparse())

    def _line(
        self, line: Line, words: list[tuple[Word | InlineFormula, bool]], to_sheet: Array
    ) -> Iterator[str]:
        """One baseline, with each word and each space stretched to its own width."""
        across, down, origin = (complex(*column) for column in to_sheet.T)
        course = [origin + x * across + y * down for x, y in baseline(line)]
        start, end = course[0], course[-1]
        along = (end - start) / abs(end - start) if end != start else 1 + 0j
        corners = np.array([word.outline()[:4] for word, _ in words]) @ (across, down)
        frames = (corners + origin - start) / along
        em = max(float(np.ptp(frames.imag, axis=1).mean()), 0.1)
        start += 1j * along * (frames.imag.min(1).mean() + DESCENT / 1000 * em)
        lefts, rights = frames.real.min(1).tolist(), frames.real.max(1).tolist()
        matrix = along.real, along.imag, -along.imag, along.real, start.real, start.imag
        yield f"/Blank {em:.2f} Tf {' '.join(f'{value:.4f}' for value in matrix)} Tm"
        pen, nexts = 0.0, [*lefts[1:], rights[-1] + 0.3 * em]
        for (word, space), left, right, after in zip(words, lefts, rights, nexts, strict=True):
            # Viewers go by the gaps: they see a space in any wide one, and none in a narrow one.
            right = (
                min(right, max(after - _LEAST_SPACE * em, (left + right) / 2)) if space else after
            )
            yield f"{left - pen:.2f} 0 Td"
            pen += round(left - pen, 2)
            for text, length in [(word.text, right - left), *[(" ", after - right)] * space]:
                stretch = 100 * max(length, 0.05 * em) / (WIDTH / 1000 * em * max(len(text), 1))
                yield f"{stretch:.1f} Tz {self.font.encode(text)} Tj"


def _placing(sheet: pikepdf.Page) -> Array:
    """(2, 3): from shares of the page as it is shown, from its top left, to its own coordinates."""
    media, crop = (
        np.sort(np.array(box.as_list(), float).reshape(2, 2), 0)
        for box in (sheet.mediabox, sheet.cropbox)
    )
    (x0, y0), (x1, y1) = np.maximum(media[0], crop[0]), np.minimum(media[1], crop[1])
    corners = np.roll([(x0, y1), (x1, y1), (x1, y0), (x0, y0)], sheet.rotation // 90, 0)
    return np.column_stack([corners[1] - corners[0], corners[3] - corners[0], corners[0]])


def strip_invisible_text(pdf: pikepdf.Pdf, sheet: pikepdf.Page) -> None:
    pending: list[pikepdf.Object] = [sheet.obj]
    seen = set()
    while pending:
        holder = pending.pop()
        if holder.objgen in seen:
            continue
        seen.add(holder.objgen)
        resources = holder.get("/Resources", Dictionary())
        forms = resources.get("/XObject", Dictionary()).values()
        pending += [form for form in forms if form.get("/Subtype") == Name.Form]
        if "/Font" not in resources:
            continue
        instructions = pikepdf.parse_content_stream(holder)
        modes: list[object] = [0]
        kept = []
        for instruction in instructions:
            operator = str(instruction.operator)
            if operator == "Tr" and instruction.operands:
                modes[-1] = instruction.operands[0]
            elif operator in ("q", "Q"):
                modes = [*modes, modes[-1]] if operator == "q" else modes[:-1] or [0]
            if operator not in _SHOWING or modes[-1] != _INVISIBLE:
                kept.append(instruction)
        if len(kept) < len(instructions):
            content = pikepdf.unparse_content_stream(kept)
            if holder.objgen == sheet.obj.objgen:
                holder.Contents = pdf.make_stream(content)
            else:
                holder.write(content)
