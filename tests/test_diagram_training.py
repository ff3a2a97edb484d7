"""Real, tiny training runs of the diagram models and the layout map."""

import json
from random import Random

import numpy as np
import pytest
import torch
from handwriting import labelled_inkml
from sketching import (
    ARROWS,
    SHAPES,
    classes_of,
    labelled_sketch,
    printed_chart,
    sketch,
    sketch_inkml,
)

import docanalysis
from docanalysis.diagrams import features
from docanalysis.diagrams.stroke_graph import stroke_graph
from docanalysis.graph.geometry import within
from docanalysis.runtime import OnnxNetwork, model_folder
from docanalysis.store.database import open_database
from docanalysis.training.diagram_tasks import DiagramTask, embedding_loss
from docanalysis.training.networks.instgnn import InstGNN
from docanalysis.training.recipes import Recipe
from docanalysis.training.synthesis.flowcharts import synthesise_diagram
from docanalysis.training.synthesis.phrases import Phrases
from docanalysis.training.synthesis.typefaces import Catalogue

pytestmark = pytest.mark.usefixtures("graphviz")


def train(cli, model, folder, database, data, steps, batch, head=""):
    (recipe := folder / "recipe.toml").write_text(
        f"{head}\n[network]\nsteps = {steps}\nbatch_pixels = {batch}\n"
        f"learning_rate = 0.003\ndata = {{ {data} = 1 }}"
    )
    return cli("train", model, "-o", folder, "--recipe", recipe, "--db", database, "--threads", 1)


@pytest.fixture
def states(tmp_path):
    (folder := tmp_path / "states").mkdir()
    for name in "ab":
        (folder / f"{name}.inkml").write_bytes(labelled_sketch(lambda shape: f"my {shape}"))
    return folder


def test_ink_diagrams_are_imported_once_and_give_batches(cli, states, database):
    (states / "bad.inkml").write_text("<ink><flowchart/><trace>1 2</trace></ink>")
    for added in (2, 0):
        done = cli("dataset", "import", states, "--db", database, status=1)
        assert "bad.inkml: has no labelled symbols" in done.stderr
        assert f"added {added}" in done.stderr
    network = {"steps": 1, "batch_pixels": 40, "learning_rate": 1, "data": {"states": 1}}
    task = DiagramTask(open_database(database), Recipe(network=network))
    assert task.description()["classes"].keys() >= {f"my {name}" for name, _ in SHAPES}
    assert task.loss(task.network, *task.batch(0)).isfinite()


def test_instgnn_learns_classes_that_come_from_the_data(cli, states, tmp_path):
    cli("dataset", "import", states, "--db", database := tmp_path / "made.sqlite")
    train(cli, "diagram_ink", tmp_path, database, "states", 220, 40)
    [read] = docanalysis.diagram(sketch_inkml(), models=tmp_path).pages
    assert classes_of(read) == {label: f"my {name}" for name, label in SHAPES}
    assert sum(edge.kind == "flows_to" for edge in read.edges) == len(ARROWS)


def test_the_image_models_train_from_synthetic_and_imported_diagrams(cli, fonts, tmp_path):
    database, chart = tmp_path / "made.sqlite", printed_chart()
    cli("dataset", "synthesise", "made", "--diagrams", 6, "--fonts", fonts, "--db", database)
    chart.save((tmp_path / "boxed").mkdir() or tmp_path / "boxed/chart.png")
    nodes = [
        {"id": own.id, "class": "task", "box": own.box}
        for own in docanalysis.diagram(chart).pages[0].symbols
        if own.role == "shape"
    ]
    edges = [
        {
            "class": "flow",
            "source": nodes[0]["id"],
            "target": nodes[n]["id"],
            "waypoints": [[0, 0], [9, 9]],
        }
        for n in (1, 2)
    ]
    records = [{"image": "chart.png", "nodes": nodes, "edges": edges}, {"image": "chart.png"}]
    (tmp_path / "boxed/train.json").write_text(json.dumps(records))
    cli("dataset", "import", tmp_path / "boxed", "--db", database)
    train(cli, "diagram_image", tmp_path, database, "boxed", 2, 50)
    classes = OnnxNetwork(tmp_path / "diagram_image").description["classes"]
    assert classes == {"clutter": "clutter", "flow": "arrow", "task": "shape"}
    train(cli, "stroke_map", tmp_path, database, "made", 2, 1, 'parent = "detector"')
    # The parent's channels for text are still there.
    darkness = 1 - np.array(chart.convert("L").resize((320, 480)), np.float32)[None, None] / 255
    ours, theirs = (
        OnnxNetwork(own)(darkness)[0, 0] > 0
        for own in (tmp_path / "stroke_map", model_folder("detector"))
    )
    assert (ours & theirs).sum() > 0.6 * (ours | theirs).sum()


def test_the_layout_map_and_the_reader_of_handwriting_train(cli, fonts, tmp_path):
    database = tmp_path / "made.sqlite"
    (tmp_path / "sums").mkdir()
    (tmp_path / "sums/1.inkml").write_bytes(labelled_inkml("1+2=3x-y"))
    cli("dataset", "import", tmp_path / "sums", "--db", database)
    cli(
        "dataset",
        "synthesise",
        "made",
        "--lines",
        20,
        "--ink",
        "sums",
        "--pages",
        3,
        "--fonts",
        fonts,
        "--db",
        database,
    )
    for model in ("layout", "text_hand"):
        train(cli, model, tmp_path, database, "made", 2, 5000, f'parent = "{model}"')
    document = docanalysis.analyze(printed_chart(), models=tmp_path)
    assert document.models["layout"] == OnnxNetwork(tmp_path / "layout").checksum
    assert "Weigh the parcel" in document.text


@pytest.mark.parametrize("seed", range(12))
def test_a_synthetic_diagrams_arrows_end_at_their_targets(fonts, seed):
    _, symbols = synthesise_diagram(Random(seed), Catalogue([fonts]), Phrases())
    for arrow in (symbol for symbol in symbols if symbol.role == "arrow"):
        tips = np.array([head[1] for head in arrow.heads])
        for target in arrow.targets:
            assert within(tips, np.array(symbols[target].box) + np.array([-25, -25, 25, 25])).any()


def test_the_graph_has_the_papers_features_and_neighbours():
    graph = stroke_graph([stroke for _, own in sketch() for stroke in own])
    pairs, count = graph.pairs, graph.strokes.count
    assert features.node_features(graph.strokes, pairs).shape == (count, 27)
    assert features.edge_features(graph.strokes, pairs).shape == (len(pairs.first), 19 + 2)
    joined = set(zip(pairs.first.tolist(), pairs.second.tolist(), strict=True))
    assert joined >= {(n, n + step) for n in range(count - 1) for step in (0, 1)}
    assert joined == {pair[::-1] for pair in joined}


def test_edge_attention_and_self_attention_both_take_part():
    network = InstGNN(5, 4, 3, "compact")
    ends = torch.cartesian_prod(torch.arange(6), torch.arange(6)).T
    classes, _, _ = network(torch.randn(6, 5), torch.randn(36, 4), *ends)
    classes.square().sum().backward()
    for layer in network.node_layers:
        assert layer.edge_attention.weight.grad.any()
        assert layer.other_score.weight.grad.any()


def test_the_embedding_loss_pulls_pushes_and_keeps_to_the_origin():
    def loss(places, diagrams=(0, 0, 0, 0)):
        embeddings = torch.tensor(places, dtype=torch.float)[:, None]
        return float(embedding_loss(embeddings, torch.tensor([0, 0, 1, 1]), torch.tensor(diagrams)))

    good = loss([-2, -2, 2, 2])
    assert loss([-4, 0, 2, 2]) > good + 0.5
    assert loss([-1, -1, 1, 1]) > good + 0.5
    assert loss([-1, -1, 1, 1], (0, 0, 1, 1)) < good < loss([8, 8, 12, 12])
