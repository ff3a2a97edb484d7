"""From a bad page to a better model: `train --from`, `evaluate` and `runs`."""

import json
import pickle
import shutil
import subprocess
import sys
import time
from random import Random
from xml.etree import ElementTree

import numpy as np
import pytest
from drawing import FIRST, blank, lines_of, page, write
from playwright.sync_api import expect
from reviewing import serving

import docanalysis
from docanalysis.bayes.network import Network
from docanalysis.runtime import model_folder

WORDS = """miały była słowo długo biały głos mało stało pełna siła łatwo wolał dom las woda pole
lato kot list stary nowy młyn ołtarz szkoła""".split()
WITH_EARLY_CHECKPOINTS = """from docanalysis.commands import main
from docanalysis.training.networks import loop
loop._FIRST_PAUSE = 1
main()"""


def polish(seed, count):
    random = Random(seed)
    return [" ".join(random.sample(WORDS, 6)) for _ in range(count)]


def printed(lines, fonts):
    image = blank((1200, 200 + 49 * len(lines)))
    return image, write(image, lines, font=fonts / "LiberationSerif-Regular.ttf")


def labelled(cli, fonts, folder, spoil=str):
    """A database with two pages to train on and one to validate on."""
    for seed, split in enumerate(["train", "train", "val"]):
        image, boxes = printed(lines := polish(seed, 8), fonts)
        (own := folder / "letters" / split).mkdir(parents=True, exist_ok=True)
        image.save(own / f"{seed}.png")
        boxes = [[row[0][0], row[0][1] - 8, row[-1][2], row[0][1] + 30] for row in boxes]
        texts = lines if split == "val" else map(spoil, lines)
        record = {
            "image": f"{seed}.png",
            "document": str(seed),
            "complete": True,
            "lines": [{"box": box, "text": text} for box, text in zip(boxes, texts, strict=True)],
            "regions": [{"kind": "text", "box": [100, 100, 800, 490]}],
        }
        (own / f"{seed}.json").write_text(json.dumps(record))
    cli("dataset", "import", folder / "letters", "--db", folder / "db.sqlite")
    return folder / "db.sqlite"


def test_batch_correct_train_and_read_again(cli, fonts, tab, tmp_path):
    (scans := tmp_path / "scans").mkdir()
    corrected, other = polish(1, 12), polish(2, 5)
    printed(["Kronika", *corrected], fonts)[0].save(scans / "corrected.png")
    printed(other, fonts)[0].save(scans / "other.png")
    batch = "batch", scans, "-o", (out := tmp_path / "out"), "--jobs", 1
    cli(*batch)
    assert "ł" not in (out / "other.png.txt").read_text()

    with serving(out) as server:
        tab.goto(server.address)
        expect(tab.locator("#list li input").first).to_be_focused()
        tab.keyboard.press("Control+k")
        tab.keyboard.type("kronika\n")
        expect(tab.locator("rect.mark")).to_have_count(1)
        tab.keyboard.press("Enter")
        expect(tab.locator("#list li input").first).to_be_focused()
        for line in ["Kronika", *corrected]:
            tab.keyboard.press("Control+a")
            tab.keyboard.insert_text(line)
            tab.keyboard.press("Enter")
        expect(tab.locator("li.saved")).to_have_count(13)

    mine = tmp_path / "mine"
    done = cli("train", "text", "--from", "text", "-o", mine, "--db", out, "--threads", 1)
    assert "worse" not in done.stderr
    cli(*batch, "--models", mine, "--redo")
    assert (out / "other.png.txt").read_text().splitlines() == other
    assert lines_of(docanalysis.analyze(page(), models=mine)) == FIRST

    draft = "train", "text_draft", "--from", "text_draft", "-o", mine, "--db", out, "--steps", 120
    cli(*draft, "--threads", 1)
    read = docanalysis.analyze(scans / "other.png", models=mine)
    assert lines_of(read) == other
    teacher = json.loads((mine / "text_draft/model.json").read_bytes())["teacher"]
    assert teacher == read.models["text"]


def test_a_killed_run_resumes_and_one_that_made_things_worse_says_so(cli, fonts, tmp_path):
    database = labelled(cli, fonts, tmp_path, lambda text: text.replace("o", "x").replace("a", "o"))
    train = "train", "text", "--from", "text", "-o", tmp_path, "--db", database, "--threads", "1"

    def runs():
        return json.loads(cli("runs", "--json", "--db", database).stdout)

    command = [sys.executable, "-c", WITH_EARLY_CHECKPOINTS, *train, "--steps", "120"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (tmp_path / "text/checkpoint.safetensors").exists():
            time.sleep(0.05)
        process.kill()
    assert "running or killed" in cli("runs", "--db", database).stdout
    assert "this run made things worse: letters" in cli(*train, "--steps", 120).stderr
    [run] = runs()
    assert run["sha256"] == docanalysis.analyze(page(), models=tmp_path).models["text"]
    assert run["parent"]["sha256"] == docanalysis.analyze(page()).models["text"]
    assert (run["data"]["letters"]["samples"], run["recipe"]["seed"]) == (16, 1)
    assert run["curve"][0]["step"] == 0 < run["curve"][1]["step"] <= run["curve"][-1]["step"] == 120

    evaluate = "evaluate", "--models", tmp_path, "--db", database
    assert "worse than the shipped models: character error" in cli(*evaluate).stdout
    found = json.loads(cli(*evaluate, "--json").stdout)["letters"]
    assert found["figures"]["region F1"]["shipped"] == 100
    assert 3 < found["figures"]["character error"]["shipped"] < 15
    assert {(own["true"], own["read"]) for own in found["confusions"][:3]} & {
        ("o", "x"),
        ("a", "o"),
    }
    assert list(found["pages"]) == ["val/2"]

    assert "step 2 of 2" in cli(*train, "--steps", 2).stderr  # Other settings begin again.
    compared = cli("runs", 1, 2, "--plot", tmp_path / "curves.svg", "--db", database).stdout
    assert ["steps", "120", "2"] in [line.split() for line in compared.splitlines()]
    assert {"run 1", "run 2", "letters"} <= set(
        ElementTree.parse(tmp_path / "curves.svg").getroot().itertext()
    )


def test_the_detector_adds_counts_to_the_shipped_ones(cli, fonts, tmp_path):
    train = "train", "detector", "--from", "detector", "--db", labelled(cli, fonts, tmp_path), "-o"
    shipped = Network.load(model_folder("detector") / "classes.npz").modules

    def added(folder):
        own = Network.load(folder / "detector/classes.npz").modules
        assert all((own[name].counts >= shipped[name].counts).all() for name in own)
        sums = {name: (own[name].counts - shipped[name].counts).sum() for name in own}
        return {name: count for name, count in sums.items() if count}

    cli(*train, tmp_path / "one", "--module", "line.reading")
    assert added(tmp_path / "one") == {"line.reading": 16}
    for _ in range(2):
        cli(*train, tmp_path / "all")
    assert added(tmp_path / "all").items() >= {"line": 16, "line.ink": 16, "block": 2}.items()
    assert lines_of(docanalysis.analyze(page(), models=tmp_path / "all")) == FIRST


def test_mistakes_are_named(cli, fonts, tmp_path):
    database = labelled(cli, fonts, tmp_path)
    for arguments, status, message in (
        (["train", "formula_ink", "--from", "formula_ink"], 1, "nothing to train formula_ink on"),
        (["train", "text", "--from", "nowhere"], 1, "is no shipped model"),
        (["train", "text", "--from", "text", "--data", "other"], 1, "in other"),
        (["train", "text_el"], 2, "give --from"),
        (["train", "poems"], 2, "the models are"),
    ):
        assert message in cli(*arguments, "-o", tmp_path, "--db", database, status=status).stderr
    assert "--split" in cli("evaluate", "--split", "test", "--db", database, status=1).stderr
    assert "no run 7" in cli("runs", 7, "--db", database, status=1).stderr


class Planted:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize(
    "file", ["text/vocabulary.npz", "detector/classes.npz", "text/network.onnx"]
)
def test_loading_a_model_runs_no_code_from_it(tmp_path, file):
    name, planted = file.partition("/")[0], Planted(tmp_path / "ran")
    shutil.copytree(model_folder(name), tmp_path / name)
    if file.endswith("npz"):
        np.savez(
            tmp_path / file, **dict.fromkeys(["keys", "counts", "header"], np.array([planted]))
        )
    else:
        (tmp_path / file).write_bytes(pickle.dumps(planted))
    with pytest.raises(docanalysis.ModelError):
        docanalysis.analyze(page(), models=tmp_path)
    assert not planted.path.exists()
