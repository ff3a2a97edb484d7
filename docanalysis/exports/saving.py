"""Writes a result's files into a folder."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from docanalysis.exports import files_of
from docanalysis.exports.result import Result
from docanalysis.files import write_atomically


class Written(NamedTuple):
    suffix: str
    size: int
    sha256: str
    page: int | None


def encoded(chunks: Iterable[bytes | str]) -> Iterator[bytes]:
    return (chunk.encode() if isinstance(chunk, str) else chunk for chunk in chunks)


def save(
    result: Result,
    format_name: str,
    folder: Path,
    claim: Callable[[Path], None] = lambda _: None,
    scratch: Path | None = None,
) -> list[Written]:
    """`claim` may refuse a path by raising. `scratch` is as for `write_atomically`."""
    written = []
    for suffix, chunks, page in files_of(result, format_name):
        claim(path := folder / f"{result.name}.{suffix}")
        write_atomically(path, encoded(chunks), scratch)
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
            written.append(Written(suffix, file.tell(), checksum, page))
    return written
