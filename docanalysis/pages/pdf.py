"""PDF pages, rendered. PDFium is not thread-safe, so it is only called here, under a lock."""

import ctypes
import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

import numpy as np
import pypdfium2 as pdfium
from PIL import Image
from pypdfium2 import raw

from docanalysis.arrays import Array
from docanalysis.errors import InputError
from docanalysis.pages.images import MOST_PIXELS, Raster

_LOCK = threading.RLock()
_POINTS_PER_INCH = 72
_VECTOR_DPI = 300
#: Steps across a page, for PDFium's whole device coordinates.
_FINE = 100_000
#: An outsize page with no scan on it is rendered more coarsely, down to this many pixels.
_MOST_VECTOR_PIXELS = 60_000_000


class PdfPages:
    def __init__(self, file: BinaryIO, password: str | None) -> None:
        with _pdfium():
            self._document = pdfium.PdfDocument(file, password)
            self._document.init_forms()  # Or filled-in fields are not drawn.
            self._count = len(self._document)

    def __len__(self) -> int:
        return self._count

    def raster(self, index: int) -> Raster:
        with _pdfium(), closing(self._document[index]) as page:
            dpi = _resolution(page)
            with closing(page.render(_scale(dpi), grayscale=True)) as bitmap:
                pixels = bitmap.to_numpy().reshape(bitmap.height, bitmap.width).copy()
        return Raster(pixels, (round(dpi, 1),) * 2)

    def picture(self, index: int, size: int | None = None) -> Image.Image:
        with _pdfium(), closing(self._document[index]) as page:
            scale = min(_scale(_resolution(page)), 1.4 * (size or math.inf) / max(page.get_size()))
            with closing(page.render(scale)) as bitmap:
                return bitmap.to_pil().convert("RGB")

    def visible_text(self, index: int) -> Array:
        with (
            _pdfium(),
            closing(self._document[index]) as page,
            closing(page.get_textpage()) as text,
        ):
            places, (x, y) = [], (ctypes.c_int(), ctypes.c_int())
            for number in range(text.count_chars()):
                item = raw.FPDFText_GetTextObject(text, number)
                # Type whose font does not say what its letters are cannot be searched.
                garbled = raw.FPDFText_HasUnicodeMapError(text, number)
                if item and not (garbled or _is_invisible(item)):
                    left, bottom, right, top = text.get_charbox(number)
                    middle = (left + right) / 2, (bottom + top) / 2
                    raw.FPDF_PageToDevice(page, 0, 0, _FINE, _FINE, 0, *middle, x, y)
                    places.append((x.value, y.value))
        return np.reshape(places, (-1, 2)) / _FINE

    def close(self) -> None:
        with _pdfium():
            self._document.close()


@contextmanager
def _pdfium() -> Iterator[None]:
    with _LOCK:
        try:
            yield
        except pdfium.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                raise InputError("is encrypted, and the password is missing or wrong") from error
            raise InputError("is a PDF that is damaged or cut short") from error


def _is_invisible(item: object) -> bool:
    return bool(raw.FPDFTextObj_GetTextRenderMode(item) == raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def _scale(dpi: float) -> float:
    """Rendering rounds the size up, which would resample a scan by one pixel."""
    return dpi / _POINTS_PER_INCH * (1 - 1e-6)


def _resolution(page: pdfium.PdfPage) -> float:
    """A scan's own resolution: that of the finest image that covers much of the page."""
    square_inches = max(math.prod(page.get_size()), 1) / _POINTS_PER_INCH**2
    scans, shown = [], 0
    for item in page.get_objects():
        shown += item.type != raw.FPDF_PAGEOBJ_FORM and not _is_invisible(item)
        if item.type == raw.FPDF_PAGEOBJ_IMAGE:
            # From areas, which hold however the image is turned or nested.
            covered, holder = 1 / _POINTS_PER_INCH**2, item
            while holder is not None:
                a, b, c, d, _, _ = holder.get_matrix().get()
                covered, holder = covered * abs(a * d - b * c), holder.container
            if covered > 0.5 * square_inches:
                scans.append(math.sqrt(math.prod(item.get_px_size()) / covered))
    vector = min(_VECTOR_DPI, math.sqrt(_MOST_VECTOR_PIXELS / square_inches))
    # A coarse picture may be only the ground behind real type, or behind a finer layer of a scan.
    if not scans or (max(scans) < vector / 2 and shown > 1):
        return vector
    return min(max(scans), math.sqrt(MOST_PIXELS / square_inches))
