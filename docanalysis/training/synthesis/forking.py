"""Makes samples in several processes, which inherit the fonts and texts that they need."""

from collections.abc import Callable, Iterable, Iterator
from multiprocessing import get_context
from typing import Any, TypeVar

_Made = TypeVar("_Made")
_inherited: list[Callable[[int], Any]] = []


def in_order(make: Callable[[int], _Made], numbers: Iterable[int], workers: int) -> Iterator[_Made]:
    """Without `workers`, in this process."""
    if not workers:
        yield from map(make, numbers)
        return
    with get_context("fork").Pool(workers, _inherited.append, [make]) as pool:
        yield from pool.imap(_make, numbers)


def _make(number: int) -> Any:
    return _inherited[0](number)
