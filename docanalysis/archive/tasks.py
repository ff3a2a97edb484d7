"""What a batch asks of its workers, which read scans and write results but have no database."""

import errno
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from docanalysis.archive.stored_page import StoredPage
from docanalysis.errors import InputError
from docanalysis.exports.result import Result, SpooledPages
from docanalysis.exports.saving import Written, save
from docanalysis.graph import Document, Page
from docanalysis.layout.continuations import link_across
from docanalysis.workers.reading import Settings, analyzer, read_page

#: These are no fault of one file, and end the run.
_DISK_FAULTS = errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO, errno.EFBIG


@dataclass(frozen=True)
class PageRead:
    page: StoredPage
    models: dict[str, str]


def read(settings: Settings, path: Path, size: int, number: int) -> PageRead:
    page = read_page(settings, path, number - 1)
    if page.error:
        raise InputError(page.error)
    if not path.exists() or path.stat().st_size != size:
        raise InputError("changed while it was being read")
    return PageRead(StoredPage.of(page), analyzer(settings).models)


def export(
    settings: Settings,
    path: Path,
    header: Document,
    graphs: Sequence[str],
    formats: Sequence[str],
    output: Path,
    scratch: Path | None = None,
) -> dict[str, list[Written]]:
    """`output` is what the files' names start with. `scratch` is as for `write_atomically`."""
    pages = SpooledPages(link_across(map(Page.model_validate_json, graphs)))
    result = Result(header, pages, path, settings.password, output.name)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        return {name: save(result, name, output.parent, scratch=scratch) for name in formats}
    except OSError as error:
        if error.errno in _DISK_FAULTS:
            raise
        raise InputError(f"its results cannot be written: {error.strerror}") from error
