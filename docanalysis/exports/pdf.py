"""A searchable PDF/A-2b: the input's own pages or images, with invisible text on the words."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import BinaryIO

import pikepdf
from pikepdf import pdfa

from docanalysis.errors import InputError
from docanalysis.exports.pdf_images import add_scan
from docanalysis.exports.pdf_text import TextLayer, strip_invisible_text
from docanalysis.exports.result import File, Result, software_version
from docanalysis.pages.sources import Source


def write(result: Result) -> Iterator[File]:
    yield File("pdf", _saved(result))


def _saved(result: Result) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as file, ExitStack() as stack:
        source = stack.enter_context(result.open_scan())
        try:
            pdf = _searchable(result, source, stack)
            if not source.visible_text:  # All of it is ours, and need not be checked.
                pdfa.prepare(pdf, "2b")
                pdf.save(file, **pdfa.resolve_save_kwargs("2b", deterministic_id=True))
            elif refusal := _save_conforming(pdf, file):
                result.warn(f"the PDF is not PDF/A: {refusal}")
                pdf = _searchable(result, source, stack)  # The attempt has changed it.
                pdf.save(file, encryption=pdf.is_encrypted, deterministic_id=not pdf.is_encrypted)
        except (pikepdf.PdfError, pikepdf.PasswordError) as error:
            raise InputError(f"is too damaged to be made searchable: {error}") from error
        file.seek(0)
        yield from iter(partial(file.read, 128 * io.DEFAULT_BUFFER_SIZE), b"")


def _save_conforming(pdf: pikepdf.Pdf, file: BinaryIO) -> str | None:
    """Or else says why it cannot."""
    if pdf.is_encrypted:
        return "it is encrypted, as its input is"
    try:
        pdfa.save(pdf, file, "2b", deterministic_id=True)
    except pdfa.PdfaError as error:
        return f"its input cannot be shown to conform ({str(error).splitlines()[-1].strip()})"
    return None


def _searchable(result: Result, source: Source, stack: ExitStack) -> pikepdf.Pdf:
    if source.visible_text and result.scan:
        pdf = stack.enter_context(pikepdf.open(result.scan, password=result.password or ""))
        if len(pdf.pages) != len(result.pages):
            raise InputError("is too damaged to be made searchable: its pages cannot be counted")
    else:
        pdf = stack.enter_context(pikepdf.new())
    layer = TextLayer(pdf)
    for index, page in enumerate(result.pages):
        if not source.visible_text:
            add_scan(pdf, result.scan, source, page)
        if page.error:
            continue
        if source.visible_text:
            strip_invisible_text(pdf, pdf.pages[index])
        layer.add(
            pdf.pages[index], page, source.visible_text(index) if source.visible_text else None
        )
    layer.font.finish()
    with pdf.open_metadata(set_pikepdf_as_editor=False) as metadata:
        metadata.load_from_docinfo(pdf.docinfo)
        metadata["pdf:Producer"] = f"docanalysis {software_version()}"
        # What the input claimed to conform to is checked afresh.
        for claim in ("pdfaid:part", "pdfaid:conformance"):
            metadata.pop(claim, None)
    return pdf
