"""`docanalysis batch`, `status` and `search`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from docanalysis.commands import options
from docanalysis.commands.common import complain, one_line, print_lines, report

if TYPE_CHECKING:
    from docanalysis.archive.status import Failure

_FAILURES_SHOWN = 20


def batch(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, metavar="FOLDER")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="DIR", file_okay=False, help="Mirrors FOLDER."),
    ],
    formats: Annotated[str, options.formats("")] = "txt,json",
    database: Annotated[
        str | None, typer.Option("--db", metavar="DB", help="By default, a SQLite file in DIR.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Read on this Dask cluster.")
    ] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Try what has failed again.")] = False,
    redo: Annotated[
        bool, typer.Option("--redo", help="Read again what other models read.")
    ] = False,
    time_limit: Annotated[
        float, typer.Option(min=0.001, max=1e6, metavar="SECONDS", help="For one page.")
    ] = 600,
    jobs: options.Jobs = None,
    language: options.Language = None,
    lexicon: options.LexiconFile = None,
    lexicon_distance: options.LexiconDistance = 3,
    strict_lexicon: options.StrictLexicon = False,
    password: options.Password = None,
    models: options.Models = None,
) -> None:
    """Read every scan under a folder. The same command goes on where it stopped.

    Example: docanalysis batch scans -o results -f txt,alto,pdf
    """
    from docanalysis.archive.batch import Batch, Plan
    from docanalysis.archive.status import failures
    from docanalysis.commands.outputs import parse_formats
    from docanalysis.store.database import open_database
    from docanalysis.store.locks import batch_lock
    from docanalysis.workers.executors import cluster_workers, local_workers, usable_cores

    words = lexicon, lexicon_distance, strict_lexicon
    settings = options.reading_settings(models, language, words, password)
    plan = Plan(
        folder.resolve(),
        output.resolve(),
        parse_formats(formats),
        settings,
        time_limit,
        retry,
        redo,
    )
    if plan.folder == plan.output:
        raise typer.BadParameter("the results need a folder of their own", param_hint="-o")
    output.mkdir(parents=True, exist_ok=True)
    engine = open_database(database or str(plan.output))
    workers = (
        cluster_workers(scheduler, jobs) if scheduler else local_workers(jobs or usable_cores())
    )
    with batch_lock(engine, report), engine.connect() as connection:
        (run := Batch(connection, plan, workers, complain)).run()
        failed = failures(connection)
    for failure in failed[:_FAILURES_SHOWN]:
        complain(_described(failure))
    if failed:
        report(f"{len(failed):,} failed: `docanalysis status` lists them, and --retry tries again")
    raise typer.Exit(int(bool(failed) or run.incomplete))


def status(
    database: options.Database = options.DEFAULT_DATABASE,
    review: Annotated[
        int, typer.Option(min=0, max=10**9, help="How many doubtful pages to list.")
    ] = 10,
    as_json: options.AsJson = False,
) -> None:
    """Count a batch's pages, and list its failures and the pages most in need of review.

    Example: docanalysis status --db results
    """
    from docanalysis.archive.status import status
    from docanalysis.store.database import open_database

    with open_database(database, create=False).connect() as connection:
        found = status(connection, review)
    counts = ", ".join(f"{count:,} {state}" for state, count in found.pages.items())
    lines = [f"{found.files:,} files; pages: {counts}"]
    lines += [f"failed: {_described(failure)}" for failure in found.failures]
    lines += [
        f"review: {own.file}: page {own.page}: confidence {own.confidence:.3f}"
        for own in found.review
    ]
    print_lines([json.dumps(asdict(found))] if as_json else list(map(one_line, lines)))


def search(
    words: Annotated[
        list[str],
        typer.Argument(metavar="WORDS...", help='All must be on a page. "A phrase" in quotes.'),
    ],
    database: options.Database = options.DEFAULT_DATABASE,
    limit: Annotated[int, typer.Option(min=1, max=30_000, help="The most pages to list.")] = 20,
    as_json: options.AsJson = False,
) -> None:
    """Find words in a batch, whatever their case, accents or breaks at a line's end.

    Example: docanalysis search harbour light --db results
    """
    from docanalysis.archive.search import search
    from docanalysis.store.database import open_database

    with open_database(database, create=False).connect() as connection:
        hits = search(connection, " ".join(words), limit)
    rows = ((hit.file, str(hit.page), ",".join(map(str, hit.box)), hit.snippet) for hit in hits)
    print_lines(
        [json.dumps(list(map(asdict, hits)))]
        if as_json
        else ["\t".join(map(one_line, row)) for row in rows]
    )
    if len(hits) == limit:
        report(f"these are the first {limit}: --limit gives more")


def _described(failure: "Failure") -> str:
    return f"{failure.file}: " + f"page {failure.page}: " * bool(failure.page) + failure.reason
