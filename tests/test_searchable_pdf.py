"""`-f pdf`, as PDFium and Poppler see it."""

import io
import shutil
import subprocess
from contextlib import closing

import numpy as np
import pikepdf
import pypdfium2
import pytest
from drawing import FIRST, SECOND, blank, page, write
from pikepdf import pdfa
from PIL import Image
from test_inputs import deep, on_clear_ground, saved, tagged

import docanalysis
from docanalysis.pages.sources import open_source

WORDS = " ".join(FIRST).split()


def rotated_pdf():
    with pikepdf.open(
        io.BytesIO(saved(page().rotate(90, expand=True), "PDF", resolution=200))
    ) as pdf:
        pdf.pages[0].Rotate, pdf.pages[0].CropBox = 90, [9, 18, 207, 486]
        pdf.save(file := io.BytesIO())
    return file.getvalue()


def mirrored(orientation, undo):
    (exif := Image.Exif())[274] = orientation
    return saved(page().transpose(undo), "JPEG", exif=exif)


SCANS = {
    "grey.png": lambda: saved(page(), "PNG", dpi=(200, 200)),
    "colour.jpg": lambda: saved(page().convert("RGB"), "JPEG"),
    "cmyk.jpg": lambda: saved(page().convert("CMYK"), "JPEG"),
    "tagged.jpg": lambda: tagged("JPEG"),
    "tagged.png": lambda: tagged("PNG"),
    "transposed.jpg": lambda: mirrored(5, Image.TRANSPOSE),
    "transverse.jpg": lambda: mirrored(7, Image.TRANSVERSE),
    "tagged left.jpg": lambda: mirrored(8, Image.ROTATE_270),
    "master.jp2": lambda: saved(page(), "JPEG2000"),
    "fax.tif": lambda: saved(page().convert("1", dither=0), "TIFF", compression="group4"),
    "one strip.tif": lambda: saved(
        page().convert("1"), "TIFF", compression="group4", strip_size=10**8
    ),
    "palette.png": lambda: saved(page().convert("RGB").quantize(8), "PNG"),
    "deep.png": lambda: saved(deep(65535), "PNG"),
    "clear.png": lambda: on_clear_ground(0),
    "skewed.webp": lambda: saved(page().rotate(4, Image.BICUBIC, fillcolor=255), "WEBP"),
    "sideways.bmp": lambda: saved(page().rotate(90, expand=True), "BMP"),
    "rotated.pdf": rotated_pdf,
}


@pytest.fixture(scope="module")
def made(cli, tmp_path_factory):
    if not shutil.which("pdftotext"):
        pytest.skip("needs Poppler (Debian's poppler-utils)")
    folder = tmp_path_factory.mktemp("made")
    for name, make in SCANS.items():
        (folder / name).write_bytes(make())
    assert cli("analyze", *SCANS, "-o", ".", "-f", "pdf,json", cwd=folder).stderr == ""
    return folder


def words_in(path, password=None):
    with closing(pypdfium2.PdfDocument(path, password)) as pdf:
        return [word for own in pdf for word in own.get_textpage().get_text_range().split()]


@pytest.mark.parametrize("name", SCANS)
def test_it_is_pdf_a_looks_like_the_scan_and_has_its_words_in_place(made, name):
    path = made / f"{name}.pdf"
    findings = pdfa.validate_written(path, "2b").findings
    assert [own for own in findings if "JPEG 2000 images are not supported" not in str(own)] == []
    assert words_in(path) == WORDS
    assert sorted(
        subprocess.check_output(["pdftotext", "-raw", path, "-"], text=True).split()
    ) == sorted(WORDS)
    with open_source(path) as ours, open_source(made / name) as theirs:
        shown, scan = ours.raster(0).pixels, theirs.raster(0).pixels
    assert np.abs(shown.astype(int) - scan).mean() < 1
    [read] = docanalysis.Document.from_json((made / f"{name}.json").read_bytes()).pages
    with closing(pypdfium2.PdfDocument(path)) as pdf:
        sheet = pdf[0]
        text, place = sheet.get_textpage(), sheet.render(0.01).get_posconv(sheet)
        place.pos_args = (0, 0, read.width, read.height, 0)
        left, bottom, right, top = text.get_charbox(text.search("village").get_next()[0] + 3)
        x, y = place.to_bitmap((left + right) / 2, (bottom + top) / 2)
    [(x0, y0, x1, y1)] = [word.box for word in read.words if word.text == "village"]
    assert (x, y) == pytest.approx(((x0 + x1) / 2, (y0 + y1) / 2), abs=8)


@pytest.mark.parametrize("name", ["colour.jpg", "tagged.jpg", "master.jp2"])
def test_compressed_images_go_in_untouched(made, name):
    assert (made / name).read_bytes() in (made / f"{name}.pdf").read_bytes()


def test_an_old_text_layer_is_replaced_and_real_text_is_not_doubled(cli, made, tmp_path):
    with pikepdf.open(made / "grey.png.pdf") as pdf:
        font = pikepdf.Dictionary(
            Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica
        )
        pdf.pages[0].add_resource(font, pikepdf.Name.Font, pikepdf.Name.Real)
        pdf.pages[0].contents_add(b"BT /Real 14 Tf 40 60 Td (Stamped by the county archive) Tj ET")
        pdf.save(tmp_path / "mixed.pdf")
    done = cli("analyze", tmp_path / "mixed.pdf", "-o", tmp_path, "-f", "pdf,txt")
    assert "is not PDF/A: its input cannot be shown to conform" in done.stderr
    expected = sorted([*WORDS, *"Stamped by the county archive".split()])
    assert sorted((tmp_path / "mixed.pdf.txt").read_text().split()) == expected
    assert sorted(words_in(tmp_path / "mixed.pdf.pdf")) == expected
    assert b"pdfaid:part" not in (tmp_path / "mixed.pdf.pdf").read_bytes()


@pytest.mark.parametrize("user", ["", "open sesame"])
def test_an_encrypted_input_stays_encrypted(cli, tmp_path, user):
    with pikepdf.open(io.BytesIO(saved(page(), "PDF", resolution=200))) as pdf:
        pdf.save(
            scan := tmp_path / "locked.pdf", encryption=pikepdf.Encryption(owner="owner", user=user)
        )
    if user:
        assert "password" in cli("analyze", scan, status=1).stderr
    cli("analyze", scan, "-o", tmp_path, "-f", "pdf", *["--password", user] * bool(user))
    with pikepdf.open(tmp_path / "locked.pdf.pdf", password=user) as pdf:
        assert pdf.is_encrypted
    assert words_in(tmp_path / "locked.pdf.pdf", user) == WORDS


def test_a_page_past_the_limit_fails_alone_and_keeps_its_place(cli, tmp_path):
    write(last := blank(), SECOND)
    page().save(
        scan := tmp_path / "three.tif", save_all=True, append_images=[blank((777, 777)), last]
    )
    data = scan.read_bytes()
    for tag in (b"\0\1", b"\1\1"):  # The middle page claims to be 30,000 pixels wide and high.
        entry = tag + b"\4\0\1\0\0\0"
        data = data.replace(
            entry + (777).to_bytes(4, "little"), entry + (30_000).to_bytes(4, "little")
        )
    scan.write_bytes(data)
    done = cli("analyze", scan, "-o", tmp_path, "-f", "txt,pdf", status=1)
    assert "page 2: has more than 300,000,000 pixels" in done.stderr
    assert (tmp_path / "three.tif.txt").read_text() == "\n".join(FIRST) + "\n\f\f" + "\n".join(
        SECOND
    ) + "\n"
    with pikepdf.open(tmp_path / "three.tif.pdf") as pdf:
        assert len(pdf.pages) == 3


@pytest.mark.parametrize("gap", [0, 14])
def test_viewers_find_the_texts_own_spaces_however_wide_the_gaps(cli, tmp_path, gap):
    page(FIRST[:1]).save(tmp_path / "scan.png")
    document = docanalysis.analyze(tmp_path / "scan.png")
    [line], words = document.pages[0].lines, document.pages[0].words
    texts = ["河", "水", "在", "夜", "里", "so", "it", "rose", "high"]
    for number, (word, text) in enumerate(zip(words, texts, strict=True)):
        left = 100 + 50 * number
        word.text, word.box = text, (left, word.box[1], left + 50 - gap, word.box[3])
    line.text = "河水在夜里 so it rose high"
    (tmp_path / "scan.png.json").write_text(document.to_json(), "utf-8")
    cli("export", tmp_path / "scan.png.json", "-o", tmp_path / "out", "-f", "pdf")
    with closing(pypdfium2.PdfDocument(pdf := tmp_path / "out/scan.png.pdf")) as viewed:
        assert viewed[0].get_textpage().get_text_range().strip() == line.text
    if not shutil.which("pdftotext"):
        pytest.skip("needs Poppler (Debian's poppler-utils)")
    assert subprocess.check_output(["pdftotext", pdf, "-"], encoding="utf-8").strip() == line.text
