"""One batch at a time on a database. The lock goes with its process, however that ends."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Engine, func, select

#: Any number that other programs on the server are unlikely to lock.
_BATCH_KEY = 0x646F63616E01
_RETRY_SECONDS = 0.5


@contextmanager
def batch_lock(engine: Engine, report: Callable[[str], None]) -> Iterator[None]:
    if engine.dialect.name == "sqlite":
        # An empty database beside it, since SQLite's locks work on every system.
        path = f"{Path(engine.url.database or '').resolve()}-lock"
        with closing(sqlite3.connect(path, timeout=0)) as own:
            _wait(lambda: _locks(own), report)
            yield
    else:
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            _wait(
                lambda: bool(connection.scalar(select(func.pg_try_advisory_lock(_BATCH_KEY)))),
                report,
            )
            try:
                yield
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


def _wait(attempt: Callable[[], bool], report: Callable[[str], None]) -> None:
    if not attempt():
        report("another batch is using this database: waiting for it to end")
        while not attempt():
            time.sleep(_RETRY_SECONDS)
