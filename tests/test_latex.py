"""The grammar, the canonical spelling, MathML and the beam search. No trained model takes part."""

import itertools
import math
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docanalysis import InputError
from docanalysis.formulas.grammar import START, Grammar, after
from docanalysis.formulas.language import LanguageModel
from docanalysis.formulas.mathml import to_mathml
from docanalysis.formulas.parsing import parse_latex
from docanalysis.formulas.reader import canonical
from docanalysis.formulas.search import search
from docanalysis.formulas.symbols import END, SYMBOLS, TOKENS
from docanalysis.formulas.tree import tokens_of
from docanalysis.formulas.writing import to_latex

GRAMMAR = Grammar(TOKENS)


class Babbler:
    """Votes at random, mostly for tokens that give structure, and never wants to end."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.taste = np.array([3.0 * (t not in SYMBOLS or t in "[]()|*") for t in TOKENS])
        self.taste[:6] += (-40, 3, 1, 1, 2, 2)

    def advance(self, parents, readings):
        return self.taste + self.random.gumbel(size=(len(readings), len(TOKENS)))


def babble(seed):
    return search([(3, Babbler(seed))], GRAMMAR, 1 + seed % 40).tokens


@settings(max_examples=150)
@given(st.integers(0, 10**6))
def test_whatever_the_votes_the_reading_is_well_formed_and_canonical(seed):
    row = canonical(babble(seed))
    assert parse_latex(to_latex(row)) == row
    assert ElementTree.fromstring(to_mathml(row)).tag.endswith("}math")
    state = START
    for token in [*tokens_of(row), END]:
        assert GRAMMAR.penalties(state)[TOKENS.index(token)] == 0
        state = after(state, token)


def test_latex_itself_accepts_every_reading(pdflatex):
    pdflatex("\n\n".join(f"${to_latex(canonical(babble(seed)))}$" for seed in range(150)))


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        (r"x_{i}^{2}", ["x^2_i", r"{x}_{\,i}^{{2}}", r"\displaystyle x\sp 2\sb i"]),
        (r"\sin x \leq 1", [r"\operatorname{sin}x\le1", r"{\rm s i n}\ x ≤ 1"]),
        (r"\left(\frac{1}{2}\right)", [r"(\frac12)", r"\Big(\dfrac{1}{2}\Big)"]),
        (r"f^{\prime}(x)", [r"f'\left(x\right)"]),
        (r"\sqrt[3]{\mathbf{ab}}", [r"\sqrt [3] {\mathbf a\mathbf b}"]),
    ],
)
def test_spellings_of_one_picture_become_one(expected, spellings):
    assert {to_latex(parse_latex(latex)) for latex in [expected, *spellings]} == {expected}


@pytest.mark.parametrize("latex", ["", r"\frac{1}", "{x", r"\unknown", "x^1^2", "{" * 5000])
def test_latex_outside_the_vocabulary_is_refused(latex):
    with pytest.raises(InputError):
        parse_latex(latex)


def test_mathml():
    assert to_mathml(parse_latex(r"\sum_{i}\frac{x^{12}}{\sqrt[3]{y}}<2.5")) == (
        '<math xmlns="http://www.w3.org/1998/Math/MathML"><mrow>'
        "<munder><mo>∑</mo><mi>i</mi></munder>"
        "<mfrac><msup><mi>x</mi><mn>12</mn></msup><mroot><mi>y</mi><mn>3</mn></mroot></mfrac>"
        "<mo>&lt;</mo><mn>2.5</mn></mrow></math>"
    )


class Table:
    """Votes by the text so far, and ends where it has no entry."""

    def __init__(self, chances):
        self.chances = chances

    def advance(self, parents, readings):
        texts = ("".join(TOKENS[number] for number in reading) for reading in readings)
        rows = (self.chances.get(text, {END: 1}) for text in texts)
        return np.log([[row.get(token, 1e-12) for token in TOKENS] for row in rows])


def test_the_beam_finds_the_likeliest_reading_where_greed_would_not():
    votes = Table({"": {"a": 0.6, "b": 0.4}, "a": {"1": 0.5, "2": 0.5}, "b": {"3": 1}})
    found = search([(1, votes)], GRAMMAR, 9)
    assert found.tokens == ["b", "3"]
    assert 0.3 < math.exp(found.log_probability) < 0.5


def test_voters_settle_on_what_neither_ranks_first():
    first, second = (
        Table({"": {own: 0.55, "x": 0.44, other: 0.01}}) for own, other in ("ab", "ba")
    )
    assert search([(0.5, first), (0.5, second)], GRAMMAR, 9).tokens == ["x"]


def test_the_language_model_is_a_distribution_that_follows_its_formulas(tmp_path):
    formulas = [[a, "+", b, "=", a] for a, b in itertools.product("xyz", "123")] * 3
    LanguageModel.from_formulas(formulas).save(tmp_path / "language.npz")
    readings = [tuple(map(TOKENS.index, text)) for text in ("x", "y+2=", "z+1=z", "!!")]
    logs = LanguageModel.load(tmp_path / "language.npz").advance(np.zeros(4, int), readings)
    assert np.exp(logs).sum(1) == pytest.approx(1)
    assert [TOKENS[number] for number in logs[:3].argmax(1)] == ["+", "y", END]
