import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from drawing import page

PROJECT = Path(__file__).parents[1]


def test_the_wheel_holds_every_module_model_and_migration_under_one_name(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(
        PROJECT, source, ignore=shutil.ignore_patterns(".*", "build", "__pycache__", "*.sqlite*")
    )
    build = "import sys, setuptools.build_meta as b; b.build_wheel(sys.argv[1])"
    subprocess.run(
        [sys.executable, "-c", build, tmp_path], cwd=source, check=True, capture_output=True
    )
    [wheel] = tmp_path.glob("*.whl")
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    expected = {
        "docanalysis/" + path.relative_to(source).as_posix().removeprefix("docanalysis/")
        for folder in ("docanalysis", "db", "models")
        for path in (source / folder).rglob("*.*")
        if path.suffix not in (".sh", ".txt")
    }
    assert packed == expected


def test_the_comparison_runs_both_engines(tmp_path):
    if not shutil.which("tesseract"):
        pytest.skip("needs Tesseract (Debian's tesseract-ocr)")
    (folder := tmp_path / "letters" / "dev").mkdir(parents=True)
    page().save(folder / "1.png")
    (folder / "1.json").write_text(json.dumps({"image": "1.png", "language": "en"}))
    table = subprocess.check_output(
        [sys.executable, PROJECT / "benchmarks/compare.py", tmp_path], text=True
    )
    assert [row.split()[:2] for row in table.splitlines()[1:]] == [["letters", "1"], ["all", "1"]]


def test_the_learning_benchmark_counts_its_rows():
    output = subprocess.check_output(
        [sys.executable, PROJECT / "benchmarks/learning.py", "20000"], text=True
    )
    assert "20,000 component rows" in output
