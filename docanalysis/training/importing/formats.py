"""Tells the formats of pages and lines apart, by what the files hold."""

import json
from collections.abc import Iterator
from pathlib import Path

from docanalysis.errors import InputError
from docanalysis.training.importing.alto import read_alto
from docanalysis.training.importing.coco import COCO_FIELDS, has_diagrams, read_coco
from docanalysis.training.importing.folders import Folder
from docanalysis.training.importing.line_images import (
    TRANSCRIPTION,
    read_line_list,
    read_transcription,
)
from docanalysis.training.importing.page_json import PAGE_FIELDS, read_page_json
from docanalysis.training.importing.page_xml import read_page_xml
from docanalysis.training.importing.records import Found
from docanalysis.training.importing.results import read_result
from docanalysis.training.importing.scans import Scans
from docanalysis.training.importing.splits import SPLITS
from docanalysis.xml_files import parse_xml

_XML_READERS = {"PcGts": read_page_xml, "alto": read_alto}


def may_have_pages_or_lines(file: Path) -> bool:
    return (
        file.name.lower().endswith((".xml", ".json", TRANSCRIPTION))
        or file.name.lower() == "lines.jsonl"
    )


def read_file(file: Path, folder: Folder, scans: Scans) -> Iterator[Found | Path]:
    """Nothing for a file such as mets.xml, and the path itself for a list of diagrams."""
    try:
        for found in _read(file, folder, scans):
            if isinstance(found, InputError):
                yield InputError(f"{file}: {found}")
            else:
                yield f"{file}: {found}" if isinstance(found, str) else found
    except InputError as error:
        yield InputError(f"{file}: {error}")
    except OSError as error:
        yield InputError(f"{file}: {error.strerror}")
    except UnicodeError:
        yield InputError(f"{file}: is not UTF-8")
    except RecursionError:
        yield InputError(f"{file}: is nested too deeply")


def _read(file: Path, folder: Folder, scans: Scans) -> Iterator[Found | Path]:
    match file.suffix.lower():
        case ".xml":
            return _read_xml(file, folder, scans)
        case ".json":
            return _read_json(file, folder, scans)
        case ".jsonl":
            return read_line_list(file, folder, scans)
    return read_transcription(file, folder)


def _read_xml(file: Path, folder: Folder, scans: Scans) -> Iterator[Found]:
    root = parse_xml(file.read_bytes())
    if root.tag in _XML_READERS:
        yield from _XML_READERS[root.tag](root, file, folder, scans)


def _read_json(file: Path, folder: Folder, scans: Scans) -> Iterator[Found | Path]:
    try:
        content = json.loads(file.read_bytes())
    except json.JSONDecodeError as error:
        raise InputError(f"Invalid JSON: {error}") from error
    fields = content.keys() if isinstance(content, dict) else set()
    is_listing = file.parent == folder.root and file.stem in SPLITS
    if "format_version" in fields and "pages" in fields:
        yield from read_result(content, file, folder, scans)
    elif COCO_FIELDS & fields and not (is_listing and has_diagrams(content)):
        yield from read_coco(content, file, folder, scans)
    elif is_listing:
        yield file
    elif PAGE_FIELDS & fields or file.parent.name in SPLITS:
        yield from read_page_json(content, file, folder, scans)
