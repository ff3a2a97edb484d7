"""The shipped formula models, through the Python API and the command."""

import json
import shutil

import cv2
import numpy as np
import pytest
from drawing import blank
from handwriting import bar, inkml, strokes, written
from PIL import Image, ImageOps

import docanalysis
from docanalysis import FormulaReader
from docanalysis.formulas.language import LANGUAGE, LanguageModel
from docanalysis.ink.strokes import draw, normalised, resampled
from docanalysis.runtime import model_folder

INK = strokes(
    written("x"),
    written("2", (0.7, -0.1), 0.55),
    written("+", (1.5, 0)),
    written("3", (2.9, -0.7)),
    bar(2.6, 3.8, 0.6),
    written("4", (2.9, 0.9)),
    written("=27", (4.3, 0)),
)
LATEX = r"x^{2} + \frac{3}{4} = 27"
PRINTED = [
    r"E = mc^{2}",
    r"\int_{0}^{\infty}e^{-x^{2}}dx = \frac{\sqrt{\pi}}{2}",
    r"\sum_{k=1}^{n}\alpha_{k}\sin\theta \leq \hat{\beta}",
]


def on_paper():
    ink = draw(normalised(INK), 50, 4, 30) / 255
    light = np.linspace(140, 230, ink.shape[1]) + np.random.default_rng(0).normal(0, 4, ink.shape)
    return (light * (1 - 0.7 * ink)).astype(np.uint8)


@pytest.mark.parametrize(("model", "name"), [(None, "fusion"), ("tap", "tap"), ("abm", "abm-hand")])
def test_ink_is_read_by_each_model(model, name):
    read = docanalysis.formula(inkml(INK), model=model)
    assert (read.latex, read.model, read.doubtful) == (LATEX, name, False)
    assert read.confidence > 0.5


@pytest.mark.parametrize(("unit", "spacing"), [(0.01, 0.05), (5000, 0.005)])
def test_units_and_sampling_rates_do_not_matter(unit, spacing):
    traces = [(resampled(stroke, spacing) - 77) * unit for stroke in INK]
    assert docanalysis.formula(inkml(traces, point="{:.6f} {:.6f}")).latex == LATEX


def test_a_stroke_added_late_does_not_break_the_fusion():
    for late in range(len(INK)):
        assert (
            FormulaReader().read_strokes([*INK[:late], *INK[late + 1 :], INK[late]]).latex == LATEX
        )


def test_all_three_models_vote_in_the_fusion(tmp_path):
    def confidence(traces, model=None, models=None):
        return FormulaReader(models).read_strokes(traces, model).confidence

    backward = [stroke[::-1] for stroke in INK]  # The same picture, but another path.
    assert confidence(backward) != pytest.approx(confidence(INK), abs=1e-4)
    usual = confidence(INK)
    shutil.copytree(model_folder("formula_print"), tmp_path / "a/formula_hand")
    assert confidence(INK, models=tmp_path / "a") != usual
    shutil.copytree(model_folder("formula_ink"), tmp_path / "b/formula_ink")
    LanguageModel.from_formulas([["y"]]).save(tmp_path / "b/formula_ink" / LANGUAGE)
    assert confidence(INK, models=tmp_path / "b") != usual


def test_a_photograph_of_handwriting_goes_to_the_weights_for_handwriting():
    read = docanalysis.formula(on_paper())
    assert (read.latex, read.model) == (LATEX, "abm-hand")


@pytest.mark.parametrize("dpi", [150, 600])
@pytest.mark.parametrize("latex", PRINTED)
def test_printed_formulas(pdflatex, latex, dpi):
    sheet = pdflatex(rf"\[{latex}\]", dpi)
    image = ImageOps.expand(sheet.crop(ImageOps.invert(sheet).getbbox()), 6, 255)
    for given in (image, sheet, ImageOps.invert(image)):
        read = docanalysis.formula(given)
        assert (read.latex, read.model) == (latex, "abm-print")


def test_noise_is_doubtful():
    blots = cv2.resize(np.random.default_rng(0).random((12, 70)), None, fx=7, fy=7) > 0.35
    read = docanalysis.formula(blots)
    assert read.doubtful
    assert read.confidence < 0.05


def test_attention_moves_along_the_ink():
    picture = np.array(docanalysis.formula(inkml(strokes(written("27+4")))).attention_picture())
    count, _, panels, _ = cv2.connectedComponentsWithStats((picture != 225).any(2).view(np.uint8))
    places = []
    for x, y, width, height, _ in panels[1:][panels[1:, 3] > 20]:
        tint = np.ptp(picture[y : y + height, x : x + width], axis=2).sum(0)
        places.append(np.average(np.arange(width), weights=tint) / width)
    assert count > 4
    assert places == pytest.approx([0.13, 0.38, 0.63, 0.88], abs=0.12)


@pytest.fixture
def files(tmp_path):
    (tmp_path / "sum.inkml").write_bytes(inkml(INK, '<annotation type="truth">y</annotation>'))
    Image.fromarray(on_paper()).save(tmp_path / "photo.jpg")
    return tmp_path


def test_one_file_prints_only_its_latex(cli, files):
    done = cli("formula", files / "sum.inkml")
    assert (done.stdout, done.stderr) == (f"{LATEX}\n", "")


def test_several_files_are_named_and_bad_ones_do_not_stop_the_rest(cli, files):
    blank().save(files / "blank.png")
    (files / "empty.inkml").touch()
    blank().save(files / "book.pdf", save_all=True, append_images=[blank()])
    bad = {"blank.png": "is blank", "empty.inkml": "is empty", "gone": "No such", "book.pdf": "2 p"}
    done = cli("formula", "sum.inkml", *bad, "photo.jpg", status=1, cwd=files)
    assert done.stdout == f"sum.inkml\t{LATEX}\nphoto.jpg\t{LATEX}\n"
    for line, (name, cause) in zip(done.stderr.splitlines(), bad.items(), strict=True):
        assert line.startswith(f"docanalysis: {name}: ")
        assert cause in line
    assert "pen strokes" in cli("formula", files / "photo.jpg", "--model", "tap", status=1).stderr


def test_mathml_json_and_the_attention_picture(cli, files):
    mathml = cli("formula", files / "sum.inkml", "-f", "mathml").stdout.strip()
    assert "<mfrac><mn>3</mn><mn>4</mn></mfrac>" in mathml
    done = cli("formula", "sum.inkml", "-f", "json", "--attention", "seen", cwd=files)
    assert json.loads(done.stdout) == {
        "file": "sum.inkml",
        "latex": LATEX,
        "mathml": mathml,
        "model": "fusion",
        "doubtful": False,
        "confidence": pytest.approx(0.75, abs=0.25),
    }
    with Image.open(files / "seen/sum.inkml.attention.png") as picture:
        assert picture.mode == "RGB"


def test_a_formula_of_several_lines_is_read_whole(pdflatex):
    lines = [PRINTED[1], r"\frac{a + b}{c + d} = \lambda x^{3}", PRINTED[2]]
    read = docanalysis.formula(pdflatex("".join(rf"\[{line}\]" for line in lines)))
    assert read.latex == r"\begin{array}{l} " + r" \\ ".join(lines) + r" \end{array}"
    assert np.ptp(np.array(read.attention_picture()), axis=2).max() > 100


def test_fractions_one_under_another_keep_their_numerators(pdflatex):
    lines = [rf"y = \frac{{ax + {number}}}{{{number} - c}}" for number in range(2, 8)]
    read = docanalysis.formula(pdflatex("".join(rf"\[{line}\]" for line in lines)))
    assert read.latex == r"\begin{array}{l} " + r" \\ ".join(lines) + r" \end{array}"
