"""One batch at a time on a database. The lock goes with its process, however that ends."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event

from sqlalchemy import Engine, func, select

#: Any number that other programs on the server are unlikely to lock.
_BATCH_KEY = 0x646F63616E01
_RETRY_SECONDS = 0.5


@contextmanager
def batch_lock(
    engine: Engine, report: Callable[[str], None], give_up: Event | None = None
) -> Iterator[bool]:
    """Gives whether it has the lock. It waits for that until `give_up` is set."""
    give_up = give_up or Event()
    if engine.dialect.name == "sqlite":
        # An empty database beside it, since SQLite's locks work on every system.
        path = f"{Path(engine.url.database or '').resolve()}-lock"
        with closing(sqlite3.connect(path, timeout=0)) as own:
            yield _wait(lambda: _locks(own), report, give_up)
    else:
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            attempt = select(func.pg_try_advisory_lock(_BATCH_KEY))
            try:
                yield _wait(lambda: bool(connection.scalar(attempt)), report, give_up)
            finally:
                connection.invalidate()


def _locks(connection: sqlite3.Connection) -> bool:
    try:
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise OSError(f"the batch cannot be locked: {error}") from error
        return False
    return True


def _wait(attempt: Callable[[], bool], report: Callable[[str], None], give_up: Event) -> bool:
    if locked := attempt():
        return True
    report("another batch is using this database: waiting for it to end")
    while not (locked or give_up.wait(_RETRY_SECONDS)):
        locked = attempt()
    return locked
