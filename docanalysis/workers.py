"""Spreads the pages of many files over processes, and returns the documents in order."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import cv2

from docanalysis.errors import DocAnalysisError, InputError
from docanalysis.graph import Document, Page
from docanalysis.pages.sources import Source, open_source
from docanalysis.pipeline import Analyzer

#: Starting workers takes about as long as reading this many pages.
_PAGES_WITHOUT_WORKERS = 4


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def analyze_files(
    paths: Sequence[Path], make_analyzer: Callable[[], Analyzer], password: str | None, jobs: int
) -> Iterator[tuple[Path, Document | InputError]]:
    """`make_analyzer` must be picklable. A file that fails yields its error, and the rest go on."""
    with ExitStack() as stack:
        here = _PageReader(make_analyzer, password)
        stack.callback(here.close)
        headers = [here.header(path) for path in paths]
        tasks = [
            (path, index)
            for path, (_, count) in zip(paths, headers, strict=True)
            for index in range(count)
        ]
        pages: Iterator[Page | InputError] = (here.read(*task) for task in tasks)
        if jobs > 1 and len(tasks) > _PAGES_WITHOUT_WORKERS:
            pool = ProcessPoolExecutor(
                min(jobs, len(tasks) // 2),
                multiprocessing.get_context("spawn"),
                _start_worker,
                (make_analyzer, password),
            )
            stack.callback(pool.shutdown, cancel_futures=True)
            pages = _in_order(pool, tasks, 4 * jobs)
        for path, (header, count) in zip(paths, headers, strict=True):
            results = [next(pages) for _ in range(count)]
            errors = [result for result in results if isinstance(result, InputError)]
            if isinstance(header, InputError):
                yield path, header
            else:
                yield path, errors[0] if errors else header.model_copy(update={"pages": results})


def _in_order(
    pool: ProcessPoolExecutor, tasks: Sequence[tuple[Path, int]], most_in_flight: int
) -> Iterator[Page | InputError]:
    in_flight: deque[Future[Page | InputError]] = deque()
    try:
        for task in tasks:
            in_flight.append(pool.submit(_read_in_worker, *task))
            if len(in_flight) >= most_in_flight:
                yield in_flight.popleft().result()
        while in_flight:
            yield in_flight.popleft().result()
    except BrokenExecutor as error:
        raise DocAnalysisError(
            "a worker was killed, perhaps for memory: try fewer --jobs"
        ) from error


class _PageReader:
    """Keeps the last file open, since its next page is likely to be asked for."""

    def __init__(self, make_analyzer: Callable[[], Analyzer], password: str | None) -> None:
        cv2.setNumThreads(1)
        self._analyzer, self._password = make_analyzer(), password
        self._open = ExitStack()
        self._last: tuple[Path, Source] | None = None

    def header(self, path: Path) -> tuple[Document | InputError, int]:
        """The document without its pages, and how many it has."""
        try:
            source = self._source(path)
            return self._analyzer.document(source, []), source.page_count
        except InputError as error:
            return error, 0

    def read(self, path: Path, index: int) -> Page | InputError:
        try:
            return self._analyzer.page(self._source(path), index)
        except InputError as error:
            return error

    def close(self) -> None:
        self._open.close()
        self._last = None

    def _source(self, path: Path) -> Source:
        if self._last is None or self._last[0] != path:
            self.close()
            self._last = path, self._open.enter_context(open_source(path, self._password))
        return self._last[1]


_worker: _PageReader


def _start_worker(make_analyzer: Callable[[], Analyzer], password: str | None) -> None:
    global _worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends the pool.
    _worker = _PageReader(make_analyzer, password)


def _read_in_worker(path: Path, index: int) -> Page | InputError:
    return _worker.read(path, index)
