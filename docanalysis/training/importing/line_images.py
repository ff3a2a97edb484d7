"""Images of single lines: each with a `.gt.txt`, or listed in `lines.jsonl`."""

import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from docanalysis.archive.folders import SCAN_SUFFIXES
from docanalysis.errors import InputError
from docanalysis.training.importing.checking import checked
from docanalysis.training.importing.folders import Folder
from docanalysis.training.importing.records import Found, LineRecord, Scan, tidied
from docanalysis.training.importing.scans import Scans

TRANSCRIPTION = ".gt.txt"
#: Grey comes before OCRopus's black and white.
_ENDINGS = [
    form + spelling
    for form in ("", ".nrm", ".raw", ".bin")
    for suffix in sorted(SCAN_SUFFIXES - {".pdf"}, key=lambda own: (own != ".png", own))
    for spelling in (suffix, suffix.upper())
]
_OCROPUS_LINE = re.compile(r"\d{4}/01[\da-f]{4}\.")


class _Row(BaseModel):
    image: str
    text: str
    document: str | None = None


def read_transcription(file: Path, folder: Folder) -> Iterator[Found]:
    stem, text = file.name[: -len(TRANSCRIPTION)], file.read_text("utf-8-sig")
    if "\n" in text.strip():
        raise InputError("has several lines of text, where a line's image has one")
    if not tidied(text):
        raise InputError("has no text")
    images = (file.parent / (stem + ending) for ending in _ENDINGS)
    if not (image := next(filter(Path.is_file, images), None)):
        raise InputError(f"has no image such as {stem}.png beside it")
    # OCRopus has a folder for each page of a book.
    in_book = _OCROPUS_LINE.match(f"{file.parent.name}/{file.name}")
    document = folder.document(file.parents[bool(in_book)], Scan(image), numbers=2)
    yield LineRecord(
        file=file, scan=Scan(image), document=document, split=folder.split(file), text=tidied(text)
    )


def read_line_list(file: Path, folder: Folder, scans: Scans) -> Iterator[Found]:
    for number, data in enumerate(file.read_bytes().splitlines(), 1):
        try:
            if text := data.decode("utf-8-sig").strip():
                row = checked(_Row, text)
                scan = Scan(scans.at(file.parent, row.image))
                usual = folder.document(file.parent, scan, numbers=2)
                yield LineRecord(
                    file=file,
                    scan=scan,
                    name=folder.name(file).removesuffix(file.name) + row.image,
                    document=usual if row.document is None else row.document,
                    split=folder.split(file),
                    text=tidied(row.text),
                )
        except UnicodeError:
            yield InputError(f"line {number}: is not UTF-8")
        except InputError as error:
            yield InputError(f"line {number}: {error}")
