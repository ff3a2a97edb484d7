import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pypdfium2
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from sqlalchemy import create_engine, select, text
from sqlalchemy.orm import Session

from docanalysis.store.database import open_database
from docanalysis.store.tables import LabelledLine, LabelledPage

# Tests run side by side, and PyTorch's threads would only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FAIL_ON_SKIP"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def cli():
    """Runs the installed command. No run may end in a traceback."""

    def run(*arguments, status=0, **options):
        program = Path(sys.executable).with_name("docanalysis")
        done = subprocess.run(
            [program, *map(str, arguments)], capture_output=True, encoding="utf-8", **options
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def fonts():
    folder = Path("/usr/share/fonts/truetype/liberation2")
    if not folder.is_dir():
        pytest.skip("needs Debian's fonts-liberation2")
    return folder


@pytest.fixture(scope="session")
def graphviz(fonts):
    if not shutil.which("dot"):
        pytest.skip("needs Graphviz (Debian's graphviz)")


@pytest.fixture(scope="session")
def pdflatex(tmp_path_factory):
    """Typesets a document's body, and returns its first page as an image."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdfLaTeX (Debian's texlive-latex-base)")

    def typeset(body, dpi=300):
        folder = tmp_path_factory.mktemp("tex")
        (folder / "page.tex").write_text(
            r"\documentclass{article}\usepackage{amsmath,amssymb}\pagestyle{empty}"
            rf"\begin{{document}}{body}\end{{document}}"
        )
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "page.tex"]
        done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout
        with closing(pypdfium2.PdfDocument(folder / "page.pdf")) as document:
            return document[0].render(dpi / 72).to_pil().convert("L")

    return typeset


@pytest.fixture(scope="session")
def postgres_server():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if found[-1] is None:
        pytest.skip("needs a PostgreSQL server (Debian's postgresql)")
    programs = Path(found[-1]).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL does not run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", f"-F -h '' -k {folder}", "start")
        yield f"postgresql+psycopg://tester@/{{}}?host={folder}"
        run("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """What `--db` takes, for an empty database of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "a test?.sqlite")
    server, name = request.getfixturevalue("postgres_server"), f"test_{uuid.uuid4().hex}"
    engine = create_engine(server.format("postgres"), isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.execute(text(f"CREATE DATABASE {name}"))
    engine.dispose()
    return server.format(name)


@pytest.fixture
def imported(cli, tmp_path):
    """Imports, and returns the messages, the pages by their path, and the lines of no page."""
    sessions = []

    def run(*arguments, status=0, db=str(tmp_path / "truth.sqlite")):
        said = cli("dataset", "import", *arguments, "--db", db, status=status).stderr
        for earlier in sessions:
            earlier.close()
        sessions.append(session := Session(open_database(db)))
        pages = session.scalars(select(LabelledPage).order_by("id")).all()
        lines = session.scalars(select(LabelledLine).filter_by(page_id=None).order_by("id")).all()
        by_path = {page.name.partition("~")[0]: page for page in pages}
        return SimpleNamespace(said=said, pages=by_path, count=len(pages), lines=lines)

    yield run
    for session in sessions:
        session.close()


@pytest.fixture
def tab():
    """A page in a real browser."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium (Debian's chromium)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page()
