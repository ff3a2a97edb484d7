"""`docanalysis review`."""

import socket
from typing import Annotated

import typer

from docanalysis.commands import options
from docanalysis.commands.common import report
from docanalysis.errors import DocAnalysisError

_LOOPBACK = "127.0.0.1"


def review(
    database: options.Database = options.DEFAULT_DATABASE,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8765,
    models: options.Models = None,
    password: options.Password = None,
) -> None:
    """Correct a batch in the browser, the least confident lines first.

    Example: docanalysis review --db results
    """
    import uvicorn

    from docanalysis.review.server import create_app
    from docanalysis.runtime import TEXT, model_folder
    from docanalysis.store.database import open_database

    model_folder(TEXT, models)
    engine = open_database(database, create=False)
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise DocAnalysisError(f"port {port} cannot be used: give another with --port") from error
    app = create_app(engine, models, password, report)
    report(f"open http://{_LOOPBACK}:{listener.getsockname()[1]}/ in a browser; Ctrl+C stops")
    uvicorn.Server(uvicorn.Config(app, log_level="warning", proxy_headers=False)).run([listener])
