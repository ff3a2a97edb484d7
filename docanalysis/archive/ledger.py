"""A batch's bookkeeping. The caller commits."""

import json
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, insert, select, true, update

from docanalysis.archive.folders import Found
from docanalysis.archive.pages import store_reading
from docanalysis.archive.search import unindex
from docanalysis.archive.tasks import PageRead
from docanalysis.graph import Document, Page
from docanalysis.pages.sources import file_name
from docanalysis.store.archive_tables import (
    DONE,
    FAILED,
    PENDING,
    Doubt,
    Graph,
    InputFile,
    ModelSet,
    Reading,
    Scan,
)

_SET_READING = update(Reading).where(Reading.id == bindparam("key"))
_SET_FILE = update(InputFile).where(InputFile.id == bindparam("key"))
_PAGES = (
    select(Reading.number, Reading.state, Reading.error, Graph.graph, ModelSet.checksums)
    .outerjoin(Graph)
    .outerjoin(ModelSet)
    .where(Reading.scan_id == bindparam("scan"))
    .order_by(Reading.number)
)
_PENDING = select(Reading.id, Reading.number).where(
    Reading.scan_id == bindparam("scan"), Reading.state == PENDING
)


@dataclass
class Entry:
    """A row of `files`, with its scan's checksum and pages."""

    id: int
    path: Path
    name: str
    size: int
    stamp: str
    scan_id: int | None
    error: str | None
    output: Path
    written: dict[str, Any]
    sha256: str
    page_count: int


class Ledger:
    def __init__(self, connection: Connection, folder: Path) -> None:
        self._connection, self._folder = connection, folder
        self._model_sets: dict[str, int] = {}
        prefix = os.fsencode(os.path.join(folder, ""))  # noqa: PTH118
        self._in_folder = InputFile.path.between(prefix, prefix + b"\xff\xff")
        self._own_scans = Reading.scan_id.in_(select(InputFile.scan_id).where(self._in_folder))

    def entries(self) -> dict[Path, Entry]:
        """The files in the folder, as they were last seen."""
        query = select(InputFile, Scan.sha256, Scan.page_count).outerjoin(Scan)
        rows = self._connection.execute(query.where(self._in_folder).order_by(InputFile.path))
        entries = [Entry(**row._asdict()) for row in rows]
        for entry in entries:
            entry.path, entry.output = _path(entry.path), _path(entry.output)
        return {entry.path: entry for entry in entries}

    def record(
        self,
        found: Found,
        known: Entry | None,
        output: Path,
        content: tuple[str, int] | None,
        error: str | None,
    ) -> None:
        """A new or changed file, with its checksum and pages if it is a scan."""
        scan = self._scan(*content) if content else None
        same = known is not None and known.scan_id == scan
        written = known.written if known and known.output == output else {}
        values = {
            "size": found.size,
            "stamp": found.stamp,
            "scan_id": scan,
            "error": error,
            "output": os.fsencode(output),
            "written": written if same else dict.fromkeys(written),
        }
        if known:
            self._connection.execute(_SET_FILE, values | {"key": known.id})
            return
        name = os.fsencode(found.path.relative_to(self._folder).as_posix()).decode(errors="replace")
        self._connection.execute(
            insert(InputFile), values | {"path": os.fsencode(found.path), "name": name}
        )

    def rivals(self, output: Path) -> Iterator[Path]:
        """The files that are still there and whose results have that name."""
        query = select(InputFile.path).where(
            InputFile.output == os.fsencode(output), InputFile.scan_id.is_not(None)
        )
        return filter(Path.exists, map(_path, self._connection.scalars(query).all()))

    def forget(self, gone: Collection[Entry]) -> None:
        """Of files that are no longer there, keeps only finished ones that have no other copy."""
        copied = select(InputFile.scan_id).group_by(InputFile.scan_id).having(func.count() > 1)
        copies = self._connection.execute(
            select(InputFile.id, InputFile.path, InputFile.scan_id).where(
                InputFile.scan_id.in_(copied)
            )
        ).all()
        present = {scan for _, path, scan in copies if _path(path).exists()}
        unfinished = set(
            self._connection.scalars(select(Reading.scan_id).where(Reading.state != DONE))
            if gone
            else ()
        )
        keys = {key for key, path, scan in copies if scan in present and not _path(path).exists()}
        keys |= {
            own.id for own in gone if own.scan_id is None or own.error or own.scan_id in unfinished
        }
        for key in keys:
            self._connection.execute(delete(InputFile).where(InputFile.id == key))
        orphans = select(Scan.id).where(
            ~select(InputFile.id).where(InputFile.scan_id == Scan.id).exists()
        )
        for scan in self._connection.scalars(orphans).all():
            unindex(self._connection, readings := select(Reading.id).where(Reading.scan_id == scan))
            self._connection.execute(delete(Doubt).where(Doubt.reading_id.in_(readings)))
            self._connection.execute(delete(Graph).where(Graph.id.in_(readings)))
            self._connection.execute(delete(Reading).where(Reading.scan_id == scan))
            self._connection.execute(delete(Scan).where(Scan.id == scan))

    def retry(self) -> None:
        self._reopen(Reading.state == FAILED)

    def redo(self, models: dict[str, str]) -> None:
        """The pages that other models read. Their results stand until new ones come."""
        self._reopen(Reading.model_set_id != self._model_set(models))

    def _reopen(self, chosen: Any) -> None:
        chosen &= self._own_scans
        _outdate(self._connection, select(Reading.scan_id).where(chosen))
        self._connection.execute(update(Reading).where(chosen).values(state=PENDING, error=None))

    def pending_counts(self) -> dict[int, int]:
        """By scan."""
        query = select(Reading.scan_id, func.count()).where(
            Reading.state == PENDING, self._own_scans
        )
        return dict(self._connection.execute(query.group_by(Reading.scan_id)).tuples().all())

    def pending(self, scan_id: int) -> list[tuple[int, int]]:
        """Each reading's id and page number."""
        return sorted(self._connection.execute(_PENDING, {"scan": scan_id}).tuples())

    def finish(self, reading_id: int, read: PageRead) -> None:
        values = {"state": DONE, "model_set_id": self._model_set(read.models)}
        self._connection.execute(_SET_READING, values | {"key": reading_id})
        store_reading(self._connection, reading_id, read.page)

    def fail(self, reading_id: int, reason: str) -> None:
        self._connection.execute(
            _SET_READING, {"key": reading_id, "state": FAILED, "error": reason}
        )

    def document(self, entry: Entry) -> tuple[Document, list[str]] | None:
        """The header, and each page's JSON. None if no page was read."""
        rows = self._connection.execute(_PAGES, {"scan": entry.scan_id}).all()
        if not (models := [row.checksums for row in rows if row.graph]):
            return None
        header = Document(
            source=file_name(entry.path),
            sha256=entry.sha256,
            models=json.loads(models[0]),
            pages=[],
        )
        return header, [
            row.graph or Page.failed(row.number, row.error).model_dump_json() for row in rows
        ]

    def note_written(self, entry: Entry) -> None:
        self._connection.execute(
            _SET_FILE, {"key": entry.id, "written": entry.written, "error": entry.error}
        )

    def _scan(self, sha256: str, page_count: int) -> int:
        if scan := self._connection.scalar(select(Scan.id).filter_by(sha256=sha256)):
            return scan
        added = insert(Scan).values(sha256=sha256, page_count=page_count).returning(Scan.id)
        scan = self._connection.execute(added).scalar_one()
        pages = [{"scan_id": scan, "number": n, "state": PENDING} for n in range(1, page_count + 1)]
        if pages:
            self._connection.execute(insert(Reading), pages)
        return scan

    def _model_set(self, models: dict[str, str]) -> int:
        if (text := json.dumps(models)) not in self._model_sets:
            known = self._connection.scalar(select(ModelSet.id).filter_by(checksums=text))
            added = insert(ModelSet).values(checksums=text).returning(ModelSet.id)
            self._model_sets[text] = known or self._connection.execute(added).scalar_one()
        return self._model_sets[text]


def outdate_corrected(connection: Connection) -> list[Path]:
    """Marks the results of the files with new corrections as out of date, and returns the files."""
    noted = update(Reading).where(Reading.unexported == true()).values(unexported=False)
    return _outdate(connection, set(connection.scalars(noted.returning(Reading.scan_id))))


def _outdate(connection: Connection, scans: Any) -> list[Path]:
    query = select(InputFile.id, InputFile.written, InputFile.path)
    files = connection.execute(query.where(InputFile.scan_id.in_(scans))).all()
    for key, written, _ in files:
        connection.execute(_SET_FILE, {"key": key, "written": dict.fromkeys(written)})
    return [_path(file.path) for file in files]


def _path(stored: bytes | Path) -> Path:
    return Path(os.fsdecode(stored))
