"""The review page's routes, and the guard that keeps other sites out."""

import unicodedata
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, get_args

import fastapi
from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from sqlalchemy import Connection, Engine
from sqlalchemy.orm import Session

from docanalysis.archive.pages import begin_correction, correct, load_page
from docanalysis.archive.search import marks, pages_with
from docanalysis.errors import DatabaseError, DocAnalysisError, InputError, first_fault
from docanalysis.graph import Box, Line, Page, Region, RegionKind
from docanalysis.layout import editing
from docanalysis.review import items, lessons
from docanalysis.review.exporting import Exporter
from docanalysis.review.scans import ScannedPage, Scans, as_jpeg

_FILES = {"page.html": "text/html", "page.css": "text/css", "page.js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_PAGES_FOUND = 20
#: Pixels.
_STRIP_ROWS, _PAGE_SIDE, _PART_SIDE = 64, 2000, 4000
_Key = Annotated[int, fastapi.Path(ge=0, lt=2**31)]


class Change(BaseModel):
    field: editing.Field
    #: None takes an earlier correction back.
    value: str | None = Field(max_length=5000)
    #: Where the browser saw the node. A batch may since have read the page again.
    box: Box


def create_app(
    engine: Engine, models: Path | None, password: str | None, report: Callable[[str], None]
) -> FastAPI:
    scans, exporter = Scans(password), Exporter(engine, password, report)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        exporter.finish()

    def connect() -> Iterator[Connection]:
        with engine.connect() as connection:
            yield connection

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    app.middleware("http")(_guard)
    app.exception_handler(DocAnalysisError)(_explain)
    app.exception_handler(RequestValidationError)(_refuse)
    Database = Annotated[Connection, Depends(connect)]

    @app.get("/")
    @app.get("/{name}")
    def file(name: str = "page.html") -> Response:
        if name not in _FILES:
            raise HTTPException(404)
        return Response((files(__package__) / name).read_bytes(), media_type=_FILES[name])

    @app.get("/api/queue")
    def queue(
        connection: Database,
        confidence: Annotated[float, Query(ge=-1, le=1)] = -1,
        after: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    ) -> Response:
        found = items.queue(connection, (confidence, after))
        return JSONResponse({"items": found, "kinds": get_args(RegionKind)})

    @app.get("/api/search")
    def search(connection: Database, q: str) -> Response:
        found = pages_with(connection, q, _PAGES_FOUND)
        return JSONResponse([asdict(hit) | {"id": reading} for reading, hit in found])

    @app.get("/api/pages/{reading}")
    def whole_page(connection: Database, reading: _Key, q: str = "") -> Response:
        page = _page(connection, reading)
        listed = list(items.page_items(connection, reading, page))
        return JSONResponse({"items": listed, "marks": [page.upright(b) for b in marks(page, q)]})

    @app.get("/images/{reading}")
    @app.get("/images/{reading}/{node}")
    def image(connection: Database, reading: _Key, node: str | None = None) -> Response:
        scan = ScannedPage(_page(connection, reading), scans.view(connection, reading))
        part = _node(scan.page, node) if node else None
        pixels = scan.strip(part, _STRIP_ROWS) if isinstance(part, Line) else scan.upright(part)
        return Response(
            as_jpeg(pixels, _PART_SIDE if part else _PAGE_SIDE), media_type="image/jpeg"
        )

    @app.put("/api/pages/{reading}/{node}")
    def change(connection: Database, reading: _Key, node: str, given: Change) -> Response:
        try:
            view, warning = scans.view(connection, reading), None
        except InputError as error:
            view, warning = None, f"saved, but not as training data: {error}"
        connection.rollback()  # SQLite lets only a fresh transaction wait for its turn to write.
        begin_correction(connection, reading)
        before = _node(_page(connection, reading), node)
        if before.box != given.box:
            raise HTTPException(409, "this page has been read again: reload it")
        number = correct(connection, reading, before, given.field, _checked(before, given))
        page = _page(connection, reading)
        with Session(connection) as session:
            lessons.forget(session, number)
            if view:
                scan = ScannedPage(page, view)
                lessons.learn(session, scan, reading, before, given.field, number, models)
            session.commit()
        connection.commit()
        exporter.ask()
        listed = list(items.page_items(connection, reading, page))
        return JSONResponse({"items": listed, "warning": warning})

    return app


def _checked(node: Line | Region, given: Change) -> str | None:
    if isinstance(node, Line) != (given.field == "text"):
        raise InputError(f"a {node.kind} has no {given.field} to correct")
    if given.value is None:
        return None
    if given.field == "kind" and given.value not in get_args(RegionKind):
        raise InputError(f"the kinds are {', '.join(get_args(RegionKind))}")
    value = " ".join(unicodedata.normalize("NFC", given.value).split())
    if any(unicodedata.category(character) in ("Cc", "Cs", "Cn") for character in value):
        raise InputError("the text holds a control character")
    return value


def _page(connection: Connection, reading: int) -> Page:
    if (page := load_page(connection, reading)) is None:
        raise HTTPException(404, "the archive has no such page")
    return page


def _node(page: Page, node: str) -> Line | Region:
    for own in page.nodes:
        if own.id == node and isinstance(own, Line | Region):
            return own
    raise HTTPException(404, "the page has no such line or region: reload it")


def _explain(_: Request, error: Exception) -> Response:
    return JSONResponse({"detail": str(error)}, 503 if isinstance(error, DatabaseError) else 422)


def _refuse(_: Request, error: Any) -> Response:
    """FastAPI's own answer quotes the input, which need not be fit for JSON."""
    return JSONResponse({"detail": first_fault(error)}, 422)


async def _guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    """Another site can aim a browser here, by a link, a script, or a name that it points at us."""
    host, headers = request.headers.get("host", ""), request.headers
    own = (
        host.partition(":")[0] in ("127.0.0.1", "localhost")
        and headers.get("origin", f"http://{host}") == f"http://{host}"
        and headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    )
    refusal = {"detail": "only the review page itself may ask this"}
    response = await answer(request) if own else JSONResponse(refusal, 403)
    response.headers.update(_HEADERS)
    return response
