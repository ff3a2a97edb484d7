"""Where guarded calls run: on this machine's cores, or on a Dask cluster."""

import logging
import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from docanalysis.errors import DocAnalysisError
from docanalysis.workers.guard import dismiss_children

#: Calls in flight for each worker, so that none waits for its next.
_IN_FLIGHT = 3


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local_workers(jobs: int) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many calls to keep in flight."""
    executor = ThreadPoolExecutor(jobs)
    try:
        yield executor, _IN_FLIGHT * jobs
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        dismiss_children()


@contextmanager
def cluster_workers(address: str, jobs: int | None) -> Iterator[tuple[Executor, int]]:
    """As `local_workers`. `jobs` is by default the cluster's threads, once it has any."""
    from distributed import Client

    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=15)
    except (OSError, ValueError, TypeError) as error:
        raise DocAnalysisError(f"the Dask scheduler cannot be reached: {error}") from error
    with client:
        client.wait_for_workers(1)
        # A call is run again if its worker is lost, which `retries` does not limit.
        executor = client.get_executor(pure=False, retries=0)
        yield executor, _IN_FLIGHT * (jobs or sum(client.nthreads().values()) or 1)
