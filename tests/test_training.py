"""Real, tiny training runs, through the commands that made the shipped models."""

import json
import re
import shutil
from random import Random

import numpy as np
import onnxruntime
import pytest
import torch
from drawing import FIRST, lines_of, page
from ground_truth import BOXES, TEXTS, put, scan
from rapidfuzz.distance import Levenshtein
from safetensors.torch import load_file
from sqlalchemy import select
from sqlalchemy.orm import Session

import docanalysis
from docanalysis.bayes.network import Network
from docanalysis.commands.train import train as train_command
from docanalysis.runtime import MODEL_NAMES, OnnxNetwork, model_folder
from docanalysis.store.database import open_database
from docanalysis.store.tables import LabelledLine, Run
from docanalysis.text.reader import LineReader
from docanalysis.training.importing import Importer
from docanalysis.training.networks.crnn import CRNN
from docanalysis.training.networks.export import export_float, image_graph, write_model
from docanalysis.training.networks.layout_map import LayoutMapNetwork
from docanalysis.training.networks.text_map import TextMapNetwork
from docanalysis.training.recipes import read_recipe
from docanalysis.training.synthesis.pages import synthesise_page
from docanalysis.training.synthesis.phrases import Phrases
from docanalysis.training.synthesis.typefaces import Catalogue
from docanalysis.training.text_map_task import TextMapTask
from docanalysis.training.text_task import TextTask

SHIPPED = model_folder("text").parent


@pytest.fixture(scope="module")
def made(cli, fonts, tmp_path_factory):
    location = tmp_path_factory.mktemp("made") / "made.sqlite"
    cli(
        "dataset",
        "synthesise",
        "made",
        "--lines",
        2000,
        "--pages",
        20,
        "--fonts",
        fonts,
        "--db",
        location,
    )
    return location


def recipe(folder, steps, batch_pixels=60_000, learning_rate=0.003, data="made"):
    (path := folder / "recipe.toml").write_text(
        f"[network]\nsteps = {steps}\nbatch_pixels = {batch_pixels}\n"
        f"learning_rate = {learning_rate}\ndata = {{ {data} = 1 }}\n[bayes]\ndata = ['{data}']"
    )
    return path


def runs(database):
    with Session(open_database(str(database))) as session:
        return session.scalars(select(Run).order_by(Run.id)).all()


def test_synthesis_is_seeded_and_goes_on_where_it_stopped(cli, fonts, made, database):
    synthesise = "dataset", "synthesise", "made", "--fonts", fonts, "--db", database
    for count, workers in ((10, 0), (30, 2)):
        cli(*synthesise, "--lines", count, "--workers", workers)
    query = select(LabelledLine.text, LabelledLine.strip).order_by(LabelledLine.id)
    with open_database(database).connect() as ours, open_database(str(made)).connect() as theirs:
        assert ours.execute(query).all() == theirs.execute(query.limit(30)).all()


def test_a_synthetic_page_says_what_its_labels_say_where_they_say(fonts):
    reader, catalogue, errors = LineReader(model_folder("text")), Catalogue([fonts]), []
    for seed in range(8):
        made = synthesise_page(Random(seed), catalogue, Phrases(), 0)
        lines = [line for region in made.regions for line in region.lines]
        for line, reading in zip(
            lines, reader.read(made.image, [[line.track] for line in lines]), strict=True
        ):
            errors.append(
                Levenshtein.normalized_distance(line.text, " ".join(w.text for w in reading.words))
            )
    assert np.quantile(errors, 0.7) < 0.05


def test_the_crnn_learns_from_nothing(cli, made, tmp_path):
    cli(
        "train",
        "text",
        "-o",
        tmp_path,
        "--recipe",
        recipe(tmp_path, 600),
        "--db",
        made,
        "--threads",
        1,
    )
    assert runs(made)[-1].figures["steps"] == 600
    read = docanalysis.analyze(page(), models=tmp_path)
    assert read.models["text"] == json.loads((tmp_path / "text/model.json").read_bytes())["sha256"]
    assert Levenshtein.normalized_distance(read.text, "\n".join(FIRST)) < 0.3


def test_a_run_stopped_by_its_time_budget_resumes_to_the_same_weights(cli, made, tmp_path):
    arguments = "train", "text", "--recipe", recipe(tmp_path, 6), "--db", made, "--threads", 1, "-o"
    assert "step 1 of 6" in cli(*arguments, tmp_path / "stopped", "--minutes", 0).stderr
    for name, workers in (("stopped", 2), ("straight", 0)):
        assert "step 6 of 6" in cli(*arguments, tmp_path / name, "--workers", workers).stderr
    stopped, straight = (
        tmp_path / name / "text/weights.safetensors" for name in ("stopped", "straight")
    )
    assert stopped.read_bytes() == straight.read_bytes()


def test_the_detector_trains(cli, made, tmp_path):
    arguments = "--recipe", recipe(tmp_path, 3, learning_rate=1e-4), "--db", made, "--threads", 1
    cli("train", "detector", "-o", tmp_path, "--from", SHIPPED, *arguments)
    assert lines_of(docanalysis.analyze(page(), models=tmp_path)) == FIRST
    assert runs(made)[-1].figures["rows of line.reading"] > 500


def test_one_module_is_relearned_alone_from_the_pages_as_they_now_are(database, tmp_path, capsys):
    shutil.copytree(model_folder("detector"), tmp_path / "detector")

    def relearned(labelled, held_out=()):
        """Takes each page's labelled lines. Returns how many pages were read, and the rows."""
        for name, rows in labelled.items():
            scan(tmp_path / f"made/train/{name}.png")
            lines = [{"box": BOXES[row], "text": TEXTS[row]} for row in rows]
            content = {"image": f"{name}.png", "document": name, "lines": lines}
            put(tmp_path / f"made/train/{name}.json", content)
        with Session(open_database(database)) as session:
            importer = Importer(session, held_out=held_out)
            assert [*importer.add(tmp_path / "made"), *importer.settle()]
        settings = {"recipe": recipe(tmp_path, 1), "module": ["line.reading"]}
        train_command("detector", tmp_path, **settings, database=database)
        read = re.findall(r"rows from (\d+) of \1 pages", capsys.readouterr().err)
        return sum(map(int, read)), runs(database)[-1].figures["rows of line.reading"]

    assert relearned({"a": [0, 1], "b": [0]}) == (2, 3)
    assert relearned({"c": [0, 1]}) == (1, 5)
    assert relearned({"b": [0, 1]}) == (1, 6)
    assert relearned({}, held_out=["a"]) == (0, 4)
    before, after = (Network.load(f / "detector/classes.npz").modules for f in (SHIPPED, tmp_path))
    changed = [name for name in before if after[name].counts.sum() != before[name].counts.sum()]
    assert changed == ["line.reading"]


@pytest.mark.parametrize(("name", "make_task"), [("text", TextTask), ("detector", TextMapTask)])
def test_onnx_gives_what_pytorch_gives_for_the_shipped_weights(made, tmp_path, name, make_task):
    task = make_task(open_database(str(made)), read_recipe(recipe(tmp_path, 1, 300_000)))
    task.network.load_state_dict(load_file(model_folder(name) / "weights.safetensors"))
    export_float(task.graphs(task.network)["network.onnx"], tmp_path / "float.onnx")
    inputs = task.batch(1000)[0]
    expected = task.network(inputs).detach().numpy()
    [exact] = onnxruntime.InferenceSession(tmp_path / "float.onnx").run(
        None, {"input": inputs.numpy()}
    )
    np.testing.assert_allclose(exact, expected, atol=0.005)

    def decisions(output):
        return output.argmax(2) if name == "text" else output[:, 0] > 0

    int8 = OnnxNetwork(model_folder(name))(inputs.numpy())
    assert (decisions(int8) == decisions(expected)).mean() > 0.98


@pytest.mark.parametrize("make", [TextMapNetwork, LayoutMapNetwork])
def test_a_written_map_gives_what_pytorch_gives_at_another_size(make, tmp_path):
    torch.manual_seed(0)
    network, samples = make("compact"), torch.rand(30, 2, 1, 64, 96)
    for sample in samples:  # For the statistics of batch normalisation.
        network(sample)
    write_model(network, {"network.onnx": image_graph(network, lambda _: samples, 0)}, {}, tmp_path)
    darkness = torch.rand(1, 1, 160, 32)
    expected = network.eval()(darkness).detach().numpy()
    assert np.abs(OnnxNetwork(tmp_path)(darkness.numpy()) - expected).mean() < 0.1 * expected.std()


def test_the_large_presets_keep_the_output_shapes():
    assert CRNN(50, "paper")(torch.zeros(2, 1, 32, 64)).shape == (2, 16, 50)
    assert TextMapNetwork("large")(torch.zeros(2, 1, 32, 64)).shape == (2, 5, 16, 32)


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_each_shipped_model_was_made_by_its_recipe(name):
    description = OnnxNetwork(model_folder(name)).description
    recipe = read_recipe(model_folder(name) / "recipe.toml")
    assert description["recipe"] == recipe.model_dump(exclude_unset=True)
    assert description["steps"] == recipe.network.steps


def test_training_names_what_is_wrong(cli, made, tmp_path):
    train = "train", "text", "-o", tmp_path, "--db", made, "--recipe"
    assert (
        "no training lines in other"
        in cli(*train, recipe(tmp_path, 1, data="other"), status=1).stderr
    )
    assert "give --from text" in cli(*train[:-1], status=1).stderr
    done = cli("dataset", "synthesise", "x", "--lines", 1, "--text", "no", status=1, cwd=tmp_path)
    assert done.stderr.endswith(" no: No such file or directory\n")
    assert "network.steps" in cli(*train, recipe(tmp_path, -1), status=1).stderr
    shutil.copytree(model_folder("detector"), tmp_path / "wrong" / "text")
    done = cli(*train, recipe(tmp_path, 1), "--from", tmp_path / "wrong", status=1)
    assert "cannot go on from" in done.stderr
