"""Reads many files, with their pages spread over workers, and returns them in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from docanalysis.errors import InputError
from docanalysis.exports.result import Result, SpooledPages
from docanalysis.graph import Document, Page
from docanalysis.layout.continuations import link_across
from docanalysis.pages.sources import file_name
from docanalysis.workers.executors import local_workers
from docanalysis.workers.guard import guarded
from docanalysis.workers.reading import Settings, analyzer, close_source, inspect, read_page

#: Starting workers takes about as long as reading this many pages.
_PAGES_WITHOUT_WORKERS = 4
#: For one page. The rest of its work is in Python, and takes turns.
_MOST_THREADS = 4
_Value = TypeVar("_Value")


def read_files(
    paths: Sequence[Path], settings: Settings, jobs: int
) -> Iterator[tuple[Path, Result | InputError]]:
    """A file that cannot be opened yields its error, and the rest go on."""
    with ExitStack() as stack:
        stack.callback(close_source)
        yield from _read_files(stack, paths, settings, jobs)


def _read_files(
    stack: ExitStack, paths: Sequence[Path], settings: Settings, jobs: int
) -> Iterator[tuple[Path, Result | InputError]]:
    inspected = [_attempt(partial(inspect, settings, path)) for path in paths]
    counts = [0 if isinstance(own, InputError) else own[1] for own in inspected]
    spread = jobs > 1 and sum(counts) > _PAGES_WITHOUT_WORKERS
    settings = replace(settings, threads=1 if spread else min(jobs, _MOST_THREADS))
    models = analyzer(settings).models
    calls = (
        partial(read_page, settings, path, index)
        for path, count in zip(paths, counts, strict=True)
        for index in range(count)
    )
    outcomes = map(_attempt, calls)
    if spread:
        workers = stack.enter_context(local_workers(min(jobs, sum(counts) // 2)))
        outcomes = _in_order(*workers, calls)  # type: ignore[assignment]
    for path, own, count in zip(paths, inspected, counts, strict=True):
        if isinstance(own, InputError):
            yield path, own
            continue
        pages = (
            Page.failed(number, str(page)) if isinstance(page, InputError) else page
            for number, page in enumerate(islice(outcomes, count), 1)
        )
        header = Document(source=file_name(path), sha256=own[0], models=models, pages=[])
        yield path, Result(header, SpooledPages(link_across(pages)), path, settings.password)


def _attempt(call: Callable[[], _Value]) -> _Value | InputError:
    try:
        return call()
    except InputError as error:
        return error


def _in_order(
    executor: Executor, window: int, calls: Iterable[Callable[[], Page]]
) -> Iterator[Page | InputError]:
    in_flight: deque[Future[Page]] = deque()
    for call in calls:
        in_flight.append(executor.submit(guarded, call))
        if len(in_flight) >= window:
            yield _attempt(in_flight.popleft().result)
    while in_flight:
        yield _attempt(in_flight.popleft().result)
