"""An image file's page in a PDF: as it is stored where PDF can hold that, and else without loss."""

import io
import struct
from pathlib import Path

import pikepdf
from pikepdf import Dictionary, Name
from PIL import Image
from PIL.ExifTags import Base as Tag

from docanalysis.graph import Page
from docanalysis.pages.sources import Source

_POINTS_PER_INCH = 72
#: Assumed where a file gives none.
_USUAL_DPI = 300
#: Points: the sides that a PDF's page may have.
_SHORTEST, _LONGEST = 3, 14_400
_SPACES = {"1": Name.DeviceGray, "L": Name.DeviceGray, "RGB": Name.DeviceRGB, "P": Name.DeviceRGB}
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
    stored = _as_stored(pdf, path.read_bytes()) if source.page_count == 1 else None
    stored = stored or _as_stored(pdf, _coded(source.picture(page.number - 1)))
    assert stored is not None
    sheet = pdf.add_blank_page(page_size=(width, height))
    sheet.Resources = Dictionary(XObject=Dictionary(Scan=stored[0]))
    matrix = pikepdf.Matrix(_PLACINGS.get(stored[1], pikepdf.Matrix()))
    matrix @= pikepdf.Matrix().scaled(width, height)
    sheet.Contents = pdf.make_stream(b"q %b cm /Scan Do Q" % matrix.encode())


def _coded(image: Image.Image) -> bytes:
    """A file that `_as_stored` takes."""
    data, plain = io.BytesIO(), Image.frombuffer(image.mode, image.size, image.tobytes())
    if image.mode == "L" and not any(image.histogram()[1:-1]):
        bits = plain.convert("1", dither=Image.Dither.NONE)
        bits.save(data, "TIFF", compression="group4", strip_size=2**31 - 1)
    else:
        plain.save(data, "PNG", compress_level=1)
    return data.getvalue()


def _as_stored(pdf: pikepdf.Pdf, data: bytes) -> tuple[pikepdf.Stream, int] | None:
    """The image, and its EXIF orientation."""
    with Image.open(io.BytesIO(data)) as file:
        # PDF/A takes JPEG 2000 only in its JP2 wrapping.
        wrapped = getattr(file, "codec", None) == "jp2"
        if (wrapped or file.format in ("JPEG", "MPO")) and file.mode in ("L", "RGB"):
            stream = _image(pdf, file, data, Name.JPXDecode if wrapped else Name.DCTDecode)
            return stream, file.getexif().get(Tag.Orientation, 1)
        convert = {"PNG": _from_png, "TIFF": _from_fax}.get(file.format or "")
        found = convert(pdf, file, data) if convert and file.mode in _SPACES else None
        return None if found is None else (found, 1)


def _from_fax(pdf: pikepdf.Pdf, file: Image.Image, data: bytes) -> pikepdf.Stream | None:
    tags = file.tag_v2  # type: ignore[attr-defined]
    plain = (
        tags.get(Tag.FillOrder, 1) == tags.get(Tag.Orientation, 1) == 1
        and not tags.get(Tag.NewSubfileType, 0) & 1
    )
    if (
        file.info["compression"] != "group4"
        or len(tags.get(Tag.StripOffsets, ())) != 1
        or not plain
    ):
        return None
    [start], [length] = tags[Tag.StripOffsets], tags.get(Tag.StripByteCounts, [len(data)])
    stream = _image(pdf, file, data[start : start + length], Name.CCITTFaxDecode)
    inverted = tags.get(Tag.PhotometricInterpretation) == 1
    stream.DecodeParms = Dictionary(K=-1, Columns=file.width, Rows=file.height, BlackIs1=inverted)
    return stream


def _from_png(pdf: pikepdf.Pdf, file: Image.Image, data: bytes) -> pikepdf.Stream | None:
    """PDF's Flate filter reads a PNG's pixel data as it stands."""
    depth, place, chunks = data[24], 8, dict[bytes, bytearray]()
    while place + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, place)
        chunks.setdefault(kind, bytearray()).extend(data[place + 8 : place + 8 + length])
        place += length + 12
    turned = b"eXIf" in chunks or {"xmp", "Raw profile type exif"} & file.info.keys()
    if turned or b"tRNS" in chunks or file.info.get("interlace"):
        return None
    stream = _image(pdf, file, bytes(chunks[b"IDAT"]), Name.FlateDecode)
    stream.BitsPerComponent, colours = depth, len(file.getbands())
    stream.DecodeParms = Dictionary(
        Predictor=15, Colors=colours, Columns=file.width, BitsPerComponent=depth
    )
    if file.mode == "P":
        palette = bytes(chunks[b"PLTE"])
        stream.ColorSpace = [Name.Indexed, Name.DeviceRGB, len(palette) // 3 - 1, palette]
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
