"""The output formats, by the name that `-f` takes. Each is written by the module of that name."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module

from docanalysis.exports.result import File, Result


@dataclass(frozen=True)
class Format:
    extension: str
    #: Whether it is one text, which can be printed.
    printable: bool = True
    needs_scan: bool = False


FORMATS = {
    "txt": Format("txt"),
    "json": Format("json"),
    "pdf": Format("pdf", printable=False, needs_scan=True),
    "alto": Format("alto.xml", printable=False),
    "page": Format("page.xml", printable=False),
    "hocr": Format("hocr"),
    "tsv": Format("tsv"),
    "md": Format("md"),
    "csv": Format("csv", printable=False),
    "graphml": Format("graphml"),
    "html": Format("html", needs_scan=True),
    "mermaid": Format("mermaid"),
    "dot": Format("dot"),
    "svg": Format("svg"),
}


def files_of(result: Result, name: str) -> Iterator[File]:
    """Only the writers that are asked for are loaded."""
    return import_module(f"{__name__}.{name}").write(result)  # type: ignore[no-any-return]
