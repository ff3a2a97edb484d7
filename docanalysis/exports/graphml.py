"""The layout graph as GraphML. Fields that are lists or objects are given as JSON."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from docanalysis.exports.markup import DECLARATION, add, opened, serialised
from docanalysis.exports.result import File, Result, software_version
from docanalysis.graph import Page

_TYPES = {
    "string": "kind box polygon text baseline latex number joined class role strokes evidence"
    " machine arrow route source_file sha256 models software",
    "double": "probability confidence",
    "int": "page row column row_span column_span",
    "boolean": "doubtful unread outside_flow",
}


def write(result: Result) -> Iterator[File]:
    root = add(None, "graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    for kind, names in _TYPES.items():
        for name in names.split():
            add(root, "key", id=name, for_="all").attrib |= {"attr.name": name, "attr.type": kind}
    add(root, "graph", edgedefault="directed")
    before, after = opened(root)
    header = result.header
    about = {"source_file": header.source or "", "sha256": header.sha256, "models": header.models}
    about["software"] = f"docanalysis {software_version()}"
    data = "".join(
        serialised(add(None, "data", _text(value), key=key)) for key, value in about.items()
    )
    yield File("graphml", chain([DECLARATION, before, data], map(_page, result.pages), [after]))


def _page(page: Page) -> str:
    dumped, graph = page.model_dump(), add(None, "graph")
    for tag, ends in (("node", ["id"]), ("edge", ["source", "target"])):
        for fields in dumped[f"{tag}s"]:
            element = add(graph, tag, **{end: fields.pop(end) for end in ends})
            for key, value in (fields | {"page": page.number}).items():
                add(element, "data", _text(value), key=key)
    return serialised(graph)[len("<graph>") : -len("</graph>\n")] + "\n" if len(graph) else ""


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
