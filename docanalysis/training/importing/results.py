"""The layout graph, as `analyze` and `batch` write it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from docanalysis.errors import InputError
from docanalysis.graph import Document, InlineFormula, Line, Page
from docanalysis.training.importing.checking import checked, sifted
from docanalysis.training.importing.folders import Folder
from docanalysis.training.importing.records import (
    Found,
    PageRecord,
    TruePage,
    TrueRegion,
    tidied,
    with_formula_marks,
)
from docanalysis.training.importing.scans import Scans, page_of
from docanalysis.training.importing.xml_pages import traced_line


def read_result(content: Any, file: Path, folder: Folder, scans: Scans) -> Iterator[Found]:
    listed = content.get("pages")
    header = checked(Document, content | {"pages": [] if isinstance(listed, list) else listed})
    path = scans.find(file, [header.source or "", file.stem], header.sha256)
    faults = list[InputError]()
    for page in sifted(Page, listed, "page", faults).values():
        if page.error:
            faults.append(InputError(f"page {page.number}: was not read: {page.error}"))
            continue
        scan = page_of(path, page.number)
        document, split = folder.document(file.parent, scan), folder.split(file)
        yield PageRecord(file=file, scan=scan, document=document, split=split, page=_truth(page))
    yield from faults


def _truth(page: Page) -> TruePage:
    regions = [TrueRegion(r.kind, r.box, r.latex, n, r.id) for n, r in enumerate(page.regions)]
    owners = {
        line.id: number
        for number, region in enumerate(page.regions)
        for line in page.inside(region, Line)
    }
    lines = [
        traced_line(
            tidied(
                with_formula_marks(line.text, (f.text for f in page.inside(line, InlineFormula)))
            ),
            np.array(line.outline()),
            np.reshape(line.baseline, (-1, 2)),
            owners.get(line.id),
            line.id,
        )
        for line in page.lines
        if tidied(line.text)
    ]
    complete = 0 < len(lines) == len(page.lines)
    size = (page.width, page.height) if min(page.width, page.height) > 0 else None
    return TruePage(lines, regions, complete, page.text, size, turns=page.rotation // 90 % 4)
