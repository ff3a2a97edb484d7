"""Brings a folder's results up to date. Each step is committed, so a run can stop anywhere."""

import os
import shutil
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection

from docanalysis.archive import tasks
from docanalysis.archive.folders import SCAN_SUFFIXES, Found, walk
from docanalysis.archive.ledger import Entry, Ledger, outdate_corrected
from docanalysis.archive.mets import write_mets
from docanalysis.archive.progress import Progress
from docanalysis.errors import DocAnalysisError, InputError
from docanalysis.workers.guard import guarded
from docanalysis.workers.reading import Settings, analyzer, inspect

#: Bytes that can be read in a second from the slowest disk.
_SLOWEST_DISK = 5_000_000
#: How often a cluster may lose a call, with the workers that ran it.
_MOST_LOSSES = 5


@dataclass(frozen=True)
class Plan:
    #: Absolute.
    folder: Path
    output: Path
    formats: list[str]
    settings: Settings
    #: For one page.
    seconds: float
    retry: bool = False
    redo: bool = False


class _Job(NamedTuple):
    call: Callable[[], Any]
    seconds: float
    #: Takes what the call returned, or its `InputError`.
    settle: Callable[[Any], None]
    losses: int = 0


class Batch:
    """`workers` is entered only if there is work."""

    def __init__(
        self,
        connection: Connection,
        plan: Plan,
        workers: AbstractContextManager[tuple[Executor, int]],
        complain: Callable[[str], None],
    ) -> None:
        self._connection, self._plan, self._complain = connection, plan, complain
        self._ledger, self._scratch = Ledger(connection, plan.folder), plan.output / ".partial"
        self._stack, self._start_workers = ExitStack(), workers
        self._workers: tuple[Executor, int] | None = None
        #: Jobs that finished ones have made possible. They go first, so that results appear early.
        self._urgent: deque[_Job] = deque()
        #: Whether some part of the folder could not be looked at.
        self.incomplete = False

    def run(self) -> None:
        analyzer(self._plan.settings)  # So that a bad model or lexicon is not blamed on each page.
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir(parents=True, exist_ok=True)
        with self._stack:
            present = self._take_stock()
            entries = [own for path, own in self._ledger.entries().items() if own.scan_id]
            self._do(self._readings([entry for entry in entries if entry.path in present]))
        mine = (entry for entry in entries if entry.output.is_relative_to(self._plan.output))
        write_mets(mine, self._scratch)
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _take_stock(self) -> set[Path]:
        """Records what is new or changed, and returns what is there."""
        plan, known = self._plan, self._ledger.entries()
        present, changed, names = set(), [], dict[str, Path]()
        for found in walk(plan.folder, plan.output, self._unreachable):
            present.add(found.path)
            output, entry = plan.output / found.path.relative_to(plan.folder), known.get(found.path)
            # Many file systems do not tell capitals from small letters.
            twin = names.setdefault(str(output).casefold(), found.path)
            now = found.size, found.stamp, output
            same = entry and (entry.size, entry.stamp, entry.output) == now
            if not same or (plan.retry and entry and entry.error):
                changed.append((found, entry, output, twin))
        progress = Progress("files opened", len(changed))
        self._do(
            _Job(
                partial(inspect, plan.settings, found.path),
                plan.seconds + found.size / _SLOWEST_DISK,
                partial(self._opened, progress, found, entry, output, twin),
            )
            for found, entry, output, twin in changed
        )
        self._ledger.forget(
            [] if self.incomplete else [known[path] for path in known.keys() - present]
        )
        if plan.retry:
            self._ledger.retry()
        if plan.redo:
            self._ledger.redo(analyzer(plan.settings).models)
        outdate_corrected(self._connection)
        self._connection.commit()
        return present

    def _unreachable(self, error: OSError) -> None:
        self._complain(f"{error.filename}: {error.strerror}")
        self.incomplete = True

    def _opened(
        self,
        progress: Progress,
        found: Found,
        entry: Entry | None,
        output: Path,
        twin: Path,
        content: tuple[str, int] | InputError,
    ) -> None:
        plan = self._plan
        if isinstance(content, InputError):
            error = str(content) if found.path.suffix.lower() in SCAN_SUFFIXES else None
        elif rivals := {twin, *self._ledger.rivals(output)} - {found.path}:
            rival = os.fsencode(min(rivals)).decode(errors="replace")
            error = f"would share its results with {rival}"
        elif output.is_relative_to(plan.folder) and not plan.output.is_relative_to(plan.folder):
            error = "would have its results among the inputs"
        else:
            error = None
        scan = None if error or isinstance(content, InputError) else content
        self._ledger.record(found, entry, output, scan, error)
        progress.advance()

    def _readings(self, entries: list[Entry]) -> Iterator[_Job]:
        left, copies = self._ledger.pending_counts(), defaultdict(list)
        for entry in entries:
            copies[entry.scan_id or 0].append(entry)
        progress = Progress("pages", sum(left.get(scan, 0) for scan in copies))

        def settle(scan: int, reading: int, read: tasks.PageRead | InputError) -> None:
            if isinstance(read, InputError):
                self._ledger.fail(reading, str(read))
            else:
                self._ledger.finish(reading, read)
            progress.advance()
            left[scan] -= 1
            self._urgent.extend(() if left[scan] else self._exports(copies[scan]))

        for scan, (first, *_) in copies.items():
            if scan not in left:
                yield from self._exports(copies[scan])
                continue
            for reading, number in self._ledger.pending(scan):
                call = partial(tasks.read, self._plan.settings, first.path, first.size, number)
                yield _Job(call, self._plan.seconds, partial(settle, scan, reading))

    def _exports(self, copies: list[Entry]) -> Iterator[_Job]:
        plan = self._plan
        for entry in copies:
            # Formats of earlier runs are kept up to date too.
            formats = sorted({*plan.formats, *entry.written})
            formats = [name for name in formats if not _is_written(entry, name)]
            if formats and (document := self._ledger.document(entry)):
                export = partial(tasks.export, plan.settings, entry.path, *document)
                call = partial(export, formats, entry.output, self._scratch)
                yield _Job(call, plan.seconds * entry.page_count, partial(self._exported, entry))

    def _exported(self, entry: Entry, written: dict[str, Any] | InputError) -> None:
        entry.error = str(written) if isinstance(written, InputError) else None
        entry.written |= {} if isinstance(written, InputError) else written
        self._ledger.note_written(entry)

    def _do(self, jobs: Iterable[_Job]) -> None:
        waiting, running = iter(jobs), dict[Future[Any], _Job]()
        while True:
            while not (self._workers and len(running) >= self._workers[1]):
                if (job := self._urgent.popleft() if self._urgent else next(waiting, None)) is None:
                    break
                self._workers = self._workers or self._stack.enter_context(self._start_workers)
                running[self._workers[0].submit(guarded, job.call, job.seconds)] = job
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                self._settle(running.pop(future), future)
            self._connection.commit()

    def _settle(self, job: _Job, future: Future[Any]) -> None:
        try:
            outcome = future.result()
        except InputError as error:
            outcome = error
        except (DocAnalysisError, OSError):
            raise
        except Exception as error:  # Dask has many ways to say that it lost a call.
            if job.losses >= _MOST_LOSSES:
                raise DocAnalysisError(f"the cluster keeps losing work: {error!r}") from error
            self._urgent.append(job._replace(losses=job.losses + 1))
            return
        job.settle(outcome)


def _is_written(entry: Entry, name: str) -> bool:
    try:
        files = entry.written[name]
        return all(
            Path(f"{entry.output}.{suffix}").stat().st_size == size for suffix, size, *_ in files
        )
    except (KeyError, TypeError, OSError):
        return False
