"""Checks the inputs and the exports on real pages. docs/figures.md has the methods.

python benchmarks/formats.py forms IMAGE...                  every lossless form and turn
python benchmarks/formats.py exports SCHEMAS SCANS RESULTS   validity, time, PDF text and size
"""

import io
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pypdfium2
from lxml import etree
from PIL import Image
from rapidfuzz.distance import Levenshtein

import docanalysis
from docanalysis.exports import FORMATS
from docanalysis.exports.result import Result
from docanalysis.exports.saving import save
from docanalysis.graph import Document

_SCHEMAS = {"alto": "alto-4-4.xsd", "page": "page-2019-07-15.xsd", "graphml": "graphml/graphml.xsd"}


def saved_forms(page: Image.Image) -> Iterator[tuple[str, bytes]]:
    def saved(image: Image.Image, kind: str, **options: object) -> bytes:
        image.save(data := io.BytesIO(), kind, **options)
        return data.getvalue()

    page.info.clear()  # Or Pillow saves each TIFF with the source's compression.
    ink = Image.new("L", page.size)
    ink.putalpha(page.point(lambda grey: 255 - grey))
    yield "palette", saved(page.convert("P"), "PNG", compress_level=1)
    yield "alpha", saved(ink, "PNG", compress_level=1)
    yield "CMYK", saved(page.convert("CMYK"), "TIFF")
    yield "16-bit", saved(Image.fromarray(np.asarray(page) * np.uint16(257)), "TIFF")
    yield "JPEG 2000", saved(page, "JPEG2000")
    yield "WebP", saved(page, "WEBP", lossless=True, method=0)
    yield "BMP", saved(page, "BMP")
    yield "false dpi", saved(page, "TIFF", dpi=(72, 72))
    for degrees, orientation in ((90, 6), (180, 3), (270, 8)):
        yield f"turned {degrees}", saved(turned := page.rotate(degrees, expand=True), "TIFF")
        yield f"tagged {degrees}", saved(turned, "TIFF", tiffinfo={274: orientation})


def forms(*paths: str) -> None:
    worst: dict[str, float] = {}
    for path in paths:
        clean = docanalysis.analyze(page := Image.open(path).convert("L")).text
        for name, data in saved_forms(page):
            edits = Levenshtein.distance(clean, docanalysis.analyze(data).text)
            worst[name] = max(worst.get(name, 0), 100 * edits / len(clean))
    print(
        "\n".join(
            f"{name}: at most {share:.2f}% of characters differ" for name, share in worst.items()
        )
    )


def extracted(pdf: Path) -> dict[str, str]:
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        text = document[0].get_textpage().get_text_range().replace("\ufffe", "- ")
    return {
        "PDFium": text,
        "Poppler": subprocess.check_output(["pdftotext", "-layout", pdf, "-"], text=True),
    }


def exports(schemas: str, scans: str, results: str) -> None:
    """RESULTS has the JSON of the pages in SCANS, in folders by set."""
    validators = {
        name: etree.XMLSchema(etree.parse(Path(schemas, file))) for name, file in _SCHEMAS.items()
    }
    tally: Counter[str] = Counter()
    for number, path in enumerate(sorted(Path(results).glob("*/*.json"))):
        document = Document.from_json(path.read_bytes())
        scan = Path(scans, path.parent.name, "dev", path.stem)
        result = Result(document, document.pages, scan, name="out", warn=print)
        with tempfile.TemporaryDirectory() as folder:
            for name in [*FORMATS] * (1 + (number == 0)):  # The first round loads the libraries.
                began = time.process_time()
                save(result, name, Path(folder))
                tally[f"{name} µs"] += round(1e6 * (time.process_time() - began)) * bool(number)
            for name, validator in validators.items():
                if not validator(etree.parse(Path(folder, f"out.{FORMATS[name].extension}"))):
                    print(f"{path}: invalid {name}: {validator.error_log.last_error}")
                    tally["invalid"] += 1
            words = Counter(word for line in document.pages[0].lines for word in line.text.split())
            tally.update(pages=1, words=words.total())
            for extractor, text in extracted(pdf := Path(folder, "out.pdf")).items():
                tally[extractor] += (words & Counter(text.split())).total()
            with Image.open(scan) as image:
                if image.format == "JPEG" or image.info.get("compression") == "group4":
                    tally.update(
                        kept=1, large=pdf.stat().st_size > 1.1 * scan.stat().st_size + 50_000
                    )
    print(f"{tally['pages']} pages, {tally['invalid']} invalid files")
    print(f"PDFs past the size limit: {tally['large']} of {tally['kept']} from JPEG or CCITT")
    for extractor in ("PDFium", "Poppler"):
        print(f"{extractor} extracts {100 * tally[extractor] / tally['words']:.2f}% of the words")
    for name in FORMATS:
        print(
            f"{name}: {tally[f'{name} µs'] / 1000 / max(tally['pages'] - 1, 1):.1f} CPU ms a page"
        )


if __name__ == "__main__":
    commands = {command.__name__: command for command in (forms, exports)}
    if len(sys.argv) < 3 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])  # type: ignore[operator]
