"""The draft CRNN saves time, and leaves the last word to the full one."""

import json
import shutil
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from docanalysis.runtime import model_folder
from docanalysis.text.reader import LineReader
from docanalysis.text.strips import Track
from docanalysis.training.synthesis.lines import synthesise_line
from docanalysis.training.synthesis.phrases import Phrases
from docanalysis.training.synthesis.typefaces import Catalogue

TEXT, DRAFT = model_folder("text"), model_folder("text_draft")
DRAFTED = LineReader(TEXT, draft=DRAFT)


@pytest.fixture(scope="module")
def worn(fonts):
    materials = Catalogue([fonts]), Phrases()
    return list(zip(*(synthesise_line(Random(n), *materials, 0) for n in range(400)), strict=True))


def read(reader, strips):
    return reader.read_strips(strips, [Track(np.eye(2), 1)] * len(strips))


def test_the_shipped_draft_learnt_from_the_shipped_text_model():
    text, draft = (json.loads((own / "model.json").read_bytes()) for own in (TEXT, DRAFT))
    assert draft["teacher"] == text["sha256"]


def test_worn_lines_read_as_well_as_without_a_draft_and_better_than_by_it_alone(worn, tmp_path):
    strips, truth = worn
    shutil.copytree(TEXT, alone := tmp_path / "alone")
    shutil.copy(DRAFT / "network.onnx", alone)
    both, full, draft = (
        sum(map(Levenshtein.distance, truth, (line.text for line in read(reader, strips))))
        for reader in (DRAFTED, LineReader(TEXT), LineReader(alone))
    )
    assert both < min(1.1 * full, 0.95 * draft)


def test_another_model_is_not_overruled_by_the_draft(worn):
    hand, strips = model_folder("text_hand"), worn[0][:30]
    alone, offered = (read(LineReader(hand, draft=draft), strips) for draft in (None, DRAFT))
    assert [(own.text, own.confidence) for own in alone] == [
        (own.text, own.confidence) for own in offered
    ]


@given(st.lists(st.integers(1, 200), min_size=1, max_size=5), st.integers(0, 99))
def test_cuttings_of_any_width_give_words_within_them(worn, widths, first):
    strips = [np.ascontiguousarray(s[:, :w]) for s, w in zip(worn[0][first:], widths, strict=False)]
    for strip, line in zip(strips, read(DRAFTED, strips), strict=True):
        assert 0 <= line.confidence <= 1
        assert all(0 <= word.left < word.right <= strip.shape[1] + 20 for word in line.words)
