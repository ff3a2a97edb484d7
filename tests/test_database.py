import json
from pathlib import Path

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from drawing import FIRST, blank, page, write
from sqlalchemy import select, text
from sqlalchemy.orm import Session

from docanalysis.errors import DatabaseError
from docanalysis.store import archive_tables
from docanalysis.store.database import open_database
from docanalysis.store.tables import LabelledLine


def test_the_migrations_build_the_declared_schema(database):
    with open_database(database).connect() as connection:
        # The full-text index is not declared, since it differs by database.
        options = {"include_name": lambda name, *_: "page_words" not in (name or "")}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, archive_tables.Base.metadata) == []


def undo_corrections(connection):
    """Back to revision 0004."""
    steps = ["DROP TABLE corrections", "DROP TABLE doubts", "DROP INDEX ix_readings_unexported"]
    columns = "graphs.machine readings.unexported pages.regions_complete"
    for column in f"{columns} runs.data runs.parent runs.curve runs.worse runs.sha256".split():
        steps.append("ALTER TABLE {} DROP COLUMN {}".format(*column.split(".")))
    for step in [*steps, "UPDATE alembic_version SET version_num = '0004'"]:
        connection.execute(text(step))


def test_an_archive_from_before_review_gets_its_queue(cli, database, tmp_path):
    (scans := tmp_path / "scans").mkdir()
    page().resize((350, 150)).save(scans / "coarse.png")
    cli("batch", scans, "-o", tmp_path / "out", "--db", database)
    queue = text("SELECT reading_id, node, confidence FROM doubts ORDER BY node")
    with open_database(database).begin() as connection:
        expected = connection.execute(queue).all()
        undo_corrections(connection)
    with open_database(database).connect() as connection:
        assert connection.execute(queue).all() == expected != []


def test_an_older_database_is_migrated_with_its_data(database):
    with open_database(database).begin() as connection:
        undo_corrections(connection)
        later = "page_words graphs readings model_sets files scans diagrams formulas"
        for table in later.split():
            connection.execute(text(f"DROP TABLE {table}"))
        connection.execute(text("UPDATE alembic_version SET version_num = '0001'"))
        connection.execute(text("INSERT INTO datasets (name, synthetic) VALUES ('old', false)"))
    with open_database(database).connect() as connection:
        assert connection.scalar(text("SELECT name FROM datasets")) == "old"
        assert connection.scalar(text("SELECT count(*) FROM readings")) == 0


def test_a_newer_database_is_refused(database):
    with open_database(database).begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(DatabaseError, match="newer"):
        open_database(database)


def test_databases_that_cannot_be_opened_get_one_line_without_the_password(cli, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Not a database. " * 20)
    unserved = f"postgresql+psycopg://me:secret@/db?host={tmp_path}&password=secret"
    for location in (notes, tmp_path / "absent.sqlite", unserved, "nonsense://me:secret@/db"):
        [line] = cli("dataset", "list", "--db", location, status=1).stderr.splitlines()
        assert "secret" not in line
    assert list(tmp_path.iterdir()) == [notes]


def labelled_page(folder: Path, name, document):
    """Its boxes are as loose as real ones, and reach into the lines above."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = write(image := blank(), FIRST)
    image.save(folder / f"{name}.png")
    lines = []
    for words, line in zip(rows, FIRST, strict=True):
        left, right, base = words[0][0], words[-1][2], min(box[3] for box in words)
        baseline = [[left, base - 4], [right, base - 4]]
        lines.append(
            {"text": line, "box": [left, base - 85, right, base + 20], "baseline": baseline}
        )
    record = {"image": f"{name}.png", "document": document, "complete": True, "lines": lines}
    (folder / f"{name}.json").write_text(json.dumps(record))
    return [line["baseline"][0][1] + 4 for line in lines]


def test_import_finds_the_lines_holds_out_documents_and_adds_nothing_twice(cli, database, tmp_path):
    baselines = labelled_page(tmp_path / "letters" / "train", "1", "kept")
    labelled_page(tmp_path / "letters" / "train", "2", "aside")
    (cut := tmp_path / "cut" / "train").mkdir(parents=True)
    page().crop((95, 100, 900, 146)).save(cut / "1.png")
    (cut / "lines.jsonl").write_text(
        json.dumps({"image": "1.png", "text": FIRST[0], "document": "d"})
    )
    for _ in range(2):
        cli(
            "dataset",
            "import",
            tmp_path / "letters",
            cut.parent,
            "--hold-out",
            "aside",
            "--db",
            database,
        )
    listing = cli("dataset", "list", "--db", database).stdout.splitlines()
    assert listing[1:] == [
        "cut\ttrain\t0\t1\t0\t0",
        "letters\ttrain\t1\t4\t0\t0",
        "letters\tval\t1\t4\t0\t0",
    ]
    with Session(open_database(database)) as session:
        lines = session.scalars(
            select(LabelledLine).filter_by(document="kept").order_by("id")
        ).all()
    assert [np.mean(line.baseline, 0)[1] for line in lines] == pytest.approx(baselines, abs=3)
    assert [line.text_height for line in lines] == pytest.approx([27] * 4, abs=4)


def test_import_lists_bad_records_and_keeps_the_rest(cli, tmp_path):
    for name in ("good", "no_image", "no_json"):
        labelled_page(folder := tmp_path / "letters" / "train", name, "d")
    (folder / "no_image.png").unlink()
    (folder / "no_json.json").write_text("{")
    done = cli("dataset", "import", folder.parent, tmp_path / "absent", status=1, cwd=tmp_path)
    for expected in (
        "no_image.png: No such file",
        "no_json.json: Invalid JSON",
        "added 1",
        "absent: has no",
    ):
        assert expected in done.stderr
