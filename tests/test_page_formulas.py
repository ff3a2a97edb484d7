"""Mathematics on pages that LaTeX typeset."""

import pytest
from PIL import Image, ImageDraw, ImageOps

import docanalysis
from docanalysis import Document
from docanalysis.graph import InlineFormula

PROSE = """A stone that is dropped from the top of a tower gains speed at a steady rate, and
so it covers more ground in each second than it did in the second before."""
PAPER = rf"""{PROSE} The distance is
\begin{{equation}} s = \frac{{1}}{{2}}gt^{{2}} + v_{{0}}t \end{{equation}}
where we take $\sqrt{{x_{{i}}}}$, as in 1872, to be 9.81 or about 10. {PROSE}
\begin{{align*}} f(x) &= \alpha x^{{2}} + \beta x + \gamma \\ g(x) &= \lambda x^{{3}} - \mu x + 1
\end{{align*}} {PROSE}"""
FALL = r"s = \frac{1}{2}gt^{2} + v_{0}t"


@pytest.fixture(scope="module")
def paper(pdflatex):
    return pdflatex(PAPER)


@pytest.mark.parametrize("degrees", [0, 2, 90])
def test_displayed_formulas_are_found_read_and_kept_apart_from_their_numbers(paper, degrees):
    document = docanalysis.analyze(paper.rotate(degrees, Image.BICUBIC, True, fillcolor=255))
    [page] = document.pages
    first, second = (region for region in page.regions if region.kind == "formula")
    assert (first.latex, first.number, first.doubtful) == (FALL, "(1)", False)
    assert [line.text for line in page.children(first)] == ["(1)"]
    assert r"\gamma \\ g(x) = \lambda" in second.latex.replace(" &", "")
    assert second.number is None
    assert f"distance is\n\n$${FALL}$$ (1)\n\nwhere we take" in document.text
    assert Document.from_json(document.to_json()) == document


def test_a_formulas_box_is_that_of_its_ink_and_explain_gives_its_modules(paper):
    region = docanalysis.analyze(paper, explain=True).pages[0].regions[1]
    x0, y0, x1, y1 = region.box
    around = ImageOps.invert(paper.crop((x0 - 60, y0 - 15, x1 + 60, y1 + 15)))
    assert around.getbbox() == pytest.approx((60, 15, 60 + x1 - x0, 15 + y1 - y0), abs=8)
    assert region.evidence.keys() == {
        "display.patch",
        "display.size",
        "display.setting",
        "display.reading",
    }


def test_inline_mathematics_is_a_node_but_words_and_numbers_are_not(paper):
    document = docanalysis.analyze(paper)
    inline = [node for node in document.pages[0].nodes if isinstance(node, InlineFormula)]
    assert [node.latex for node in inline] == [r"\sqrt{x_{i}}"]
    assert r"where we take $\sqrt{x_{i}}$, as in 1872, to be 9.81 or about 10." in document.text


def test_a_spoilt_formula_is_marked_doubtful_and_keeps_its_box(paper):
    box = docanalysis.analyze(paper).pages[0].regions[1].box
    x0, y0, x1, y1 = box
    spoilt = paper.copy()
    spoilt.paste(ImageOps.flip(paper.crop(box)), box)
    ImageDraw.Draw(spoilt).line((x0, y0 + 30, x1, y1 - 30), 0, 2)
    region = docanalysis.analyze(spoilt).pages[0].regions[1]
    assert (region.kind, region.doubtful) == ("formula", True)
    assert region.box == pytest.approx(box, abs=10)


def test_columns_of_formulas_are_all_read(pdflatex):
    sums = [rf"\[y_{{{n}}} = \frac{{a x + b}}{{{n} - c}}\]" for n in range(10, 49)]
    columns = "".join(rf"\parbox{{38mm}}{{{''.join(sums[n : n + 13])}}}" for n in (0, 13, 26))
    text = docanalysis.analyze(pdflatex(rf"\noindent{columns}")).text
    assert sum(f"{{{n} - c}}" in text for n in range(10, 49)) >= 37
