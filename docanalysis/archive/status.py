"""How far an archive has come."""

from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from docanalysis.store.archive_tables import DONE, FAILED, PENDING, InputFile, Reading


@dataclass(frozen=True)
class Failure:
    file: str
    #: None if it is the whole file's.
    page: int | None
    reason: str


@dataclass(frozen=True)
class Doubt:
    file: str
    page: int
    confidence: float


@dataclass(frozen=True)
class Status:
    files: int
    #: Pages by state. Copies of one file count once.
    pages: dict[str, int]
    failures: list[Failure]
    #: The least confident first.
    review: list[Doubt]


def failures(connection: Connection) -> list[Failure]:
    files = select(InputFile.name, InputFile.error).where(InputFile.error > "")
    pages = select(InputFile.name, Reading.number, Reading.error).where(Reading.state == FAILED)
    pages = pages.join_from(Reading, InputFile, InputFile.scan_id == Reading.scan_id)
    found = [Failure(name, None, str(reason)) for name, reason in connection.execute(files)]
    found += [Failure(name, page, str(reason)) for name, page, reason in connection.execute(pages)]
    return sorted(found, key=lambda failure: (failure.file, failure.page or 0))


def status(connection: Connection, most: int) -> Status:
    """With the `most` pages that are most in need of review."""
    states = dict(
        connection.execute(select(Reading.state, func.count()).group_by(Reading.state))
        .tuples()
        .all()
    )
    name = select(func.min(InputFile.name)).where(InputFile.scan_id == Reading.scan_id)
    doubts = (
        select(name.scalar_subquery(), Reading.number, Reading.confidence)
        .where(Reading.state == DONE, Reading.confidence >= 0)
        .order_by(Reading.confidence)
        .limit(most)
    )
    failed = failures(connection)
    opened = connection.execute(select(func.count(InputFile.scan_id))).scalar_one()
    unopened = select(func.count()).where(InputFile.scan_id.is_(None), InputFile.error > "")
    return Status(
        opened + connection.execute(unopened).scalar_one(),
        {state: states.get(state, 0) for state in (DONE, PENDING, FAILED)},
        failed,
        [
            Doubt(name, page, confidence or 0)
            for name, page, confidence in connection.execute(doubts)
        ],
    )
