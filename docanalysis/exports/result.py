"""What a writer is given, and what it gives back."""

import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from docanalysis.errors import InputError
from docanalysis.graph import Document, Page
from docanalysis.pages.sources import Source, open_source

_PAGES_IN_MEMORY = 8


class File(NamedTuple):
    #: What follows the input's name and a dot.
    suffix: str
    chunks: Iterable[bytes | str]
    #: The page's number, if the file is of one page alone.
    page: int | None = None


class SpooledPages(Sequence[Page]):
    """Keeps all but the first few on disk, so that memory does not grow with a document."""

    def __init__(self, pages: Iterable[Page]) -> None:
        self._kept: list[Page | int] = []
        self._file = tempfile.SpooledTemporaryFile(1)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for page in pages:
            self._kept.append(page if len(self) < _PAGES_IN_MEMORY else self._file.tell())
            if len(self) > _PAGES_IN_MEMORY:
                self._file.write(f"{page.model_dump_json()}\n".encode())

    def __len__(self) -> int:
        return len(self._kept)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(kept := self._kept[index], int):
            self._file.seek(kept)
            return Page.model_validate_json(self._file.readline())
        return kept


@dataclass(frozen=True)
class Result:
    #: The document, whose own pages are not looked at.
    header: Document
    pages: Sequence[Page]
    #: The input file, if it is at hand.
    scan: Path | None = None
    password: str | None = field(default=None, repr=False)
    #: What the files' names start with. None when the result is printed.
    name: str | None = None
    warn: Callable[[str], None] = lambda _: None

    @contextmanager
    def open_scan(self) -> Iterator[Source]:
        if self.scan is None:
            raise InputError("this format shows the scan, which was not found: give --scans DIR")
        with open_source(self.scan, self.password) as source:
            yield source

    def page_files(self, extension: str, write: Callable[[Page], str]) -> Iterator[File]:
        """One for each page that was read, numbered if the input has several."""
        for page in self.pages:
            if not page.error:
                number = f"{page.number:04}." * (len(self.pages) > 1)
                yield File(number + extension, [write(page)], page.number)


def software_version() -> str:
    return version("docanalysis")
