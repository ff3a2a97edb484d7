"""What a file's place in the imported folder says: its name, its document and its split."""

import os
import re
import unicodedata
from pathlib import Path

from docanalysis.archive.folders import walk
from docanalysis.errors import InputError
from docanalysis.training.importing.records import Scan
from docanalysis.training.importing.splits import named_split

#: Folders that sort one document's files by kind.
_BY_KIND = re.compile(
    r"(gt[-_ ]?)?(page|alto)([-_ ]?xml)?s?|xmls?|json|coco|annotations?|labels|gt|ground[-_ ]?truth"
    r"|ocr-d-.*|data|results?|out(put)?|lines|images?|imgs?|scans?|jpe?g|png|tiff?|pdf",
    re.IGNORECASE,
)
_LAST_NUMBER = re.compile(r"(^|[-_. ]+)(page|line|[pfl])?[-_. ]?\d+[rv]?$", re.IGNORECASE)


def absolute(path: Path) -> Path:
    """Without `..`, and with links left as they are."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def storable(name: str) -> str:
    """The same on every file system, and fit for a database."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def home_of(folder: Path) -> Path:
    """The folder that holds it, if it is one like `page` or `images`."""
    while _BY_KIND.fullmatch(folder.name):
        folder = folder.parent
    return folder


def unnumbered(stem: str, numbers: int = 1) -> str:
    for _ in range(numbers):
        stem = _LAST_NUMBER.sub("", stem)
    return stem


class Folder:
    """`source` is a folder or one file. `is_part` lets its own name be a split's."""

    def __init__(self, source: Path, *, is_part: bool) -> None:
        self.source, self.is_file = absolute(source), source.is_file()
        self.root = self.source.parent if self.is_file else self.source
        self._own_split = named_split([self.root.name]) if is_part else None
        self.faults: list[InputError] = []
        self.files = [self.source] if self.is_file else sorted(self.files_under(self.root))

    def files_under(self, folder: Path) -> list[Path]:
        def complain(error: OSError) -> None:
            if Path(error.filename).is_relative_to(self.source):
                self.faults.append(InputError(f"{error.filename}: {error.strerror}"))

        found = walk(folder, Path(os.devnull), complain) if folder.is_dir() else ()
        return [own.path for own in found]

    def name(self, path: Path) -> str:
        shared = os.path.commonpath([path, self.root])
        return storable(path.relative_to(shared).as_posix())

    def split(self, file: Path) -> str | None:
        return named_split(self.name(absolute(file)).split("/")[:-1]) or self._own_split

    def document(self, folder: Path, scan: Scan, numbers: int = 1) -> str:
        """Of ground truth in `folder`. `numbers` end the image's name: a page's, then a line's."""
        home, stem = home_of(folder), scan.path.name.removesuffix(scan.path.suffix)
        if scan.number:
            return storable(stem)
        is_inner = self.root in home.parents and not named_split([home.name])
        if is_inner or any((home / name).is_file() for name in ("mets.xml", "METS.xml")):
            return storable(home.name)
        stem = stem.removesuffix(".bin").removesuffix(".nrm")
        return storable(unnumbered(stem, numbers) or home.name)
