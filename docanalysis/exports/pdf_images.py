"""An image file's page in a PDF. JPEG, JPEG 2000 and PNG go in as they are, the rest losslessly."""

import io
import struct
from pathlib import Path

import pikepdf
from pikepdf import Dictionary, Name
from PIL import ExifTags, Image

from docanalysis.graph import Page
from docanalysis.pages.sources import Source

_POINTS_PER_INCH = 72
#: Assumed where a file gives none, or one that would make a page beyond PDF's sides, in points.
_USUAL_DPI, _SHORTEST, _LONGEST = 300, 3, 14_400
_SPACES = {"1": Name.DeviceGray, "L": Name.DeviceGray, "RGB": Name.DeviceRGB}
#: For each EXIF orientation, where an image's unit square goes in the page's.
_PLACINGS = {
    2: (-1, 0, 0, 1, 1, 0),
    3: (-1, 0, 0, -1, 1, 1),
    4: (1, 0, 0, -1, 0, 1),
    5: (0, -1, -1, 0, 1, 1),
    6: (0, -1, 1, 0, 0, 1),
    7: (0, 1, 1, 0, 0, 0),
    8: (0, 1, -1, 0, 1, 0),
}


def add_scan(pdf: pikepdf.Pdf, path: Path | None, source: Source, page: Page) -> None:
    """A page that could not be read stays blank, so that the others keep their numbers."""
    if page.error or path is None:
        pdf.add_blank_page()
        return
    across, down = page.dpi or (_USUAL_DPI, _USUAL_DPI)
    sides = page.width * _POINTS_PER_INCH / across, page.height * _POINTS_PER_INCH / down
    width, height = (max(side * min(1, _LONGEST / max(sides)), _SHORTEST) for side in sides)
    with Image.open(path) as file:
        orientation = (
            file.getexif().get(ExifTags.Base.Orientation, 1) if file.format != "PNG" else 1
        )
        image = _as_stored(pdf, file, path)
    placing = _PLACINGS.get(orientation) if image is not None else None
    image = _encoded(pdf, source.picture(page.number - 1)) if image is None else image
    sheet = pdf.add_blank_page(page_size=(width, height))
    sheet.Resources = Dictionary(XObject=Dictionary(Scan=image))
    matrix = pikepdf.Matrix(placing or pikepdf.Matrix()) @ pikepdf.Matrix().scaled(width, height)
    sheet.Contents = pdf.make_stream(b"q %b cm /Scan Do Q" % matrix.encode())


def _as_stored(pdf: pikepdf.Pdf, file: Image.Image, path: Path) -> pikepdf.Stream | None:
    # PDF/A takes JPEG 2000 only in its JP2 wrapping.
    wrapped = getattr(file, "codec", None) == "jp2"
    if (wrapped or file.format in ("JPEG", "MPO")) and file.mode in ("L", "RGB"):
        coding = Name.JPXDecode if wrapped else Name.DCTDecode
        return _image(pdf, file, path.read_bytes(), coding)
    if (
        file.format == "PNG"
        and file.mode in _SPACES
        and not {"transparency", "interlace"} & {*file.info}
    ):
        return _from_png(pdf, file, path.read_bytes())
    return None


def _encoded(pdf: pikepdf.Pdf, image: Image.Image) -> pikepdf.Stream:
    data = io.BytesIO()
    if image.mode == "L" and not any(image.histogram()[1:-1]):
        # Group 4 is made for black on white, and Pillow codes the bits of white as its black.
        bits = image.point(lambda grey: 255 - grey, "1")
        bits.save(data, "TIFF", compression="group4", strip_size=2**31 - 1)
        tags = Image.open(data).tag_v2  # type: ignore[attr-defined]
        [start], [length] = tags[ExifTags.Base.StripOffsets], tags[ExifTags.Base.StripByteCounts]
        stream = _image(pdf, bits, data.getvalue()[start : start + length], Name.CCITTFaxDecode)
        stream.DecodeParms = Dictionary(K=-1, Columns=image.width, Rows=image.height)
        return stream
    image.save(data, "PNG", compress_level=1, exif=b"")
    flate = _from_png(pdf, image, data.getvalue())
    assert flate is not None
    return flate


def _from_png(pdf: pikepdf.Pdf, image: Image.Image, data: bytes) -> pikepdf.Stream | None:
    """PDF's Flate filter reads a PNG's pixel data as it stands. None if the file has a turn tag."""
    depth, place, chunks = data[24], 8, []
    while place + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, place)
        chunks.append((kind, data[place + 8 : place + 8 + length]))
        place += length + 12
    if any(kind == b"eXIf" for kind, _ in chunks):
        return None
    stream = _image(
        pdf, image, b"".join(body for kind, body in chunks if kind == b"IDAT"), Name.FlateDecode
    )
    stream.BitsPerComponent = depth
    stream.DecodeParms = Dictionary(
        Predictor=15, Colors=len(image.getbands()), Columns=image.width, BitsPerComponent=depth
    )
    return stream


def _image(pdf: pikepdf.Pdf, image: Image.Image, data: bytes, coding: Name) -> pikepdf.Stream:
    return pdf.make_stream(
        data,
        Type=Name.XObject,
        Subtype=Name.Image,
        Width=image.width,
        Height=image.height,
        ColorSpace=_SPACES[image.mode],
        BitsPerComponent=1 if image.mode == "1" else 8,
        Filter=coding,
    )
