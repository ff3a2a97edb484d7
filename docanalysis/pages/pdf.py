"""PDF pages, rendered. PDFium is not thread-safe, so it is only called here, under a lock."""

import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

import pypdfium2 as pdfium
from pypdfium2 import raw

from docanalysis.errors import InputError
from docanalysis.pages.images import MOST_PIXELS, Raster

_LOCK = threading.RLock()
_POINTS_PER_INCH = 72
_VECTOR_DPI = 300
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
            # Rendering rounds the size up, which would resample a scan by one pixel.
            scale = dpi / _POINTS_PER_INCH * (1 - 1e-6)
            with closing(page.render(scale, grayscale=True)) as bitmap:
                pixels = bitmap.to_numpy().reshape(bitmap.height, bitmap.width).copy()
        return Raster(pixels, (round(dpi, 1),) * 2)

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


def _resolution(page: pdfium.PdfPage) -> float:
    """A scan's own resolution: that of the finest image that covers much of the page."""
    square_inches = max(math.prod(page.get_size()), 1) / _POINTS_PER_INCH**2
    scans, has_text = [], False
    for item in page.get_objects():
        has_text |= item.type == raw.FPDF_PAGEOBJ_TEXT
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
    if not scans or (max(scans) < vector / 2 and (has_text or len(list(page.get_objects())) > 1)):
        return vector
    return min(max(scans), math.sqrt(MOST_PIXELS / square_inches))
