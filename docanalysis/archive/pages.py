"""Each page's graph in the database, with its corrections, its words and its doubts.

The caller commits.
"""

from datetime import UTC, datetime
from functools import cache
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from docanalysis.archive.search import index
from docanalysis.archive.stored_page import StoredPage
from docanalysis.graph import Line, Page, Region
from docanalysis.layout.editing import Edit, Field, edited, same_place
from docanalysis.runtime import TEXT, model_folder
from docanalysis.store.archive_tables import Correction, Doubt, Graph, Reading, Scan
from docanalysis.text.vocabulary import VOCABULARY, Vocabulary

_PLACE = TypeAdapter[Line | Region](Line | Region)
_CORRECTIONS = (
    select(Correction.id, Correction.field, Correction.value, Correction.node)
    .select_from(Reading)
    .join(Scan)
    .join(Correction, (Correction.sha256 == Scan.sha256) & (Correction.page == Reading.number))
    .where(Reading.id == bindparam("reading"))
    .order_by(Correction.id)
)


def store_reading(connection: Connection, reading: int, read: StoredPage) -> None:
    """The machine's new reading of a page, to which its corrections are applied."""
    if edits := _edits(connection, reading):
        _store_edited(connection, reading, read.graph, edits)
    else:
        _store(connection, reading, read, None)


def _store_edited(connection: Connection, reading: int, machine: str, edits: list[Edit]) -> None:
    page = Page.model_validate_json(machine)
    shown = edited(page, edits, _vocabulary()) if edits else page
    _store(connection, reading, StoredPage.of(shown), machine if edits else None)


def _store(connection: Connection, reading: int, shown: StoredPage, machine: str | None) -> None:
    connection.execute(delete(Graph).where(Graph.id == reading))
    connection.execute(insert(Graph), {"id": reading, "graph": shown.graph, "machine": machine})
    connection.execute(update(Reading).filter_by(id=reading).values(confidence=shown.confidence))
    index(connection, reading, shown.terms)
    # Rows that stay keep their ids, and so their places in the queue.
    queued = select(Doubt.node, Doubt.confidence, Doubt.id).filter_by(reading_id=reading)
    old = {(node, confidence): key for node, confidence, key in connection.execute(queued)}
    if gone := [old[own] for own in old.keys() - shown.doubts.items()]:
        connection.execute(delete(Doubt).where(Doubt.id.in_(gone)))
    rows = [
        {"reading_id": reading, "node": node, "confidence": confidence}
        for node, confidence in shown.doubts.items()
        if (node, confidence) not in old
    ]
    if rows:
        connection.execute(insert(Doubt), rows)


def load_page(connection: Connection, reading: int) -> Page | None:
    graph = connection.scalar(select(Graph.graph).filter_by(id=reading))
    return Page.model_validate_json(graph) if graph else None


def begin_correction(connection: Connection, reading: int) -> None:
    """Marks the page's results as out of date. That also locks it against a running batch."""
    connection.execute(update(Reading).filter_by(id=reading).values(unexported=True))


def correct(
    connection: Connection, reading: int, node: Line | Region, field: Field, value: str | None
) -> int:
    """Records what stands at the node's place, or with None forgets what was recorded.

    Returns the correction's id, which is that of the place's earlier one if it had any.
    """
    earlier = {own.number: own.node for own in _edits(connection, reading) if own.field == field}
    place: Any = same_place(node, list(earlier.values()))  # type: ignore[type-var]
    key = next((key for key, own in earlier.items() if own is place), 0)
    said = {"value": value, "made": datetime.now(UTC).replace(tzinfo=None)}
    if value is None:
        connection.execute(delete(Correction).filter_by(id=key))
    elif key:
        connection.execute(update(Correction).filter_by(id=key).values(said))
    else:
        where = select(Scan.sha256, Reading.number).join_from(Reading, Scan)
        sha256, number = connection.execute(where.where(Reading.id == reading)).one()
        read = (node.machine or {}).get(field, getattr(node, field) or "")
        found = {"field": field, "machine": read, "node": node.model_dump(exclude={"machine"})}
        added = insert(Correction).values(sha256=sha256, page=number, **found, **said)
        key = connection.execute(added.returning(Correction.id)).scalar_one()
    uncorrected = select(func.coalesce(Graph.machine, Graph.graph)).where(Graph.id == reading)
    machine = connection.execute(uncorrected).scalar_one()
    _store_edited(connection, reading, machine, _edits(connection, reading))
    return key


def _edits(connection: Connection, reading: int) -> list[Edit]:
    rows = connection.execute(_CORRECTIONS, {"reading": reading})
    return [Edit(row.id, row.field, row.value, _PLACE.validate_python(row.node)) for row in rows]


@cache
def _vocabulary() -> Vocabulary:
    return Vocabulary.load(model_folder(TEXT) / VOCABULARY)
