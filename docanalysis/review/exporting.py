"""Writes the results of corrected pages again, while the reviewer goes on."""

import threading
from collections.abc import Callable

from sqlalchemy import Engine

from docanalysis.archive.corrected import export_corrected
from docanalysis.errors import DocAnalysisError
from docanalysis.store.locks import batch_lock

#: Corrections that come within this time of the first are written together.
_PAUSE_SECONDS = 2


class Exporter:
    """What it does not get to stays marked, for its next start or the next batch."""

    def __init__(self, engine: Engine, password: str | None, report: Callable[[str], None]) -> None:
        self._engine, self._password, self._report = engine, password, report
        self._wanted, self._ending = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        self.ask()

    def ask(self) -> None:
        self._wanted.set()

    def finish(self) -> None:
        self._ending.set()
        self.ask()
        self._thread.join()

    def _run(self) -> None:
        last = False
        while not last:
            self._wanted.wait()
            last = self._ending.wait(_PAUSE_SECONDS)
            self._wanted.clear()
            try:
                with (
                    batch_lock(self._engine, self._report, self._ending) as locked,
                    self._engine.connect() as connection,
                ):
                    if locked:
                        export_corrected(connection, self._password, self._report)
            except (DocAnalysisError, OSError) as error:
                self._report(f"the results are not up to date: {error}")
            if self._ending.is_set():
                self.ask()
