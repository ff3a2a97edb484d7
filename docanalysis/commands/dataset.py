"""`docanalysis dataset`."""

from pathlib import Path
from typing import Annotated

import typer

from docanalysis.commands.common import complain, report, show_progress
from docanalysis.commands.options import DEFAULT_DATABASE, Database, Workers
from docanalysis.errors import InputError

app = typer.Typer(help="Put training data into the database.", no_args_is_help=True)


@app.command()
def synthesise(
    name: Annotated[str, typer.Argument(help="The data set. Its name is also its random seed.")],
    lines: Annotated[int, typer.Option(min=0, help="Fill it up to this many line images.")] = 0,
    pages: Annotated[int, typer.Option(min=0, help="Fill it up to this many pages.")] = 0,
    formulas: Annotated[
        int, typer.Option(min=0, help="Fill it up to this many formulas: typeset, or with --ink.")
    ] = 0,
    diagrams: Annotated[int, typer.Option(min=0, help="Fill it up to this many flowcharts.")] = 0,
    latex: Annotated[
        list[str] | None,
        typer.Option(metavar="SET", help="A data set whose formulas to vary. Repeatable."),
    ] = None,
    ink: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SET", help="Write formulas and lines in this set's strokes. Repeatable."
        ),
    ] = None,
    text: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Prose to typeset. Repeatable.")
    ] = None,
    words: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A word list. Repeatable.")
    ] = None,
    characters: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The characters of another script, to set text in."),
    ] = None,
    family: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A font family for that script. Repeat one to favour it."
        ),
    ] = None,
    maths: Annotated[
        float, typer.Option(min=0, max=1, help="The share of lines and pages with formulas.")
    ] = 0,
    foreign: Annotated[
        float, typer.Option(min=0, max=1, help="The share of pages in scripts that are not read.")
    ] = 0,
    blank: Annotated[
        bool,
        typer.Option("--blank", help="Make empty pages, with their other side showing through."),
    ] = False,
    fonts: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Where fonts are. By default /usr/share."),
    ] = None,
    workers: Workers = 0,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Make labelled lines, pages, formulas and diagrams.

    Example: docanalysis dataset synthesise mine --lines 20000 --pages 100 --text novel.txt
    """
    import cv2
    from sqlalchemy.orm import Session

    from docanalysis.store.database import ensure_dataset, open_database
    from docanalysis.training.synthesis.fill import Materials, fill_diagrams, fill_lines, fill_pages
    from docanalysis.training.synthesis.fill_formulas import aligned_inks, fill_formulas
    from docanalysis.training.synthesis.phrases import Phrases, read_text
    from docanalysis.training.synthesis.recombination import InkBank
    from docanalysis.training.synthesis.script_phrases import ScriptPhrases
    from docanalysis.training.synthesis.typefaces import Catalogue

    if not (lines or pages or formulas or diagrams):
        raise typer.BadParameter("give --lines, --pages, --formulas or --diagrams")
    if bool(characters) != bool(family):
        raise typer.BadParameter("--characters and --family go together")
    cv2.setNumThreads(1)
    with Session(open_database(database)) as session:
        dataset = ensure_dataset(session, name, synthetic=True)
        if formulas:
            reached = fill_formulas(session, dataset, formulas, latex or [], ink or [], workers)
            show_progress(f"{name}: formulas", reached, formulas)
        if lines or pages or diagrams:
            bank = InkBank(aligned_inks(session, ink), []) if ink and lines else None
            wording = text or [], words or []
            script = ScriptPhrases(read_text(characters), *wording) if characters else None
            square = script is not None and script.wide
            catalogue = Catalogue(fonts or [Path("/usr/share")], family or [], square=square)
            materials = Materials(
                catalogue, script or Phrases(*wording), maths, foreign, blank, bank, workers
            )
        for label, count, fill in (
            ("lines", lines, fill_lines),
            ("pages", pages, fill_pages),
            ("diagrams", diagrams, fill_diagrams),
        ):
            if count:
                show_progress(f"{name}: {label}", fill(session, dataset, count, materials), count)


@app.command("import")
def import_(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="FOLDER...", help="Each is one data set. So is a single file."),
    ],
    name: Annotated[
        str | None, typer.Option(help="The data set's name. By default, the folder's.")
    ] = None,
    page_class: Annotated[
        str | None, typer.Option(metavar="print|typescript|form", help="What the pages are.")
    ] = None,
    hold_out: Annotated[
        list[str] | None,
        typer.Option(
            metavar="DOCUMENT", help="Validate on it instead. Repeatable; * and ? are wildcards."
        ),
    ] = None,
    scans: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Where the images are, if not near. Repeatable."),
    ] = None,
    database: Database = DEFAULT_DATABASE,
) -> None:
    """Import labelled pages, lines, formulas or diagrams. Nothing is added twice.

    It takes PAGE, ALTO, line images with .gt.txt, COCO, InkML, LaTeX and our own JSON.

    Example: docanalysis dataset import data/pages/old_books --page-class print
    """
    from collections import Counter

    from sqlalchemy.orm import Session

    from docanalysis.detection.hierarchy import CLASSES
    from docanalysis.store.database import open_database
    from docanalysis.training.importing import Importer, Tally

    if page_class not in (None, *(known := CLASSES.level("page").classes)):
        raise typer.BadParameter(f"the classes are {', '.join(known)}", param_hint="--page-class")
    failed = False
    with Session(open_database(database)) as session:
        importer = Importer(session, page_class, hold_out or [], scans or [])
        for folder in folders:
            counts = Counter({Tally.ADDED: 0})
            try:
                for outcome in importer.add(folder, name):
                    if isinstance(outcome, Tally):
                        counts[outcome] += 1
                    else:
                        complain(str(outcome))
                        failed |= isinstance(outcome, InputError)
            except InputError as error:
                complain(str(error))
                failed = True
            report(f"{folder}: {', '.join(f'{k.value} {n}' for k, n in counts.items())}")
        for remark in importer.settle():
            complain(remark)
    raise typer.Exit(int(failed))


@app.command("list")
def list_(database: Database = DEFAULT_DATABASE) -> None:
    """Count the pages, lines, formulas and diagrams in each data set.

    Example: docanalysis dataset list --db training.sqlite
    """
    from docanalysis.store.database import dataset_sizes, open_database

    sizes = dataset_sizes(open_database(database, create=False))
    for row in [("set", "split", "pages", "lines", "formulas", "diagrams"), *sizes]:
        print(*row, sep="\t")
