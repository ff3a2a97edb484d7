"""Options that several commands share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from docanalysis.errors import ModelError

if TYPE_CHECKING:
    from docanalysis.workers.reading import Settings

_FORMATS = "txt json pdf alto page hocr tsv md csv graphml html mermaid dot svg"

DEFAULT_DATABASE = "docanalysis.sqlite"
Database = Annotated[
    str, typer.Option("--db", metavar="DB", help="A SQLite file, a batch's DIR or a database URL.")
]
Models = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Models from `docanalysis train`.")
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="DIR",
        file_okay=False,
        help="Write DIR/<file name>.<format> instead of printing.",
    ),
]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", min=1, help="Worker processes. By default, one a core."),
]
Language = Annotated[
    str | None,
    typer.Option(
        metavar="CODE",
        help="en, fr, de, es, it, pt, zh, or one that --models adds. By default, each page's own.",
    ),
]
LexiconFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Words that may settle doubtful readings.")
]
LexiconDistance = Annotated[
    int, typer.Option(min=0, help="The most edits between a reading and a lexicon word.")
]
StrictLexicon = Annotated[
    bool, typer.Option("--strict-lexicon", help="Replace clear readings too.")
]
Password = Annotated[str | None, typer.Option(help="For encrypted PDFs.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def formats(default: str) -> Any:
    return typer.Option("--formats", "-f", metavar="A,B", help=f"Any of {_FORMATS}. {default}")


def reading_settings(
    models: Path | None,
    language: str | None,
    lexicon: tuple[Path | None, int, bool],
    password: str | None,
    *,
    explain: bool = False,
) -> "Settings":
    """`lexicon` is the file, the distance and whether it is strict."""
    from docanalysis.runtime import text_model
    from docanalysis.workers.reading import Settings

    path, distance, strict = lexicon
    if strict and path is None:
        raise typer.BadParameter("it needs --lexicon FILE", param_hint="--strict-lexicon")
    try:
        text_model(language, models)
    except ModelError as error:
        raise typer.BadParameter(str(error), param_hint="--language") from error
    words = (path.absolute(), distance, strict) if path else None
    return Settings(models and models.absolute(), words, explain, password, language)


def _forkable(workers: int) -> int:
    if workers and not hasattr(os, "fork"):
        raise typer.BadParameter("this system cannot fork processes")
    return workers


Workers = Annotated[
    int, typer.Option(min=0, callback=_forkable, help="Further processes that prepare samples.")
]
