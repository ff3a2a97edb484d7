"""Image files, as grey pixels the way a viewer shows them."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin, UnidentifiedImageError

from docanalysis.arrays import Array, Grey
from docanalysis.errors import InputError

#: An A0 sheet at 400 dpi has 248 million.
MOST_PIXELS = 300_000_000
#: Pillow loads all its plug-ins, which is slow, when it comes to one that it has not loaded yet.
_FORMATS = (
    "PNG",
    "JPEG",
    TiffImagePlugin.TiffImageFile.format,
    "BMP",
    "PPM",
    "GIF",
    "JPEG2000",
    "WEBP",
)
_REDUCED_RESOLUTION = 1

# Pillow's own limit, which is global, would refuse large sheets before ours is asked.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS)


@dataclass(frozen=True)
class Raster:
    pixels: Grey
    #: Across and down, if the file says.
    dpi: tuple[float, float] | None = None


class ImagePages:
    def __init__(self, file: BinaryIO) -> None:
        with _decoding():
            self._image = image = Image.open(file, formats=_FORMATS)
            self._frames = _page_frames(image)
            self._file_size = file.seek(0, os.SEEK_END)

    def __len__(self) -> int:
        return len(self._frames)

    def raster(self, index: int) -> Raster:
        with _decoding():
            self._seek(index).draft("L", None)  # A JPEG's colour need not be decoded.
            return image_raster(self._image)

    def picture(self, index: int, size: int | None = None) -> Image.Image:
        with _decoding():
            image = self._seek(index)
            if size and (factor := max(image.size) // size):
                image.draft(None, (image.width // factor or 1, image.height // factor or 1))
            image = shown(image)
            return image.reduce(max(image.size) // size or 1) if size else image

    def _seek(self, index: int) -> Image.Image:
        self._image.seek(self._frames[index])
        _check_size(self._image)
        _check_strips(self._image, self._file_size)
        return self._image


def read_grey(path: Path) -> Grey:
    """The first page of an image file."""
    try:
        with path.open("rb") as file:
            return ImagePages(file).raster(0).pixels
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def image_raster(image: Image.Image) -> Raster:
    with _decoding():
        _check_size(image)
        across, down = map(float, image.info.get("dpi", (0, 0)))
        if image.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8):
            across, down = down, across
        dpi = (round(across, 1), round(down, 1)) if min(across, down) > 1 else None
        return Raster(_grey(_upright(image)), dpi)


def shown(image: Image.Image) -> Image.Image:
    """As grey or RGB, with the pixels where its raster has them."""
    image = _upright(image)
    if image.mode not in ("RGB", "RGBA", "P", "PA", "CMYK", "YCbCr"):
        return Image.fromarray(_grey(image))
    if not image.has_transparency_data:
        return image.convert("RGB")
    colour = image.convert("RGBA")
    return Image.composite(
        colour.convert("RGB"), Image.fromarray(_grey(image)).convert("RGB"), colour.getchannel("A")
    )


def _upright(image: Image.Image) -> Image.Image:
    image.load()  # This turns a TIFF, and removes its tag.
    turned = image.getexif().get(ExifTags.Base.Orientation, 1) != 1
    return ImageOps.exif_transpose(image) if turned else image


def array_image(array: Array) -> Image.Image:
    """From (rows, columns), or (rows, columns, channels) in RGB or RGBA order."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))
    if not shaped or array.dtype.kind not in "buif" or not array.size:
        raise InputError(f"an array of {array.dtype} with shape {array.shape} is not an image")
    return Image.fromarray(array if array.dtype == np.uint8 else _eight_bits(array))


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UnidentifiedImageError as error:
        raise InputError("is not an image or a PDF, or is cut short") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"has more than {MOST_PIXELS:,} pixels") from error
    except InputError:
        raise
    except Exception as error:  # Pillow's decoders raise nearly every built-in kind.
        raise InputError(f"is damaged or cut short ({error})") from error


def _page_frames(image: Image.Image) -> list[int]:
    """Only a TIFF has pages. Other formats' further frames are previews or animation."""
    if image.format != "TIFF":
        return [0]
    frames = []
    with warnings.catch_warnings():
        # Of a directory that is cut short Pillow only warns, and then drops the pages left.
        warnings.filterwarnings("error", "Corrupt EXIF data|Truncated File Read")
        for frame in range(getattr(image, "n_frames", 1)):
            with suppress(Image.DecompressionBombError):  # That page alone is refused, later.
                image.seek(frame)
            if not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & _REDUCED_RESOLUTION:
                frames.append(frame)
    return frames or [0]


def _check_strips(image: Image.Image, file_size: int) -> None:
    """Where libtiff cannot find a page's pixels, Pillow keeps those of the page before."""
    if image.format == "TIFF" and image.info["compression"] != "raw":
        tags, base = image.tag_v2, ExifTags.Base  # type: ignore[attr-defined]
        starts = tags.get(base.StripOffsets) or tags.get(base.TileOffsets) or ()
        lengths = tags.get(base.StripByteCounts) or tags.get(base.TileByteCounts) or ()
        if not starts or max(map(sum, zip(starts, lengths, strict=False)), default=0) > file_size:
            raise InputError("is cut short")


def _check_size(image: Image.Image) -> None:
    if not 0 < image.width * image.height <= MOST_PIXELS:
        raise InputError(
            f"has more than {MOST_PIXELS:,} pixels, or none: {image.width} x {image.height}"
        )


def _grey(image: Image.Image) -> Grey:
    if image.mode.startswith(("I", "F")):
        return _eight_bits(np.asarray(image))
    if image.mode == "LAB":
        return np.asarray(image.getchannel("L"))
    if image.mode == "P" and not image.has_transparency_data:
        # Pillow would work out each pixel's grey anew, which takes longer than decoding it.
        colours = image.crop((0, 0, 256, 1))
        colours.frombytes(bytes(range(256)))
        return np.asarray(image.point(colours.convert("L").tobytes()))
    if not image.has_transparency_data:
        return np.asarray(image if image.mode == "L" else image.convert("L"))
    grey, alpha = image.convert("RGBA").convert("LA").split()
    # Light marks that cover little of a clear sheet need a dark ground to be seen.
    shown = np.array(grey.histogram(alpha))
    light = shown.sum() < image.width * image.height / 2 and shown[:160].sum() < 0.05 * shown.sum()
    return np.asarray(Image.composite(grey, Image.new("L", image.size, 0 if light else 255), alpha))


def _eight_bits(values: Array) -> Grey:
    """Scaled by the brightest value, since 12-bit scans and 0 to 1 floats use part of a range."""
    values = np.nan_to_num(values.astype(np.float32), copy=False).clip(0)
    return (values * (255 / max(float(values.max()), 1e-6))).round().astype(np.uint8)
