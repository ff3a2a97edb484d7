"""Chinese, and adding a script."""

import json
from pathlib import Path

import pytest
from drawing import FIRST, blank, lines_of, page, write
from PIL import ImageFont

import docanalysis
from docanalysis.graph import Word

FONT = Path("/usr/share/fonts/truetype/wqy/wqy-microhei.ttc")
CHINESE = [
    "河水在夜里上涨，到了早晨，下面的道路已经被淹没",
    "了。邮车只好绕过古老的石桥，直到11点才到达村",
    "庄。磨坊主人把粮食搬到楼上，学校关闭了一个月。",
]


@pytest.fixture(scope="module")
def chinese():
    if not FONT.exists():
        pytest.skip("needs Debian's fonts-wqy-microhei")
    write(image := blank((1100, 500)), [*CHINESE, FIRST[0]], font=FONT)
    return image


@pytest.mark.parametrize("turn", [0, 90, 180])
def test_a_chinese_page_is_recognised_as_such(chinese, turn):
    assert lines_of(docanalysis.analyze(chinese.rotate(turn, expand=True))) == [*CHINESE, FIRST[0]]


def test_the_language_can_be_given(chinese):
    assert lines_of(docanalysis.analyze(chinese, language="zh"))[:3] == CHINESE
    assert "河" not in docanalysis.analyze(chinese, language="en").text
    assert lines_of(docanalysis.analyze(page(), language="zh")) == FIRST
    with pytest.raises(docanalysis.ModelError, match="pt, zh, not el"):
        docanalysis.analyze(chinese, language="el")


def test_each_ideograph_has_its_box(chinese):
    [own], side = docanalysis.analyze(chinese).pages, ImageFont.truetype(FONT, 36).getlength("河")
    words = own.inside(own.lines[0], Word)
    assert [word.text for word in words] == list(CHINESE[0])
    for number, word in enumerate(words):
        assert abs((word.box[0] + word.box[2]) / 2 - 100 - (number + 0.5) * side) < 0.45 * side


def test_chinese_is_searched_and_exported_without_spaces(cli, chinese, tmp_path):
    (scans := tmp_path / "scans").mkdir()
    chinese.save(scans / "a.png")
    cli("batch", scans, "-o", out := tmp_path / "out", "-f", "md")
    assert "".join(CHINESE) in (out / "a.png.md").read_text()
    assert "古老的石桥，直到" in cli("search", "石桥", "村庄", "--db", out).stdout
    assert cli("search", "桥石", "--db", out).stdout == ""


@pytest.mark.parametrize(
    ("model", "parent", "family", "words", "grown"),
    [
        ("text_ru", "text", "Liberation Serif", "река мост дорога", "alphabet"),
        ("text_zh", "text_zh", "WenQuanYi Micro Hei", "馬 書 橋樑", "ideographs"),
    ],
)
def test_a_model_takes_the_characters_of_its_data(
    cli, fonts, chinese, tmp_path, model, parent, family, words, grown
):
    (listed := tmp_path / "words.txt").write_text("\n".join(words.split()))
    database = "--db", tmp_path / "db.sqlite"
    script = "--characters", listed, "--words", listed, "--family", family
    folders = "--fonts", fonts, "--fonts", FONT.parent
    cli("dataset", "synthesise", "own", "--lines", 60, *script, *folders, *database)
    cli("train", model, "--from", parent, "--data", "own", "--steps", 3, "-o", tmp_path, *database)
    description = json.loads((tmp_path / model / "model.json").read_bytes())
    assert set(words) - {" "} <= set(description[grown])
    image, line = (page(), FIRST[0]) if parent == "text" else (chinese, CHINESE[0])
    assert line in lines_of(docanalysis.analyze(image, models=tmp_path, language=model[-2:]))
