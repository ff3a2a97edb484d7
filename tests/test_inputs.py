"""A file as people really save it reads as a clean one does."""

import contextlib
import hashlib
import io

import numpy as np
import pypdfium2
import pytest
from drawing import FIRST, SECOND, blank, lines_of, page
from PIL import ExifTags, Image, ImageOps

import docanalysis
from docanalysis import InputError
from docanalysis.pages.sources import open_source


def saved(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def tagged(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return saved(page().rotate(90, expand=True), format, exif=exif)


def on_clear_ground(ink):
    return saved(Image.merge("LA", [blank(paper=ink), ImageOps.invert(page())]), "PNG")


def deep(white):
    return Image.fromarray((np.array(page()) / 255 * white).astype(np.uint16))


INPUTS = {
    "colour JPEG": lambda: saved(page().convert("RGB"), "JPEG", quality=60),
    "CMYK JPEG": lambda: saved(page().convert("CMYK"), "JPEG"),
    "tagged JPEG": lambda: tagged("JPEG"),
    "tagged TIFF": lambda: tagged("TIFF"),
    "fax-coded TIFF": lambda: saved(page().convert("1", dither=0), "TIFF", compression="group4"),
    "16-bit PNG": lambda: saved(deep(65535), "PNG"),
    "12 bits in a 16-bit TIFF": lambda: saved(deep(4095), "TIFF"),
    "palette PNG": lambda: saved(page().convert("RGB").quantize(8), "PNG"),
    "black on a clear ground": lambda: on_clear_ground(0),
    "white on a clear ground": lambda: on_clear_ground(255),
    "false resolution": lambda: saved(page(), "PNG", dpi=(2400, 2400)),
    "PDF": lambda: saved(page(), "PDF", resolution=200),
    "PIL image": page,
    "RGB array": lambda: np.array(page().convert("RGB")),
    "float array": lambda: np.array(page()) / 255,
    "boolean array": lambda: np.array(page()) > 127,
}


@pytest.mark.parametrize("kind", INPUTS)
def test_every_kind_of_input_reads_the_same(kind):
    document = docanalysis.analyze(INPUTS[kind]())
    [read] = document.pages
    assert lines_of(document) == FIRST
    assert (read.width, read.height, read.rotation) == (1400, 600, 0)


@pytest.mark.parametrize("format", ["TIFF", "PDF"])
def test_every_page_is_read(tmp_path, format):
    data = saved(
        page(), format, save_all=True, append_images=[blank(), page(SECOND)], dpi=(150, 150)
    )
    (path := tmp_path / f"año 1927.{format}").write_bytes(data)
    document = docanalysis.analyze(path)
    assert document.text == "\n".join(FIRST) + "\n\f\f" + "\n".join(SECOND) + "\n"
    assert [(p.number, p.dpi) for p in document.pages] == [(n, (150, 150)) for n in (1, 2, 3)]
    assert (document.source, document.sha256) == (path.name, hashlib.sha256(data).hexdigest())
    assert document.pages[2].lines[0].id == "p3-l1"


def test_a_pdf_page_is_turned_as_its_viewer_turns_it():
    pdf = pypdfium2.PdfDocument(saved(page().rotate(90, expand=True), "PDF", resolution=200))
    pdf[0].set_rotation(90)
    pdf.save(file := io.BytesIO())
    document = docanalysis.analyze(file.getvalue())
    assert lines_of(document) == FIRST
    assert (document.pages[0].width, document.pages[0].rotation) == (1400, 0)


def test_a_fax_with_oblong_pixels_keeps_its_own_coordinates():
    fax = page().resize((1400, 288), Image.BOX)
    document = docanalysis.analyze(saved(fax, "TIFF", dpi=(204, 98)))
    assert lines_of(document) == FIRST
    assert document.pages[0].regions[0].box == pytest.approx(ImageOps.invert(fax).getbbox(), abs=8)


@pytest.mark.parametrize("share", [0.001, 0.3, 0.6, 0.9])
@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "LZW TIFF", "PDF"])
def test_a_file_cut_short_is_refused_or_its_last_page_is(format, share):
    options = (
        {"save_all": True, "append_images": [page()]} if format.endswith(("TIFF", "PDF")) else {}
    )
    if format == "LZW TIFF":
        options["compression"] = "tiff_lzw"
    data = saved(page(), format.split()[-1], **options)
    try:
        error = docanalysis.analyze(data[: int(share * len(data))]).pages[-1].error
    except InputError as refusal:
        error = str(refusal)
    assert "cut short" in error


def test_an_image_past_the_limit_is_refused_before_it_is_decoded():
    with pytest.raises(docanalysis.InputError, match="300,000,000"):
        docanalysis.analyze(b"P5 20000 20000 255 ")


@pytest.mark.parametrize(
    "array", [np.zeros(5), np.zeros((0, 0)), np.zeros((4, 4, 7)), np.array([["a"]])]
)
def test_an_array_that_is_no_image_is_refused(array):
    with pytest.raises(docanalysis.InputError, match="not an image"):
        docanalysis.analyze(array)


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "group4"])
def test_a_tiff_cut_anywhere_is_refused_or_whole(compression):
    pages = [page(lines).convert("1") for lines in (FIRST, SECOND)]
    file = io.BytesIO()
    pages[0].save(file, "TIFF", compression=compression, save_all=True, append_images=pages[1:])
    data = file.getvalue()
    for end in [*range(1, len(data), len(data) // 40), *range(len(data) - 300, len(data), 7)]:
        with contextlib.suppress(InputError), open_source(data[:end]) as source:
            read = [source.raster(index).pixels > 0 for index in range(source.page_count)]
            np.testing.assert_array_equal(read, [np.array(image) for image in pages])
