import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from drawing import FIRST, SECOND, blank, page, write

from docanalysis.runtime import model_folder

PROJECT = Path(__file__).parents[1]
FIRST_TEXT, SECOND_TEXT = ("\n".join(lines) + "\n" for lines in (FIRST, SECOND))


@pytest.fixture
def scans(tmp_path):
    page().save(tmp_path / "scan.png")
    page(SECOND).save(tmp_path / "scan.tif")
    return tmp_path / "scan.png", tmp_path / "scan.tif"


def test_the_example_page_through_cli_py():
    command = [sys.executable, "cli.py", "analyze", "examples/page.png"]
    text = subprocess.check_output(command, cwd=PROJECT, encoding="utf-8")
    assert text.startswith(
        "The Harbour Light at Port Ellery\n\nThe lamp was first lit on 14 March 1872"
    )
    assert text.index("could search") < text.index("Votre lumière") < text.index("18 miles")


def test_text_is_printed_with_a_form_feed_between_pages(cli, scans):
    done = cli("analyze", *scans, "--language", "en")
    assert (done.stdout, done.stderr) == (f"{FIRST_TEXT}\f{SECOND_TEXT}", "")


def test_standard_input_is_read(cli, scans):
    with scans[1].open("rb") as file:
        assert cli("analyze", "-", stdin=file).stdout == SECOND_TEXT


def test_results_are_named_after_their_inputs(cli, scans, tmp_path):
    out = tmp_path / "new" / "out"
    assert cli("analyze", *scans, "-o", out, "-f", "txt,json").stdout == ""
    names = [f"scan.{kind}.{format}" for kind in ("png", "tif") for format in ("json", "txt")]
    assert sorted(path.name for path in out.iterdir()) == names
    assert (out / "scan.tif.txt").read_text() == SECOND_TEXT
    graph = json.loads((out / "scan.png.json").read_bytes())
    assert graph.keys() == {"format_version", "source", "sha256", "models", "pages"}
    [first] = graph["pages"]
    assert first.keys() == {
        "number",
        "width",
        "height",
        "dpi",
        "rotation",
        "skew",
        "confidence",
        "nodes",
        "edges",
    }
    region, line, word = first["nodes"][:3]
    assert region.keys() == {"id", "kind", "box", "probability"}
    assert line.keys() == {"id", "kind", "box", "text", "baseline", "confidence"}
    assert word.keys() == {"id", "kind", "box", "text", "confidence"}
    assert first["edges"][0] == {"source": "p1-r1", "target": "p1-l1", "kind": "contains"}


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_bad_file_gets_one_line_and_the_rest_are_read(cli, scans, tmp_path, jobs):
    page().save(tmp_path / "fax.tif", compression="tiff_lzw", save_all=True, append_images=[page()])
    contents = {
        "empty.png": b"",
        "notes.pdf": b"Not a scan.",
        "short.png": scans[0].read_bytes()[:3000],
        "short.tif": (tmp_path / "fax.tif").read_bytes()[:-60],
    }
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "folder").mkdir()
    bad = ["missing\n.png", "folder", *contents]
    done = cli("analyze", *bad, *scans, *scans, "--jobs", jobs, status=1, cwd=tmp_path)
    whole_and_lost_page = [FIRST_TEXT, ""]
    assert done.stdout == "\f".join(whole_and_lost_page + [FIRST_TEXT, SECOND_TEXT] * 2)
    causes = ["No such file", "batch` reads", "is empty", "not an image", "cut short", "cut short"]
    for line, name, cause in zip(done.stderr.splitlines(), bad, causes, strict=True):
        assert line.startswith(f"docanalysis: {repr(name)[1:-1]}: ")
        assert cause in line


def test_a_page_in_an_unknown_script_is_not_passed_off_as_blank(cli, fonts, tmp_path):
    lines = ["Река поднялась за ночь, и к утру нижняя дорога ушла под воду."] * 4
    write(image := blank(), lines, font=fonts / "LiberationSerif-Regular.ttf")
    image.save(tmp_path / "scan.png")
    done = cli("analyze", "scan.png", cwd=tmp_path)
    assert done.stderr == "docanalysis: scan.png: lines left unread, as not in a known script: 4\n"


def test_workers_give_the_same_result_as_one_process(cli, scans, tmp_path):
    page().save(tmp_path / "book.pdf", save_all=True, append_images=[page(SECOND), page()] * 3)
    arguments = "analyze", tmp_path / "book.pdf", *scans, "-f", "json"
    alone = cli(*arguments, "--jobs", 1).stdout
    assert [len(json.loads(line)["pages"]) for line in alone.splitlines()] == [7, 1, 1]
    assert cli(*arguments, "--jobs", 2).stdout == alone


def test_explain_names_the_modules_that_decided(cli, scans):
    done = cli("analyze", scans[0], "--explain", "-f", "json")
    evidence = json.loads(done.stdout)["pages"][0]["nodes"][0]["evidence"]
    assert evidence["line.reading"] > 3
    assert {"component.core", "region.placement", "region_link.margins"} <= evidence.keys()
    assert "p1-r1 text p=" in done.stderr
    assert "line.reading +" in done.stderr


def test_a_lexicon_changes_clear_words_only_when_strict(cli, scans, tmp_path):
    (words := tmp_path / "words.txt").write_text("throughs\nVillagers\n")
    arguments = "analyze", scans[0], "--lexicon", words
    assert cli(*arguments).stdout == FIRST_TEXT
    strict = cli(*arguments, "--strict-lexicon").stdout
    assert strict == FIRST_TEXT.replace("through", "throughs").replace("village", "Villagers")


@pytest.mark.parametrize(
    "options",
    [
        ["-f", "doc"],
        ["-f", "txt,json"],
        ["-f", "pdf"],
        ["--jobs", 0],
        ["--language", "xx"],
        ["--strict-lexicon"],
    ],
)
def test_wrong_usage_exits_with_2(cli, scans, options):
    assert cli("analyze", scans[0], *options, status=2).stdout == ""


def test_no_output_is_shared_and_no_input_overwritten(cli, scans, tmp_path):
    (tmp_path / "other").mkdir()
    twin = shutil.copy(scans[0], tmp_path / "other")
    assert "share an output" in cli("analyze", scans[0], twin, "-o", tmp_path, status=2).stderr
    victim = shutil.copy(scans[0], tmp_path / "scan.png.txt")
    assert "overwrite" in cli("analyze", scans[0], victim, "-o", tmp_path, status=2).stderr
    assert victim.read_bytes() == scans[0].read_bytes()


@pytest.mark.parametrize("file", ["text/network.onnx", "text/vocabulary.npz", "detector/links.npz"])
def test_a_damaged_model_is_named(cli, scans, tmp_path, file):
    name = file.partition("/")[0]
    shutil.copytree(model_folder(name), tmp_path / "models" / name)
    (tmp_path / "models" / file).write_bytes(b"damaged")
    done = cli("analyze", scans[0], "--models", tmp_path / "models", status=1)
    assert f"{name}: cannot load the model" in done.stderr


def test_a_folder_without_models_is_refused(cli, scans, tmp_path):
    assert "no model folder" in cli("analyze", scans[0], "--models", tmp_path, status=1).stderr


def test_reading_imports_no_training_or_database_library(cli, scans):
    done = cli("analyze", scans[0], env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "pgmpy", "pandas", "sqlalchemy", "scipy", "pikepdf"}
