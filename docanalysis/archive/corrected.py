"""Brings the results of corrected pages up to date, between batches."""

from collections.abc import Callable

from sqlalchemy import Connection

from docanalysis.archive import tasks
from docanalysis.archive.folders import stamp_of
from docanalysis.archive.ledger import Entry, Ledger, outdate_corrected
from docanalysis.archive.mets import write_mets
from docanalysis.errors import InputError
from docanalysis.workers.reading import Settings


def export_corrected(
    connection: Connection, password: str | None, complain: Callable[[str], None]
) -> None:
    """Writes again the results of the files with new corrections. Needs the batch's lock."""
    paths, settings = outdate_corrected(connection), Settings(password=password)
    connection.commit()
    for folder in {path.parent for path in paths}:
        ledger = Ledger(connection, folder)
        entries = {path: own for path, own in ledger.entries().items() if path.parent == folder}
        for path in entries.keys() & paths:
            try:
                _export(ledger, entries[path], settings)
            except InputError as error:
                complain(f"{path}: {error}")
            connection.commit()
        write_mets(entries.values())


def _export(ledger: Ledger, entry: Entry, settings: Settings) -> None:
    if not entry.path.is_file() or stamp_of(entry.path.stat()) != entry.stamp:
        raise InputError("has moved or changed: the next batch writes its results")
    # Results without the pending pages would pass for up to date once those are read.
    if entry.scan_id and ledger.pending(entry.scan_id):
        raise InputError("has pages still to be read: the next batch writes its results")
    if document := ledger.document(entry):
        formats = sorted(entry.written)
        entry.written = tasks.export(settings, entry.path, *document, formats, entry.output)
        ledger.note_written(entry)
