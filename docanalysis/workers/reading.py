"""What a worker does with a file. It keeps its models, and the last file open."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

import cv2

from docanalysis.graph import Page
from docanalysis.pages.sources import Source, open_source
from docanalysis.pipeline import Analyzer


@dataclass(frozen=True)
class Settings:
    models: Path | None = None
    #: The arguments of `Lexicon.from_file`.
    lexicon: tuple[Path, int, bool] | None = None
    explain: bool = False
    password: str | None = field(default=None, repr=False)
    language: str | None = None
    threads: int = 1
    #: A cluster's workers outlive a run, and must not keep its models or files for the next.
    run: str = field(default_factory=lambda: uuid4().hex)


@lru_cache(1)
def analyzer(settings: Settings) -> Analyzer:
    cv2.setNumThreads(1)
    words = None
    if settings.lexicon:
        from docanalysis.text.lexicon import Lexicon

        path, distance, strict = settings.lexicon
        words = Lexicon.from_file(path, distance, strict=strict)
    return Analyzer(
        settings.models,
        words,
        language=settings.language,
        explain=settings.explain,
        threads=settings.threads,
    )


class _LastSource:
    def __init__(self) -> None:
        self._stack = ExitStack()
        self._key: tuple[str, Path] | None = None

    def __call__(self, settings: Settings, path: Path) -> Source:
        if self._key != (settings.run, path):
            self.close()
            self._source = self._stack.enter_context(open_source(path, settings.password))
            self._key = settings.run, path
        return self._source

    def close(self) -> None:
        self._key = None
        self._stack.close()


_source = _LastSource()
close_source = _source.close


def inspect(settings: Settings, path: Path) -> tuple[str, int]:
    """The file's checksum, and how many pages it has."""
    source = _source(settings, path)
    return source.sha256(), source.page_count


def read_page(settings: Settings, path: Path, index: int) -> Page:
    return analyzer(settings).page(_source(settings, path), index)
