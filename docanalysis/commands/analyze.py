"""`docanalysis analyze`."""

import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from docanalysis.commands.common import Models, check_outputs, complain, report
from docanalysis.errors import InputError
from docanalysis.files import write_atomically

Language = StrEnum("Language", ["en", "fr", "de", "es", "it", "pt"])


def analyze(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", readable=False, help="PNG, JPEG, TIFF or PDF."),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="DIR",
            file_okay=False,
            help="Write DIR/<file name>.<format> instead of printing.",
        ),
    ] = None,
    formats: Annotated[
        str | None,
        typer.Option(
            "--formats", "-f", metavar="txt,json", help="By default txt, and with -o both."
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option("--jobs", "-j", min=1, help="Worker processes. By default, one a core."),
    ] = None,
    language: Annotated[
        Language | None, typer.Option(help="Optional: one model reads all of these.")
    ] = None,
    lexicon: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Words that may settle doubtful readings.")
    ] = None,
    lexicon_distance: Annotated[
        int, typer.Option(min=0, help="The most edits between a reading and a lexicon word.")
    ] = 3,
    strict_lexicon: Annotated[
        bool, typer.Option("--strict-lexicon", help="Replace clear readings too.")
    ] = False,
    password: Annotated[str | None, typer.Option(help="For encrypted PDFs.")] = None,
    models: Models = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the evidence that decided each region.")
    ] = False,
) -> None:
    """Read scanned pages.

    Example: docanalysis analyze scan.pdf -o results -f txt,json
    """
    from docanalysis.exports import WRITERS
    from docanalysis.exports.explanation import explanation
    from docanalysis.pipeline import Analyzer
    from docanalysis.text.lexicon import Lexicon
    from docanalysis.workers import analyze_files, usable_cores

    names = [
        name.strip().lower() for name in (formats or ("txt,json" if output else "txt")).split(",")
    ]
    if not set(names) <= WRITERS.keys():
        raise typer.BadParameter(f"the formats are {', '.join(WRITERS)}", param_hint="-f")
    if output is None and len(names) > 1:
        raise typer.BadParameter("several formats need -o DIR", param_hint="-f")
    if strict_lexicon and lexicon is None:
        raise typer.BadParameter("it needs --lexicon FILE", param_hint="--strict-lexicon")
    if output is not None:
        files = list({path.absolute(): path for path in files}.values())
        check_outputs(files, output, names)
        output.mkdir(parents=True, exist_ok=True)
    words = (
        None
        if lexicon is None
        else Lexicon.from_file(lexicon, lexicon_distance, strict=strict_lexicon)
    )

    make_analyzer = partial(Analyzer, models, words, explain=explain)
    failed, separator = False, b""
    for path, result in analyze_files(files, make_analyzer, password, jobs or usable_cores()):
        if isinstance(result, InputError):
            complain(f"{path}: {result}")
            failed = True
            continue
        for name in names:
            if output is None:
                sys.stdout.buffer.write(separator + WRITERS[name](result))
                sys.stdout.buffer.flush()
                separator = b"\f" if name == "txt" else b""
                continue
            try:
                write_atomically(output / f"{path.name}.{name}", WRITERS[name](result))
            except OSError as error:
                complain(f"{output / path.name}.{name}: cannot be written: {error.strerror}")
                failed = True
        if explain:
            report("\n".join([f"{path}:", *explanation(result)]))
    raise typer.Exit(int(failed))
