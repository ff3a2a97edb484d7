"""What the page lists: lines and regions, each with what can be corrected in it."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, func, select, tuple_

from docanalysis.archive.pages import load_page
from docanalysis.graph import Line, Page, Region
from docanalysis.store.archive_tables import Doubt, InputFile, Reading

Item = dict[str, Any]
_QUEUE_ITEMS = 8


def queue(connection: Connection, after: tuple[float, int]) -> list[Item]:
    """The least confident items beyond a place in the queue, which each item's `rank` gives."""
    rank = Doubt.confidence, Doubt.id
    query = select(Doubt.reading_id, Doubt.node, *rank).where(tuple_(*rank) > after).order_by(*rank)
    doubts = connection.execute(query.limit(_QUEUE_ITEMS)).all()
    items = {
        (reading, item["node"]): item
        for reading in {doubt.reading_id for doubt in doubts}
        if (page := load_page(connection, reading))
        for item in page_items(connection, reading, page)
    }
    return [items[own[:2]] | {"rank": own[2:]} for own in doubts if own[:2] in items]


def page_items(connection: Connection, reading: int, page: Page) -> Iterator[Item]:
    """In reading order. A region is listed itself if it is a formula or has no lines."""
    names = select(func.min(InputFile.name)).join(Reading, Reading.scan_id == InputFile.scan_id)
    file = connection.scalar(names.where(Reading.id == reading))
    common = {"page": reading, "file": file, "number": page.number, "size": page.upright_size}
    for region in page.regions:
        lines = page.inside(region, Line)
        own = {"node": region.id, "box": region.box, "place": page.upright(region.box)}
        shared = common | {"region": own | {"kind": region.kind, "machine": _read(region, "kind")}}
        if region.kind == "formula":
            yield shared | _item(page, region, "latex")
        elif not lines:
            yield shared | own
        yield from (shared | _item(page, line, "text") for line in lines)


def _item(page: Page, node: Line | Region, field: str) -> Item:
    return {
        "node": node.id,
        "box": node.box,
        "place": page.upright(node.box),
        "field": field,
        "value": getattr(node, field) or "",
        "machine": _read(node, field),
        "confidence": node.confidence,
    }


def _read(node: Line | Region, field: str) -> str | None:
    """What the machine read, if a person has since had a say."""
    return (node.machine or {}).get(field)
