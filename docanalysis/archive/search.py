"""Full-text search: FTS5 in SQLite, and a `tsvector` in PostgreSQL."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from sqlalchemy import (
    Connection,
    Select,
    bindparam,
    column,
    delete,
    literal_column,
    select,
    table,
    text,
)

from docanalysis.archive.terms import halves, searchable, terms
from docanalysis.graph import Box, Page
from docanalysis.graph.spacing import join_words
from docanalysis.store.archive_tables import Graph, InputFile, Reading

_WORDS = table("page_words", column("rowid"), column("words"))
#: Words on either side of a hit.
_CONTEXT = 6
_MOST_TERMS = 64
#: In PostgreSQL, common words are found soonest by going through the first pages.
_EARLY_PAGES = 2_000
#: A `tsvector` keeps no later places than this, nor more for one term.
_LAST_PLACE, _MOST_PLACES = 16_383, 255


@dataclass(frozen=True)
class Hit:
    file: str
    page: int
    box: Box
    snippet: str


def index(connection: Connection, reading_id: int, page_terms: str) -> None:
    unindex(connection, [reading_id])
    statement = "INSERT INTO page_words (rowid, words) VALUES (:id, {})"
    if connection.dialect.name == "sqlite":
        connection.execute(
            text(statement.format(":words")), {"id": reading_id, "words": page_terms}
        )
        return
    # Written out, since PostgreSQL's own parser would part the terms again in its own way.
    places = defaultdict(list)
    for place, term in enumerate(page_terms.split(), 1):
        places[term].append(str(min(place, _LAST_PLACE)))
    vector = " ".join(f"'{term}':{','.join(own[:_MOST_PLACES])}" for term, own in places.items())
    connection.execute(
        text(statement.format("CAST(:words AS tsvector)")), {"id": reading_id, "words": vector}
    )


def unindex(connection: Connection, reading_ids: Sequence[int] | Select[Any]) -> None:
    connection.execute(delete(_WORDS).where(_WORDS.c.rowid.in_(reading_ids)))


def search(connection: Connection, query: str, limit: int) -> list[Hit]:
    """The pages that have every word and quoted phrase of the query, in the archive's order."""
    return [hit for _, hit in pages_with(connection, query, limit)]


def pages_with(connection: Connection, query: str, limit: int) -> list[tuple[int, Hit]]:
    """As `search`, with the id of each page's reading."""
    if not (phrases := _phrases(query)):
        return []
    # A term has only letters and digits, so nothing in it means anything to either syntax.
    if sqlite := connection.dialect.name == "sqlite":
        wanted = " ".join(f'"{" ".join(phrase)}"' for phrase in phrases)
        matches = literal_column("page_words").op("MATCH")(bindparam("wanted", wanted))
    else:
        wanted = " & ".join(" <-> ".join(f"'{term}'" for term in phrase) for phrase in phrases)
        matches = text("words @@ CAST(:wanted AS tsquery)").bindparams(wanted=wanted)  # type: ignore[assignment]
    page = _WORDS.c.rowid
    matching = select(page).where(matches).limit(limit)
    early = matching if sqlite else matching.where(page < _EARLY_PAGES)
    found = list(connection.scalars(early.order_by(page)))
    if len(found) < limit and not sqlite:
        # The sum keeps PostgreSQL from going through every page in order, with its index unused.
        found = list(connection.scalars(matching.order_by(page + 0)))
    rows = connection.execute(
        select(Reading.id, InputFile.name, Graph.graph)
        .join_from(Reading, Graph)
        .join(InputFile, InputFile.scan_id == Reading.scan_id)
        .where(Reading.id.in_(found))
        .order_by(Reading.id, InputFile.id)
    )
    hits = (
        (reading, Hit(name, own.number, box, snippet))
        for reading, name, graph in rows
        for own in [Page.model_validate_json(graph)]
        for box, snippet in islice(_places(own, phrases[:1]), 1)
    )
    return list(islice(hits, limit))


def marks(page: Page, query: str) -> list[Box]:
    """Every place where a word or a phrase of the query stands."""
    return [box for box, _ in _places(page, _phrases(query))]


def _phrases(query: str) -> list[list[str]]:
    parts = query.split('"')
    pieces = [
        piece for n, part in enumerate(parts) for piece in ([part] if n % 2 else part.split())
    ]
    return [own[:_MOST_TERMS] for piece in pieces if (own := terms(piece))][:_MOST_TERMS]


def _places(page: Page, phrases: list[list[str]]) -> Iterator[tuple[Box, str]]:
    """Each with the words round it."""
    words = [*searchable(page), *halves(page)] if phrases else []
    placed = [(term, number) for number, (_, word) in enumerate(words) for term in terms(word)]
    found = [term for term, _ in placed]
    for phrase, start in product(phrases, range(len(found))):
        if found[start : start + len(phrase)] == phrase:
            first, last = placed[start][1], placed[start + len(phrase) - 1][1]
            x0s, y0s, x1s, y1s = zip(
                *(node.box for node, _ in words[first : last + 1]), strict=True
            )
            around = words[max(first - _CONTEXT, 0) : last + 1 + _CONTEXT]
            yield (min(x0s), min(y0s), max(x1s), max(y1s)), join_words(word for _, word in around)
