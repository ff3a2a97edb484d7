"""Seconds for small and large inputs, through the command, the API and `batch`, beside Tesseract.

python benchmarks/workloads.py PROSE.txt    needs pdfLaTeX and `tesseract`
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
from PIL import Image
from typeset_pages import Author

import docanalysis
from docanalysis.training.synthesis.phrases import Phrases


def inputs(author: Author, folder: Path) -> Iterator[Path]:
    def typeset(body: str, paper: str = "a4paper", dpi: int = 300) -> Image.Image:
        page = Image.fromarray(author.page(body, paper)[0])
        width = round({"a4paper": 8.27, "a2paper": 16.54}[paper] * dpi)
        return page.resize((width, width * page.height // page.width), Image.Resampling.LANCZOS)

    def saved(name: str, image: Image.Image, pages: int = 1) -> Path:
        more: Any = {"save_all": True, "append_images": [image] * (pages - 1)} if pages > 1 else {}
        (path := folder / Path(name).stem / name).parent.mkdir()
        image.save(path, resolution=300, **more)
        return path

    prose = "".join(author.paragraph() for _ in range(400))
    page = typeset(prose[:9000]).convert("L")
    top = int(np.flatnonzero(np.asarray(page).min(1) < 128)[0])
    yield saved("one line.png", page.crop((0, top - 10, page.width, top + 42)))
    yield saved("300 dpi.png", page)
    yield saved("ten times its pixels.png", page.resize([round(s * 10**0.5) for s in page.size]))  # type: ignore[arg-type]
    sheet = Image.fromarray(np.tile(np.asarray(page), (2, 5)))
    yield saved("ten of it on a sheet.png", sheet)
    yield saved("600 dpi colour.jpg", typeset(prose[:9000], dpi=600))
    newspaper = rf"\begin{{multicols}}{{7}}\small {prose}\end{{multicols}}"
    yield saved("newspaper.png", typeset(newspaper, "a2paper").convert("L"))
    tone = cv2.resize(np.random.default_rng(0).integers(0, 256, (60, 40), np.uint8), page.size)
    yield saved("halftone.png", Image.fromarray(tone).convert("1"))
    sums = "".join(rf"\[y_{{{n}}} = \frac{{a x^{{{n}}} + b}}{{{n} - c}}\]" for n in range(2, 42))
    yield saved("40 formulas.png", typeset(rf"\begin{{multicols}}{{3}}{sums}\end{{multicols}}"))
    for count in (50, 500):
        yield saved(f"{count} pages.pdf", page.point(lambda grey: 255 * (grey > 150), "1"), count)


def seconds(call: Callable[..., object], *arguments: object, **options: object) -> float:
    began = time.monotonic()
    call(*arguments, **options)
    return time.monotonic() - began


def main(prose: Path) -> None:
    cv2.setNumThreads(1)
    program, analyzer = Path(sys.executable).with_name("docanalysis"), docanalysis.Analyzer()
    # Tesseract is at its fastest on one thread.
    quiet = {"capture_output": True, "check": True, "env": os.environ | {"OMP_THREAD_LIMIT": "1"}}
    print("input", "command", "Python", "batch", "Tesseract", sep="\t")
    with tempfile.TemporaryDirectory() as scratch:
        for path in inputs(Author(Random(0), Phrases([prose])), Path(scratch)):
            batch = [program, "batch", path.parent, "-o", f"{path.parent} read"]
            times = [
                seconds(subprocess.run, [program, "analyze", path], **quiet),
                seconds(analyzer.analyze, path),
                seconds(subprocess.run, batch, **quiet),
            ]
            if path.suffix != ".pdf":
                times.append(seconds(subprocess.run, ["tesseract", path, "-"], **quiet))
            print(path.stem, *(f"{own:.2f}" for own in times), sep="\t", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
