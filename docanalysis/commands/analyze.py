"""`docanalysis analyze`."""

import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from docanalysis.commands import options
from docanalysis.commands.common import complain, report


def analyze(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", readable=False, help="Images or PDFs; - is standard input."
        ),
    ],
    output: options.Output = None,
    formats: Annotated[str | None, options.formats("By default txt, and with -o txt,json.")] = None,
    jobs: options.Jobs = None,
    language: options.Language = None,
    lexicon: options.LexiconFile = None,
    lexicon_distance: options.LexiconDistance = 3,
    strict_lexicon: options.StrictLexicon = False,
    password: options.Password = None,
    models: options.Models = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the evidence that decided each region.")
    ] = False,
) -> None:
    """Read scanned pages.

    Example: docanalysis analyze scan.pdf -o results -f txt,json,pdf
    """
    from docanalysis.commands.outputs import Outputs
    from docanalysis.exports.explanation import explanation
    from docanalysis.exports.result import Result
    from docanalysis.workers.documents import read_files
    from docanalysis.workers.executors import usable_cores

    words = lexicon, lexicon_distance, strict_lexicon
    settings = options.reading_settings(models, language, words, password, explain=explain)
    with ExitStack() as stack:
        if Path("-") in files:
            piped = Path(stack.enter_context(tempfile.TemporaryDirectory()), "stdin")
            with piped.open("wb") as file:
                shutil.copyfileobj(sys.stdin.buffer, file)
        shown = {piped: Path("stdin")} if Path("-") in files else {}
        files = [piped if path == Path("-") else path for path in files]
        if output is not None:
            files = list({path.absolute(): path for path in files}.values())
        outputs = Outputs(files, files, output, formats or ("txt,json" if output else "txt"))
        for path, result in read_files(files, settings, jobs or usable_cores()):
            if path.is_dir():
                outputs.refuse(path, "is a directory: `docanalysis batch` reads whole folders")
                continue
            outputs.put(path := shown.get(path, path), result)
            if not isinstance(result, Result):
                continue
            if unread := sum(line.unread for page in result.pages for line in page.lines):
                complain(f"{path}: lines left unread, as not in a known script: {unread}")
            if explain:
                report("\n".join([f"{path}:", *explanation(result.pages)]))
    raise typer.Exit(int(outputs.failed))
