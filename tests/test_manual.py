"""What a newcomer meets first: the help, the manual's examples, and extras that are missing."""

import os
import re
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from drawing import FIRST, page
from handwriting import inkml, strokes, written
from sketching import printed_chart

from docanalysis.commands import COMMANDS

PROJECT = Path(__file__).parents[1]
MANUAL = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def blocks(language):
    return [
        pytest.param(block, id=path.name)
        for path in MANUAL
        for block in re.findall(f"```{language}\n(.*?)```", path.read_text("utf-8"), re.DOTALL)
    ]


def check_options(cli, line):
    """Unknown commands and options are refused before the help is shown."""
    cli(*shlex.split(line.partition(" > ")[0], comments=True)[1:], "--help")


@pytest.mark.parametrize("code", blocks("python"))
def test_the_manuals_python_runs_as_it_stands(code, graphviz, tmp_path):
    page().save(tmp_path / "scan.pdf")
    (tmp_path / "notes.inkml").write_bytes(inkml(strokes(written("x+1"))))
    for name in ("chart.png", "flowchart.png"):
        printed_chart().save(tmp_path / name)
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.mark.parametrize("script", blocks("sh"))
def test_the_manuals_commands_have_the_options_that_it_gives(cli, script):
    for line in re.findall(r"\bdocanalysis .*", script.replace("\\\n", "")):
        check_options(cli, line)


@pytest.mark.parametrize(
    "command", ["", *COMMANDS, "dataset import", "dataset list", "dataset synthesise"]
)
def test_every_help_has_an_example_on_one_line(cli, command):
    said = cli(*command.split(), "--help").stdout
    [example] = re.findall(f"Example: (docanalysis {command}.*)\n(?:\n|$)", said)
    check_options(cli, example)


def test_the_program_gives_its_version_and_whole_summaries_of_its_commands(cli):
    assert cli("--version").stdout == f"docanalysis {version('docanalysis')}\n"
    listed = cli("--help").stdout.partition("Commands:")[2]
    assert all(f"  {name} " in listed for name in COMMANDS)
    assert "..." not in listed


@pytest.mark.parametrize(
    ("extra", "package", "command"),
    [
        ("train", "torch", "train text --from text -o mine"),
        ("cluster", "distributed", "batch . -o results --scheduler inproc://none"),
        ("postgres", "psycopg", "status --db postgresql://me@/archive?host={}"),
    ],
)
def test_a_missing_extra_is_named(cli, tmp_path, extra, package, command):
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.modules[{package!r}] = None")
    without = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = cli(*command.format(tmp_path).split(), status=1, cwd=tmp_path, env=without)
    assert done.stderr.endswith(f'pip install "docanalysis[{extra}]"\n')


def test_evaluate_says_how_to_get_something_to_measure(cli, tmp_path):
    (folder := tmp_path / "lines" / "train").mkdir(parents=True)
    cli("batch", folder, "-o", tmp_path)
    assert "dataset import" in cli("evaluate", status=1, cwd=tmp_path).stderr
    page(FIRST[:1]).crop((80, 85, 1300, 155)).save(folder / "1.png")
    (folder / "1.gt.txt").write_text(FIRST[0], "utf-8")
    cli("dataset", "import", folder.parent, cwd=tmp_path)
    assert "give --split train" in cli("evaluate", status=1, cwd=tmp_path).stderr
