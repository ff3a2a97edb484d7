"""How far a stage of a batch has come: one line that changes on a terminal, and else a log."""

import sys
import time
from datetime import timedelta

_TERMINAL_SECONDS, _LOG_SECONDS = 0.3, 30


class Progress:
    def __init__(self, unit: str, total: int) -> None:
        self._unit, self._total, self.done = unit, total, 0
        self._began = self._shown = time.monotonic()
        self._terminal = sys.stderr.isatty()

    def advance(self) -> None:
        self.done, now = self.done + 1, time.monotonic()
        last = self.done == self._total
        if last or now - self._shown > (_TERMINAL_SECONDS if self._terminal else _LOG_SECONDS):
            rate, self._shown = self.done / max(now - self._began, 1e-3), now
            left = timedelta(seconds=round((self._total - self.done) / rate))
            line = (
                f"{self.done:,} of {self._total:,} {self._unit}, {rate:.1f} a second, {left} left"
            )
            start, end = ("\r\x1b[K", "\n" * last) if self._terminal else ("", "\n")
            print(start + line, end=end, file=sys.stderr, flush=True)
