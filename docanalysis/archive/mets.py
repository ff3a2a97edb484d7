"""METS 1.12 for each volume: a file of several pages, or a folder's files of one page each."""

import mimetypes
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element

from docanalysis.archive.ledger import Entry
from docanalysis.exports.markup import DECLARATION, add, serialised
from docanalysis.exports.result import software_version
from docanalysis.files import write_atomically

_NAMESPACES = {"xmlns": "http://www.loc.gov/METS/", "xmlns:xlink": "http://www.w3.org/1999/xlink"}


def write_mets(entries: Iterable[Entry], scratch: Path | None = None) -> None:
    """Of the files that have results. `scratch` is as for `write_atomically`."""
    volumes = defaultdict(list)
    for entry in entries:
        if any(entry.written.values()):
            stem = f"{entry.output.name}." if entry.page_count > 1 else ""
            volumes[entry.output.with_name(f"{stem}mets.xml")].append(entry)
    for path, files in volumes.items():
        data = _mets(path, sorted(files, key=lambda entry: _natural(entry.path.name))).encode()
        if path.parent.is_dir() and not (path.is_file() and path.read_bytes() == data):
            write_atomically(path, data, scratch)


def _natural(name: str) -> list[tuple[int, str]]:
    """So that page 2 comes before page 10."""
    return [
        (int(digits or 0), rest)
        for digits, rest in re.findall(r"([0-9]*)([^0-9]*)", name.casefold())
    ]


def _mets(path: Path, entries: list[Entry]) -> str:
    first = entries[0].path
    label = first.name if entries[0].page_count > 1 else first.parent.name
    root = add(None, "mets", LABEL=label, **_NAMESPACES)
    agent = add(add(root, "metsHdr"), "agent", ROLE="CREATOR", TYPE="OTHER", OTHERTYPE="SOFTWARE")
    add(agent, "name", f"docanalysis {software_version()}")
    section, groups = add(root, "fileSec"), dict[str, Element]()
    volume, order = add(add(root, "structMap", TYPE="PHYSICAL"), "div", TYPE="volume"), 0
    scans = os.path.relpath(first.parent, path.parent)
    for entry in entries:
        listed: list[tuple[Any, ...]] = [
            ("scan", f"{scans}/{entry.path.name}", entry.size, entry.sha256, None)
        ]
        for name, files in sorted(entry.written.items()):
            listed += [
                (name, f"{entry.output.name}.{suffix}", *rest) for suffix, *rest in files or ()
            ]
        pages = [
            add(volume, "div", TYPE="page", ORDER=order + n + 1) for n in range(entry.page_count)
        ]
        for number, (use, place, size, sha256, page) in enumerate(listed):
            if use not in groups:
                groups[use] = add(section, "fileGrp", USE=use)
            own, kind = f"f{order + 1}-{number}", mimetypes.guess_type(f"x{Path(place).suffix}")[0]
            content = {"SIZE": size, "CHECKSUM": sha256, "CHECKSUMTYPE": "SHA-256"}
            file = add(groups[use], "file", ID=own, MIMETYPE=kind, **content)
            add(file, "FLocat", LOCTYPE="URL", **{"xlink:href": quote(os.fsencode(place))})
            for div in [pages[page - 1]] if page else pages:
                add(div, "fptr", FILEID=own)
        order += entry.page_count
    return DECLARATION + serialised(root)
