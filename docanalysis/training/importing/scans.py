"""Finds the image that a file of ground truth speaks of, and never looks far from the import."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from docanalysis.archive.folders import SCAN_SUFFIXES
from docanalysis.errors import InputError
from docanalysis.pages.images import Raster
from docanalysis.pages.sources import Source, open_source
from docanalysis.training.importing.folders import Folder, absolute, home_of, storable
from docanalysis.training.importing.records import Scan
from docanalysis.training.importing.splits import named_split


class Scans:
    """Looks no further than the folder that holds the imported one, and than `elsewhere`."""

    def __init__(self, folder: Folder, elsewhere: Sequence[Path]) -> None:
        self._folder, self._elsewhere = folder, [absolute(path) for path in elsewhere]
        self._bounds = [folder.root.parent, *self._elsewhere]
        self._checksums: dict[Path, str] = {}

    def at(self, folder: Path, name: str) -> Path:
        """For formats that give an exact path."""
        path = absolute(folder / name.replace("\\", "/"))
        if not self._is_near(path):
            raise InputError(f"{name} lies outside the imported folder{self._advice}")
        if not path.is_file():
            raise InputError(f"{path}: No such file")
        return path

    def find(self, file: Path, names: Sequence[str], checksum: str | None = None) -> Path:
        """`names` come likeliest first, and may be paths or URLs of another machine."""
        given = [PurePosixPath(name.strip().replace("\\", "/")) for name in names if name.strip()]
        others = []
        for rivals in self._candidates(file, given):
            others += rivals
            if checksum:
                rivals = [path for path in rivals if self.checksum(path) == checksum][:1]
            if len(rivals) > 1:
                raise InputError(f"its image may be {rivals[0]} or {rivals[1]}: put it beside it")
            if rivals:
                return rivals[0]
        if others:
            raise InputError(f"{others[0]} is not the scan that was read: its checksum differs")
        wanted = given[0].name if given else ""
        lack = f"its image {wanted} is not in or beside the folder"
        if alike := self._by_stem.get(_stem(_folded(unquote(wanted)))):
            advice = f": if it is the one, give --scans {alike[0].parent}"
            is_claimed = self._is_claimed(alike[0], set())
            raise InputError(f"{lack}, and {alike[0]} seems another's{advice * is_claimed}")
        raise InputError(lack + self._advice)

    @property
    def _advice(self) -> str:
        return ", and is not found under --scans" if self._elsewhere else ": give --scans DIR"

    def checksum(self, path: Path) -> str:
        if path not in self._checksums:
            with _opened(path) as source:
                self._checksums[path] = source.sha256()
        return self._checksums[path]

    def _candidates(self, file: Path, given: list[PurePosixPath]) -> Iterator[list[Path]]:
        """In groups that are equally likely."""
        home, split = home_of(file.parent), self._folder.split(file) or named_split([file.stem])
        for name in given:
            # A bare name further up would be another document's page of the same number.
            bases = [p for p in file.parents if len(name.parts) > 1 or p.is_relative_to(home)]
            for path in (absolute(base / name) for base in bases):
                if self._is_near(path) and path.suffix.lower() in SCAN_SUFFIXES and path.is_file():
                    yield [path]
        for name in given:
            wanted = _folded(unquote(name.name))
            alike = self._by_stem.get(_stem(wanted), [])
            alike = [
                path for path in alike if not split or self._folder.split(path) in (split, None)
            ]
            for paths in ([path for path in alike if _folded(path.name) == wanted], alike):
                if own := [path for path in paths if home_of(path.parent) == home]:
                    yield own[:1]
                    continue
                hints = {*file.with_suffix("").parts, *name.parts}
                unclaimed = [path for path in paths if not self._is_claimed(path, hints)]
                fits = [len(hints.intersection(path.parts)) for path in unclaimed]
                yield [path for path, fit in zip(unclaimed, fits, strict=True) if fit == max(fits)]

    def _is_claimed(self, image: Path, hints: set[str]) -> bool:
        """By other ground truth. Not if `elsewhere` names its folder, or holds one of `hints`."""
        home = home_of(image.parent)
        return home in self._homes and not any(
            image.is_relative_to(top) and (top.is_relative_to(home) or home.name in hints)
            for top in self._elsewhere
        )

    def _is_near(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._bounds))

    @cached_property
    def _homes(self) -> set[Path]:
        """Folders whose images have ground truth of their own."""
        return {home_of(path.parent) for path in self._files if path.suffix.lower() == ".xml"}

    @cached_property
    def _files(self) -> list[Path]:
        root = self._folder.root
        tops = [root if home_of(root) == root else root.parent, *self._elsewhere]
        return sorted({path for top in tops for path in self._folder.files_under(top)})

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for path in self._files:
            if path.suffix.lower() in SCAN_SUFFIXES:
                found[_stem(_folded(path.name))].append(path)
        return found


def page_of(path: Path, number: int | None) -> Scan:
    """`number` matters only if the file has several pages."""
    with _opened(path) as source:
        count = source.page_count
    if count > 1 and not 1 <= (number or 0) <= count:
        raise InputError(f"does not say which of the {count} pages of {path.name} it describes")
    return Scan(path, number if count > 1 else None)


def read_scan(scan: Scan) -> Raster:
    with _opened(scan.path) as source:
        return source.raster((scan.number or 1) - 1)


@contextmanager
def _opened(path: Path) -> Iterator[Source]:
    try:
        with open_source(path) as source:
            yield source
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _folded(name: str) -> str:
    return storable(name).casefold()


def _stem(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix in SCAN_SUFFIXES else name
