"""Regions in COCO, as layout sets and labelling programs write it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import BaseModel

from docanalysis.errors import InputError
from docanalysis.training.importing.checking import checked, sifted
from docanalysis.training.importing.folders import Folder, storable, unnumbered
from docanalysis.training.importing.kinds import kind_of, known_name
from docanalysis.training.importing.records import Found, PageRecord, Scan, TruePage, TrueRegion
from docanalysis.training.importing.scans import Scans
from docanalysis.training.importing.splits import named_split

COCO_FIELDS = {"annotations", "categories"}
_ARROW_FIELDS = {"arrow_prev", "arrow_next", "waypoints"}
#: What Roboflow and Label Studio add to an image's name.
_ADDED = re.compile(r"(_[a-zA-Z]+)?\.rf\.\w+$|^[\da-f]{8}-")


class _Category(BaseModel):
    id: int | str
    name: str


class _Coco(BaseModel):
    categories: list[_Category]
    images: list[Any]
    annotations: list[Any]


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: float | None = None
    height: float | None = None
    #: DocLayNet's.
    doc_name: str | None = None


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int | str
    bbox: tuple[float, float, float, float]


def has_diagrams(content: Any) -> bool:
    """Whether it has arrows, or classes of which none but text is a kind of region."""
    coco = checked(_Coco, content)
    kinds = {kind_of(category.name) for category in coco.categories}
    marks = (mark for mark in coco.annotations if isinstance(mark, dict))
    has_arrows = any(category.name == "arrow" for category in coco.categories)
    return (
        has_arrows
        or kinds - {"text"} == {None}
        or any(_ARROW_FIELDS & mark.keys() for mark in marks)
    )


def read_coco(content: Any, file: Path, folder: Folder, scans: Scans) -> Iterator[Found]:
    coco, faults = checked(_Coco, content), list[InputError]()
    names = {category.id: category.name for category in coco.categories}
    kinds = {number: kind_of(name) for number, name in names.items()}
    images = sifted(_Image, coco.images, "image", faults).values()
    ids, regions, unknown = {image.id for image in images}, defaultdict(list), set()
    good = sifted(_Annotation, coco.annotations, "annotation", faults)
    for number, mark in good.items():
        x, y, width, height = mark.bbox
        if mark.image_id not in ids or mark.category_id not in names:
            faults.append(InputError(f"annotation {number}: its image or category is not listed"))
        elif kind := kinds[mark.category_id]:
            box = x, y, x + width, y + height
            regions[mark.image_id].append(TrueRegion(kind, box, id=f"of annotation {number}"))
        elif not known_name(names[mark.category_id]):
            unknown.add(names[mark.category_id])
    yield from faults
    marks = (mark for mark in coco.annotations if isinstance(mark, dict))
    lacking = Counter(str(mark.get("image_id")) for mark in marks)
    lacking -= Counter(str(mark.image_id) for mark in good.values() if mark.category_id in names)
    if unknown:
        remark = f"these are no kinds of region, and are left out: {', '.join(sorted(unknown))}"
        yield remark if regions else InputError(remark)
    split = folder.split(file) or named_split(re.findall("[a-zA-Z]+", file.stem))
    for image in images:
        try:
            beside = f"{file.stem}/{image.file_name}"
            scan = Scan(scans.find(file, [beside, image.file_name]))
        except InputError as error:
            yield error
            continue
        size = (image.width, image.height) if image.width and image.height else None
        page = TruePage(
            regions=regions[image.id], size=size, regions_complete=not lacking[str(image.id)]
        )
        stem = _ADDED.sub("", PureWindowsPath(image.file_name).stem)
        document = image.doc_name or storable(unnumbered(stem) or stem)
        yield PageRecord(file=file, scan=scan, document=document, split=split, page=page)
