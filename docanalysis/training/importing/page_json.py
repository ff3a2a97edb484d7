"""Our own plain JSON for a labelled page."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, FiniteFloat, StringConstraints

from docanalysis.errors import InputError
from docanalysis.training.importing.checking import checked, sifted
from docanalysis.training.importing.folders import Folder
from docanalysis.training.importing.records import (
    Found,
    PageRecord,
    Scan,
    TrueLine,
    TruePage,
    TrueRegion,
)
from docanalysis.training.importing.scans import Scans

PAGE_FIELDS = {"image", "lines", "regions"}


class _Line(BaseModel):
    box: tuple[float, float, float, float]
    text: str
    baseline: list[tuple[FiniteFloat, FiniteFloat]] | None = None


class _Region(BaseModel):
    kind: Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
    box: tuple[float, float, float, float]
    text: str | None = None
    order: int | None = None


class _Page(BaseModel):
    image: str
    document: str | None = None
    text: str | None = None
    complete: bool = False
    lines_partial: bool = False
    regions: list[Any] = []
    lines: list[Any] = []


def read_page_json(content: Any, file: Path, folder: Folder, scans: Scans) -> Iterator[Found]:
    given, faults = checked(_Page, content), list[InputError]()
    scan = Scan(scans.at(file.parent, given.image))
    lines = sifted(_Line, given.lines, "line", faults)
    complete = given.complete and bool(lines) and not (given.lines_partial or faults)
    regions = sifted(_Region, given.regions, "region", faults)
    yield from faults
    yield PageRecord(
        file=file,
        scan=scan,
        name=folder.name(file.with_suffix("")),
        document=folder.document(file.parent, scan) if given.document is None else given.document,
        split=folder.split(file),
        page=TruePage(
            [TrueLine(**dict(line), id=str(number)) for number, line in lines.items()],
            [TrueRegion(**dict(region), id=str(number)) for number, region in regions.items()],
            complete,
            given.text,
            regions_complete=len(regions) == len(given.regions),
        ),
    )
