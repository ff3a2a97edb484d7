"""Whatever a caller may hand over, as a numbered run of rasters."""

import hashlib
import io
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image

from docanalysis.arrays import Array
from docanalysis.errors import InputError
from docanalysis.pages.images import ImagePages, Raster, array_image, image_raster, shown

Input: TypeAlias = str | os.PathLike[str] | bytes | Image.Image | Array


@dataclass(frozen=True)
class Source:
    #: The file's name, without its folder.
    name: str | None
    page_count: int
    raster: Callable[[int], Raster]
    #: Of the file's bytes, or of the grey pixels where there is no file.
    sha256: Callable[[], str]
    #: A page as grey or RGB, to be shown. Given a size, it may be shrunk to no less than that.
    picture: Callable[..., Image.Image]
    #: A PDF's: (characters, 2), where a page shows real text, as shares of its width and height.
    visible_text: Callable[[int], Array] | None = None


def file_name(given: Input) -> str | None:
    is_path = isinstance(given, str | os.PathLike)
    return os.fsencode(Path(given).name).decode(errors="replace") if is_path else None  # type: ignore[arg-type]


@contextmanager
def open_source(given: Input, password: str | None = None) -> Iterator[Source]:
    if isinstance(given, Image.Image | np.ndarray):
        only = image_raster(
            image := given if isinstance(given, Image.Image) else array_image(given)
        )
        yield Source(
            None,
            1,
            lambda _: only,
            lambda: hashlib.sha256(only.pixels.tobytes()).hexdigest(),
            lambda *_: shown(image),
        )
        return
    with ExitStack() as stack:
        name = file_name(given)
        if isinstance(given, bytes):
            file: io.BytesIO | io.BufferedReader = io.BytesIO(given)
        else:
            try:
                file = stack.enter_context(Path(given).open("rb"))
            except OSError as error:
                raise InputError(f"cannot be opened: {error.strerror}") from error
            if not file.seekable():
                raise InputError("is a pipe or a device, not a file")
        if not (head := file.read(1024)):
            raise InputError("is empty")

        def sha256() -> str:
            file.seek(0)
            return hashlib.file_digest(file, "sha256").hexdigest()

        file.seek(0)
        if b"%PDF-" in head:
            from docanalysis.pages.pdf import PdfPages  # Images need not wait for PDFium to load.

            pdf = PdfPages(file, password)
            stack.callback(pdf.close)
            yield Source(name, len(pdf), pdf.raster, sha256, pdf.picture, pdf.visible_text)
        else:
            images = ImagePages(file)
            yield Source(name, len(images), images.raster, sha256, images.picture)
