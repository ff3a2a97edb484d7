from collections import Counter
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from docanalysis import InputError, Lexicon
from docanalysis.text.bk_tree import BKTree
from docanalysis.text.ctc import Alphabet, frame_certainty, likely_texts, log_likelihoods
from docanalysis.text.vocabulary import Vocabulary
from docanalysis.text.words import split_words

LETTERS = Alphabet(" abcdefghijklmnopqrstuvwxyzéABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789,(")


def read(*positions):
    """Words from frames that are each a character, or its alternatives with their chances."""
    frames = []
    for position in positions:
        for choices in [{c: 1} for c in position] if isinstance(position, str) else [position]:
            frame, blank = np.full((2, len(LETTERS)), 1e-7)
            frame[LETTERS.encode("".join(choices))], blank[0] = list(choices.values()), 1
            frames += [frame, blank]
    scores, ink = np.log(frames), np.zeros((32, 4 * len(frames)))
    certainties = np.log(frame_certainty(scores, path := scores.argmax(1))).cumsum()
    return split_words(scores, path, certainties, ink, LETTERS, iter(()))


@given(st.lists(st.integers(0, 2), min_size=1, max_size=6))
def test_a_frame_is_only_as_certain_as_the_labels_that_leave_the_text_alone(path):
    def spelt(labels):
        return [label for label, _ in groupby(labels) if label]

    certainty = frame_certainty(np.log(np.full((len(path), 3), 1 / 3)), np.array(path))
    for frame, own in enumerate(certainty):
        alike = sum(spelt([*path[:frame], n, *path[frame + 1 :]]) == spelt(path) for n in range(3))
        assert own <= alike / 3 + 1e-9


@given(st.integers(0, 10_000))
def test_ctc_probabilities_equal_the_sum_over_all_paths(seed):
    alphabet = Alphabet("ab")
    chances = (np.random.default_rng(seed).dirichlet([1, 1, 1], 5) + 0.01) / 1.03
    exact = Counter()
    for path in product(range(3), repeat=5):
        text = alphabet.decode(label for label, _ in groupby(path) if label)
        exact[text] += chances[range(5), path].prod()
    found = log_likelihoods(np.log(chances), [alphabet.encode(text) for text in exact])
    np.testing.assert_allclose(np.exp(found), list(exact.values()))
    assert likely_texts(np.log(chances), alphabet, 1000) == pytest.approx(dict(exact))


@given(st.integers(0, 10_000), st.text("abcde", max_size=9), st.integers(0, 3))
def test_the_bk_tree_finds_what_a_full_search_finds(seed, query, distance):
    random = np.random.default_rng(seed)
    words = sorted(
        {"".join(random.choice(list("abcde"), random.integers(1, 10))) for _ in range(1500)}
    )
    expected = [word for word in words if Levenshtein.distance(query, word) <= distance]
    assert sorted(BKTree(words).within(query, distance)) == expected


def test_a_word_is_as_confident_as_its_letters():
    words = read("an ", {"o": 0.6, "a": 0.4}, "ff")
    assert [word.text for word in words] == ["an", "off"]
    assert [word.confidence for word in words] == pytest.approx([1, 0.6])


def test_the_likeliest_listed_word_wins_and_keeps_case_and_punctuation():
    [word] = read("(H", {"c": 0.6, "o": 0.3, "a": 0.1}, "use,")
    assert Lexicon(["hause", "house", "mouse"]).respell(word, LETTERS).text == "(House,"


def test_only_a_strict_lexicon_changes_a_clear_word_and_only_within_its_distance():
    [word] = read("Smyth")
    assert Lexicon(["Smith"]).respell(word, LETTERS) is None
    assert Lexicon(["Smithee"], strict=True).respell(word, LETTERS).text == "Smithee"
    assert Lexicon(["Smithee"], 2, strict=True).respell(word, LETTERS) is None


def test_a_lexicon_leaves_numbers_and_unlike_words():
    [number], [name] = read("1", {"9": 0.6, "g": 0.4}), read({"K": 0.6, "R": 0.4}, "ovac")
    assert Lexicon(["lg"], strict=True).respell(number, LETTERS) is None
    assert Lexicon(["novel"]).respell(name, LETTERS) is None


@pytest.mark.parametrize(
    "content",
    [
        "café\nthé",
        "\ufeffcafé\r\n\r\nthé\r\n",
        "cafe\u0301\t12\nthe\u0301\t3",
        '"café",12\n"thé",3',
    ],
)
def test_lexicon_files_as_people_save_them(tmp_path, content):
    (path := tmp_path / "words.txt").write_bytes(content.encode())
    [word] = read("caf", {"e": 0.7, "é": 0.3})
    assert Lexicon.from_file(path).respell(word, LETTERS).text == "café"


@pytest.mark.parametrize("content", ["café".encode("cp1252"), "cafe".encode("utf-16-le"), b"\n"])
def test_a_lexicon_in_another_encoding_or_without_words_is_refused(tmp_path, content):
    (path := tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(InputError, match="UTF-8"):
        Lexicon.from_file(path)


def test_the_vocabulary_settles_a_doubtful_word_but_not_a_clear_one():
    vocabulary = Vocabulary.from_texts(["The camp was near the camp."])
    doubtful, clear = read("c", {"o": 0.55, "a": 0.45}, "mp c", {"o": 0.99, "a": 0.01}, "mp")
    assert vocabulary.respell(doubtful, LETTERS).text == "camp"
    assert vocabulary.respell(clear, LETTERS).text == "comp"


@pytest.mark.parametrize(
    ("positions", "expected"),
    [
        ([{"(": 0.6, "I": 0.4}], "("),
        ([{"1": 0.6, "I": 0.4}], "1"),
        (["H", {"6": 0.9, ",": 0.1}], "H6"),
        (["MAR", {"S": 0.9, ",": 0.1}, "DEN"], "MARSDEN"),
    ],
)
def test_common_short_words_do_not_oust_signs_numbers_codes_or_names(positions, expected):
    vocabulary = Vocabulary.from_texts(["I H mar den"] * 40 + ["I H"] * 9000)
    [word] = read(*positions)
    assert vocabulary.respell(word, LETTERS).text == expected
