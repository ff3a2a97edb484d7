"""Finds the files of an archive's folder."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG

#: A file with one of these that is no scan has failed. Any other that is none is a stray.
SCAN_SUFFIXES = {
    *".pdf .tif .tiff .jpg .jpeg .png .jp2 .j2k .jpx .jpf".split(),
    *".webp .bmp .gif .pbm .pgm .ppm .pnm".split(),
}
#: Folders in which file servers and systems keep thumbnails and deleted files.
_SYSTEM_FOLDERS = {"@eaDir", "__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found"}


@dataclass(frozen=True)
class Found:
    path: Path
    size: int
    stamp: str


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns} {status.st_ctime_ns}"


def walk(folder: Path, skipped: Path, complain: Callable[[OSError], None]) -> Iterator[Found]:
    """By name, without hidden files. A folder is visited once, and by a link only if need be."""
    pending, seen = [folder], {skipped.resolve()}
    while pending:
        for parent, folders, names in os.walk(pending.pop(0), onerror=complain):
            if (real := Path(parent).resolve()) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(n for n in folders if n[0] != "." and n not in _SYSTEM_FOLDERS)
            pending += [path for name in folders if (path := Path(parent, name)).is_symlink()]
            for path in (Path(parent, name) for name in sorted(names) if name[0] != "."):
                try:
                    own = path.stat()
                except OSError as error:
                    if path.suffix.lower() in SCAN_SUFFIXES:
                        complain(error)
                    continue
                if S_ISREG(own.st_mode):
                    yield Found(path, own.st_size, stamp_of(own))
