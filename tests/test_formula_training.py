"""ABM's and TAP's mechanisms, and tiny real runs of their training."""

import itertools

import numpy as np
import onnxruntime
import pytest
import torch
from handwriting import inkml, labelled_inkml, strokes, written
from safetensors.torch import load_file

import docanalysis
from docanalysis.runtime import model_folder
from docanalysis.store.database import open_database
from docanalysis.training.formula_tasks import InkTask, PictureTask
from docanalysis.training.networks.attention_decoder import Decoded
from docanalysis.training.networks.export import export_float
from docanalysis.training.networks.formula_network import NO_TOKEN, Outputs, formula_losses
from docanalysis.training.recipes import read_recipe

TASKS = {"formula_hand": PictureTask, "formula_ink": InkTask}
SUMS = [f"{a}{sign}{b}" for a, sign, b in itertools.product("1237x", "+-=", "247y")]


@pytest.fixture(scope="module")
def made(cli, tmp_path_factory):
    (folder := tmp_path_factory.mktemp("made") / "sums").mkdir()
    for number, text in enumerate(SUMS):
        (folder / f"{number}.inkml").write_bytes(labelled_inkml(text))
    cli("dataset", "import", folder, "--db", location := folder.parent / "made.sqlite")
    synthesise = "dataset", "synthesise", "made", "--ink", "sums", "--latex", "sums"
    cli(*synthesise, "--formulas", 200, "--db", location)
    return location


def recipe(folder, name, steps=1, data="sums", preset="compact"):
    (path := folder / "recipe.toml").write_text(
        f"[network]\npreset = '{preset}'\nsteps = {steps}\nlearning_rate = 0.004\n"
        f"batch_pixels = {600 if name == 'formula_ink' else 25_000}\ndata = {{ {data} = 1 }}\n"
        + "[language]\ndata = ['sums']"
        * (name == "formula_ink")
    )
    return path


def task_of(name, made, folder, **options):
    torch.manual_seed(0)
    return TASKS[name](open_database(str(made)), read_recipe(recipe(folder, name, **options)))


def test_the_mutual_loss_compares_the_decoders_on_the_same_token():
    tokens = torch.tensor([[5, 6, 7, 0], [8, 9, 0, NO_TOKEN]])
    ours, attention = torch.randn(2, 4, 10), torch.zeros(2, 4, 3)
    theirs = torch.stack([ours[0, [2, 1, 0, 3]], ours[1, [1, 0, 2, 3]]])

    def mutual():
        outputs = Outputs(Decoded(ours, attention), Decoded(theirs, attention), ours)
        return formula_losses(outputs, tokens, attention)["mutual"].item()

    theirs[0, 3] = theirs[1, 2] = torch.randn(10)  # The ends are left out.
    assert mutual() == pytest.approx(0, abs=1e-6)
    theirs[1, 0] = 0
    soft = (ours[1, 1] / 4).softmax(0)
    assert mutual() == pytest.approx(0.5 * 4**2 * float(soft @ (10 * soft).log()), abs=1e-5)


def test_abms_decoders_teach_each_other(made, tmp_path):
    task = task_of("formula_hand", made, tmp_path)
    network, batch = task.network, task.batch(0)

    def lesson(pupil):
        torch.manual_seed(0)
        return torch.autograd.grad(task.loss(network, *batch), pupil.output.bias)[0]

    for pupil, teacher in itertools.permutations(
        [network.forward_decoder, network.backward_decoder]
    ):
        before = lesson(pupil)
        teacher.output.bias.data[50] += 30
        assert lesson(pupil)[50] < before[50] - 0.01
        teacher.output.bias.data[50] -= 30


def test_abm_sees_its_coverage_at_two_scales(made, tmp_path):
    task = task_of("formula_hand", made, tmp_path)
    task.loss(task.network, *task.batch(0)).backward()
    small, large = task.network.forward_decoder.coverage
    assert small.shape[1] < large.shape[1]
    assert small.grad.any()
    assert large.grad[:, small.shape[1] :].any()


@pytest.mark.parametrize("name", TASKS)
def test_the_guider_draws_attention_to_each_tokens_own_ink(made, tmp_path, name):
    task = task_of(name, made, tmp_path)
    batch = task.batch(0)
    outputs, guide = task.network(*batch), batch[-1]
    # Cut loose from the network, attention can be pulled by nothing but the guider.
    attention = outputs.forward.attention.detach().requires_grad_()
    outputs = outputs._replace(forward=outputs.forward._replace(attention=attention))
    task.loss(lambda *_: outputs, *batch).backward()
    assert torch.equal(attention.grad < 0, guide > 0)
    along = (guide * batch[1][:, None, :, 0]).sum(2)
    assert (along[:, :3].diff() > 0).float().mean() > 0.9
    assert not guide[:, 3].any()


def test_taps_temporal_gate_takes_part_in_its_reading(made, tmp_path):
    task = task_of("formula_ink", made, tmp_path)
    task.network.load_state_dict(load_file(model_folder("formula_ink") / "weights.safetensors"))
    before = task.network.eval()(*task.batch(0)).forward.scores
    task.network.forward_decoder.temporal.gate.bias.data -= 100
    assert (task.network(*task.batch(0)).forward.scores - before).abs().max() > 0.1


@pytest.mark.parametrize(("name", "model"), [("formula_hand", "abm"), ("formula_ink", "tap")])
def test_each_learns_from_nothing(cli, made, tmp_path, name, model):
    train = "train", name, "-o", tmp_path, "--db", made, "--threads", 1
    cli(*train, "--recipe", recipe(tmp_path, name, 150))
    reader = docanalysis.FormulaReader(tmp_path)
    read = [reader.read_strokes(strokes(written(text)), model).latex for text in SUMS]
    assert np.mean([a.replace(" ", "") == b for a, b in zip(read, SUMS, strict=True)]) > 0.8


def test_print_is_typeset_and_trained_on(cli, pdflatex, database, tmp_path):
    cli("dataset", "synthesise", "set", "--formulas", 40, "--db", database)
    arguments = "--recipe", recipe(tmp_path, "formula_print", 2, "set"), "--db", database
    cli("train", "formula_print", "-o", tmp_path, "--from", model_folder("text").parent, *arguments)
    read = docanalysis.formula(pdflatex(r"\[x^2+y\]"), model="abm-print", models=tmp_path)
    assert read.latex == "x^{2} + y"


@pytest.mark.parametrize("name", TASKS)
def test_onnx_gives_what_pytorch_gives(made, tmp_path, name):
    task = task_of(name, made, tmp_path, data="made")
    task.network.load_state_dict(load_file(model_folder(name) / "weights.safetensors"))
    sessions = []
    for file, graph in task.graphs(task.network).items():
        export_float(graph, tmp_path / file)
        sessions.append(onnxruntime.InferenceSession(tmp_path / file))

    def run(session, **inputs):
        return session.run(None, {own.name: inputs[own.name] for own in session.get_inputs()})

    for step in (1, 2, 3):
        batch = [part[:1] for part in task.batch(step)]
        expected = task.network.eval()(*batch).forward.scores.log_softmax(2)[0].detach()
        ink, places, neighbours, tokens, _ = (part.numpy() for part in batch)
        values, keys, presence, state = run(sessions[0], ink=ink, places=places)
        memory = {"values": values, "keys": keys, "presence": presence, "neighbours": neighbours}
        covered = np.zeros_like(presence)
        for previous, wanted in zip([0, *tokens[0, :2]], expected, strict=False):
            beam = {"previous": np.array([previous]), "state": state, "covered": covered}
            scores, state, attention = run(sessions[1], **memory, **beam)
            covered = covered + attention
            np.testing.assert_allclose(scores[0], wanted, atol=0.01)


@pytest.mark.parametrize("name", TASKS)
def test_the_paper_presets_give_a_loss(made, tmp_path, name):
    task = task_of(name, made, tmp_path, preset="paper")
    assert task.loss(task.network, *task.batch(0)).isfinite()


def test_an_import_lists_and_skips_bad_ink(cli, database, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    files = {
        "good": labelled_inkml("1+2"),
        "cut": labelled_inkml("1+2")[:90],
        "empty": b"",
        "unlabelled": inkml(strokes(written("1"))),
    }
    for name, data in files.items():
        (folder / f"{name}.inkml").write_bytes(data)
    *faults, total = cli(
        "dataset", "import", folder, "--db", database, status=1
    ).stderr.splitlines()
    assert [fault.split("/")[-1].split(".")[0] for fault in faults] == list(files)[1:]
    assert total.endswith("added 1")
    assert cli("dataset", "list", "--db", database).stdout.endswith("notes\ttrain\t0\t0\t1\t0\n")
