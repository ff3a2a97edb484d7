"""Runs a call in a child process, which may crash, be killed or hang without harming its caller.

Each thread keeps one child. So any `Executor` of threads, here or in Dask's workers, serves.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from docanalysis.errors import DocAnalysisError, InputError

_Value = TypeVar("_Value")
#: A worker may be killed for another's memory, so a call is blamed only after this many deaths.
_ATTEMPTS = 4
#: A child is replaced after this many calls, which gives back whatever its libraries have hoarded.
_CALLS_PER_CHILD = 1000
_local = threading.local()
_children: "weakref.WeakSet[_Child]" = weakref.WeakSet()


class _Child:
    def __init__(self) -> None:
        program = f"import sys; sys.path.insert(0, sys.argv[1]); import {__name__} as g; g.serve()"
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", program, Path(__file__).parents[2]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent alone.
        )
        self.calls, self.dismissed = 0, False
        self.end = weakref.finalize(self, _end, self.process)
        _children.add(self)

    def ask(self, call: Callable[[], Any], seconds: float | None) -> tuple[Any, Exception | None]:
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        timer = threading.Timer(seconds or threading.TIMEOUT_MAX, self.dismiss)
        timer.daemon = True
        timer.start()
        try:
            self.calls += 1
            self.process.stdin.write(pickle.dumps(call))
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)  # type: ignore[no-any-return]
        finally:
            timer.cancel()

    def dismiss(self) -> None:
        self.dismissed = True
        self.process.kill()


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    with suppress(OSError, ValueError):
        process.communicate()


def _own_child() -> _Child:
    child: _Child | None = getattr(_local, "child", None)
    if (
        not child
        or child.dismissed
        or child.calls >= _CALLS_PER_CHILD
        or child.process.poll() is not None
    ):
        child = _local.child = _Child()
    return child


def guarded(call: Callable[[], _Value], seconds: float | None = None) -> _Value:
    """`call` must be picklable. If it crashes or takes too long, that is raised as `InputError`."""
    for _ in range(_ATTEMPTS):
        child = _own_child()
        try:
            value, error = child.ask(call, seconds)
        except (OSError, EOFError, pickle.UnpicklingError):
            child.end()
            if child.dismissed:
                raise InputError(f"took more than {seconds or 0:g} s") from None
            continue
        if error is not None:
            raise error
        return value  # type: ignore[no-any-return]
    status = child.process.returncode
    cause = signal.strsignal(-status) if status < 0 else f"status {status}"
    raise InputError(
        f"ended its worker {_ATTEMPTS} times, by a crash or for lack of memory ({cause})"
    )


def dismiss_children() -> None:
    """Calls that are running end at once, with an error."""
    for child in list(_children):
        child.dismiss()


def serve() -> None:
    """The child. It ends when its parent closes the pipe, or dies."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not land among the answers.
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):
        while True:
            call = pickle.load(sys.stdin.buffer)
            answer: tuple[Any, Exception | None]
            try:
                answer = call(), None
            except (DocAnalysisError, OSError) as error:
                answer = None, error
            except Exception as error:
                answer = None, InputError(f"could not be read: {type(error).__name__}: {error}")
            answers.write(pickle.dumps(answer))
            answers.flush()
    os._exit(0)
