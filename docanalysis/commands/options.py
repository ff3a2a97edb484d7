"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

_Languages = StrEnum("_Languages", ["en", "fr", "de", "es", "it", "pt"])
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
    _Languages | None, typer.Option(help="Optional: one model reads all of these.")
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


def lexicon_settings(
    path: Path | None, distance: int, *, strict: bool
) -> tuple[Path, int, bool] | None:
    if strict and path is None:
        raise typer.BadParameter("it needs --lexicon FILE", param_hint="--strict-lexicon")
    return (path.absolute(), distance, strict) if path else None
