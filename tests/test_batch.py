"""`batch`, `status` and `search`, on both databases and on a Dask cluster."""

import hashlib
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random
from urllib.parse import unquote
from xml.etree import ElementTree

import psutil
import pytest
from drawing import FIRST, SECOND, blank, page, write
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import text

from docanalysis.archive.search import search
from docanalysis.errors import InputError
from docanalysis.runtime import model_folder
from docanalysis.store.database import open_database
from docanalysis.workers.guard import guarded

PROGRAMS, PAGES = Path(sys.executable).parent, 160
BROKEN = [
    "The miller of Orléans sent his youngest daugh-",
    "ter to the café by the old stone bridge at dawn.",
]


def numbered(number):
    write(image := blank((900, 200)), [f"Entry {1000 + number} of the harbour ledger"], (60, 70))
    return image


def outputs(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and "sqlite" not in path.name)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def status_of(cli, database):
    return json.loads(cli("status", "--db", database, "--json").stdout)


@pytest.fixture
def archive(tmp_path, fonts):
    (folder := tmp_path / "scans" / "box 1").mkdir(parents=True)
    page().save(folder / "2.PNG")
    write(broken := blank(), BROKEN, font=fonts / "LiberationSans-Regular.ttf")
    broken.save(folder / "10.tif")
    page(SECOND).save(
        folder.parent / "año.pdf", save_all=True, append_images=[numbered(1), blank()]
    )
    return folder.parent


def test_a_batch_mirrors_its_folder_and_is_searched(cli, archive, database):
    for stray in ("Thumbs.db", ".DS_Store", "._2.PNG", "notes.txt"):
        (archive / "box 1" / stray).write_text("stray")
    (archive / "box 1" / "loop").symlink_to(archive)
    (archive / "box 1" / "cut.jpg").write_bytes(b"\xff\xd8\xff")
    run = "batch", archive, "-o", (out := archive / "out"), "--db", database
    assert "box 1/cut.jpg: is not an image" in cli(*run, status=1).stderr
    written = outputs(out)
    stems = "box 1/2.PNG", "box 1/10.tif", "año.pdf"
    assert written.keys() == {f"{s}.{e}" for s in stems for e in ("txt", "json")} | {
        "box 1/mets.xml",
        "año.pdf.mets.xml",
    }
    assert (
        written["año.pdf.json"].decode() == cli("analyze", archive / "año.pdf", "-f", "json").stdout
    )
    state = status_of(cli, database)
    assert (state["files"], state["pages"]) == (4, {"done": 5, "pending": 0, "failed": 0})
    assert [own["file"] for own in state["failures"]] == ["box 1/cut.jpg"]
    assert [own["confidence"] for own in state["review"]] == sorted(
        own["confidence"] for own in state["review"]
    )

    [hit] = json.loads(cli("search", "DAUGHTER", "orleans", "--db", database, "--json").stdout)
    assert (hit["file"], hit["page"], hit["box"][0] > 600) == ("box 1/10.tif", 1, True)
    assert "youngest daughter to the café" in hit["snippet"]
    assert cli("search", "1001", "--db", database).stdout.split("\t")[:2] == ["año.pdf", "2"]
    for query, count in (
        ('"stone bridge"', 2),
        ('"bridge stone"', 0),
        ("-ledger*", 1),
        ("'; DROP", 0),
    ):
        assert len(cli("search", query, "--db", database).stdout.splitlines()) == count

    @given(st.text() | st.text("\"'*()&|!:<->\\ aNOTR"))
    def any_query_is_safe(query):
        assert len(search(connection, query, 3)) <= 3

    with open_database(database).connect() as connection:
        any_query_is_safe()

    mets = ElementTree.fromstring(written["box 1/mets.xml"])
    places = [
        unquote(own[0].get("{http://www.w3.org/1999/xlink}href"))
        for own in mets.iterfind(".//{*}file")
    ]
    assert [Path(place).name for place in places[:2]] == ["2.PNG", "10.tif"]
    for place, own in zip(places, mets.iterfind(".//{*}file"), strict=True):
        assert hashlib.sha256((out / "box 1" / place).read_bytes()).hexdigest() == own.get(
            "CHECKSUM"
        )

    again = cli(*run, status=1)
    assert ("pages" in again.stderr, outputs(out)) == (False, written)
    (archive / "box 1" / "cut.jpg").unlink()
    cli(*run)


def test_only_what_changed_is_done_again(cli, archive, database, tmp_path):
    run = "batch", archive, "-o", (out := tmp_path / "out"), "--db", database
    cli(*run)
    (archive / "box 1/2.PNG").rename(archive / "box 1/3.png")
    (out / "año.pdf.txt").unlink()
    assert "pages" not in cli(*run, "-f", "txt,alto").stderr
    assert {"box 1/3.png.txt", "año.pdf.txt", "año.pdf.0003.alto.xml"} <= outputs(out).keys()
    assert cli("search", "village", "--db", database).stdout.split("\t")[0] == "box 1/3.png"

    before = (archive / "box 1/10.tif").stat()
    page(SECOND).save(archive / "box 1/10.tif")
    os.utime(archive / "box 1/10.tif", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "1 of 1 pages" in cli(*run).stderr
    assert (out / "box 1/10.tif.txt").read_text() == "\n".join(SECOND) + "\n"
    assert "Nobody" in (out / "box 1/10.tif.alto.xml").read_text()
    assert cli("search", "daughter", "--db", database).stdout == ""

    shutil.copytree(model_folder("text_hand"), tmp_path / "newer/text")
    assert "pages" not in cli(*run, "--models", tmp_path / "newer").stderr
    assert "5 of 5 pages" in cli(*run, "--models", tmp_path / "newer", "--redo").stderr
    models = json.loads((out / "año.pdf.json").read_bytes())["models"]
    assert models["text"] == models["text_hand"]


def test_a_page_past_its_time_limit_fails_alone_and_is_retried(cli, archive, tmp_path):
    run = "batch", archive, "-o", (out := tmp_path / "out")
    cli(*run)
    page(FIRST[::-1]).save(archive / "new.png")
    assert "new.png: took more than" in cli(*run, "--time-limit", 0.01, status=1).stderr
    cli(*run, status=1)
    assert "failed: new.png" in cli("status", "--db", out).stdout
    cli(*run, "--retry")
    assert (out / "new.png.txt").read_text().splitlines() == FIRST[::-1]


def test_a_call_that_crashes_its_worker_fails_alone():
    with pytest.raises(InputError, match=r"ended its worker 4 times.*Segmentation"):
        guarded(partial(signal.raise_signal, signal.SIGSEGV))
    assert guarded(os.getppid) == os.getpid()


def test_a_full_disk_stops_the_run_and_loses_nothing(cli, archive, tmp_path):
    blank((3000, 3000)).effect_spread(1).save(archive / "z.bmp")
    run = "batch", archive, "-o", tmp_path / "out", "-f", "txt,html"

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (250_000,) * 2)

    assert len(cli(*run, status=1, preexec_fn=little_room).stderr.splitlines()) < 4
    cli(*run)
    cli("batch", archive, "-o", tmp_path / "calm", "-f", "txt,html")
    assert outputs(tmp_path / "out") == outputs(tmp_path / "calm")


@pytest.fixture(scope="module")
def ledger(cli, tmp_path_factory):
    """Many small pages, and what an undisturbed run makes of them."""
    folder = tmp_path_factory.mktemp("ledger")
    (folder / "scans").mkdir()
    for number in range(PAGES // 2):
        numbered(number).save(folder / f"scans/{number}.png")
    numbered(PAGES // 2).save(
        folder / "scans/book.tif",
        save_all=True,
        append_images=list(map(numbered, range(PAGES // 2 + 1, PAGES))),
    )
    cli("batch", folder / "scans", "-o", folder / "calm")
    return folder / "scans", outputs(folder / "calm")


def test_ctrl_c_ends_the_run_and_its_workers_quietly(ledger, tmp_path):
    engine = open_database(str(tmp_path))
    command = [PROGRAMS / "docanalysis", "batch", ledger[0], "-o", tmp_path]
    # A shell makes its background jobs, which this run may be one of, ignore Ctrl-C.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    batch = psutil.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=listen)
    while not pages_done(engine):
        assert batch.poll() is None
        time.sleep(0.002)
    workers = batch.children()
    batch.send_signal(signal.SIGINT)
    assert "Traceback" not in batch.communicate()[1]
    assert (batch.returncode, psutil.wait_procs(workers, 10)[1]) == (130, [])


def test_two_runs_at_once_do_each_page_once(ledger, database, tmp_path):
    command = [
        PROGRAMS / "docanalysis",
        "batch",
        ledger[0],
        "-o",
        tmp_path / "out",
        "--db",
        database,
    ]
    runs = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    logs = "".join(run.communicate()[1] for run in runs)
    assert ([run.returncode for run in runs], logs.count(" pages, ")) == ([0, 0], 1)
    assert len(outputs(tmp_path / "out")) == len(ledger[1])


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address on loopback, and the process that keeps its two workers alive."""
    quiet = {"stderr": subprocess.DEVNULL, "cwd": tmp_path}
    local = (
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "at",
    )
    scheduler = psutil.Popen([PROGRAMS / "dask", "scheduler", "--port", "0", *local], **quiet)
    workers = psutil.Popen(
        [PROGRAMS / "dask", "worker", "--nworkers", "2", "--nthreads", "1", *local], **quiet
    )
    try:
        while not (tmp_path / "at").exists() or not (tmp_path / "at").read_text().endswith("}"):
            assert scheduler.poll() is None
            time.sleep(0.1)
        yield json.loads((tmp_path / "at").read_bytes())["address"], workers
    finally:
        for process in (*workers.children(recursive=True), workers, scheduler):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def survives_kills(cli, ledger, database, out, options=(), keeper=None):
    """Ten times over, kills a worker and then the main process, each at a random moment of work."""
    scans, expected = ledger
    run, random = ["batch", scans, "-o", out, "--db", database, *options], Random(1)
    engine = open_database(database)
    for _ in range(10):
        batch = psutil.Popen([PROGRAMS / "docanalysis", *run], stderr=subprocess.DEVNULL)
        for victims in (
            lambda own=keeper or batch: own.children(recursive=True),
            lambda own=batch: [own],
        ):
            before = pages_done(engine)
            while pages_done(engine) == before:
                assert batch.poll() is None
                time.sleep(0.002)
            time.sleep(random.uniform(0, 0.01))
            with suppress(psutil.NoSuchProcess):
                random.choice([own for own in victims() if is_at_work(own)]).kill()
        assert batch.wait() == -9
        for path in [*out.glob("*.txt"), *out.glob("*.json")]:
            assert path.read_bytes() == expected[path.name]
    assert 20 <= pages_done(engine) < PAGES
    cli(*run)
    found = outputs(out)
    assert found.keys() == expected.keys()
    assert all(found[name] == expected[name] for name in found if "mets" not in name)
    assert status_of(cli, database)["pages"] == {"done": PAGES, "pending": 0, "failed": 0}
    assert (
        len(cli("search", "ledger", "--limit", 999, "--db", database).stdout.splitlines()) == PAGES
    )


def is_at_work(process):
    with suppress(psutil.Error):
        return (command := " ".join(process.cmdline())) and "resource_tracker" not in command


def pages_done(engine):
    with engine.connect() as connection:
        return connection.scalar(text("SELECT count(*) FROM graphs"))


def test_twenty_kills_change_nothing(cli, ledger, database, tmp_path):
    survives_kills(cli, ledger, database, tmp_path / "out")


def test_twenty_kills_on_a_cluster_change_nothing(cli, ledger, cluster, tmp_path):
    address, workers = cluster
    database = str(tmp_path / "cluster.sqlite")
    survives_kills(cli, ledger, database, tmp_path / "out", ["--scheduler", address], workers)
