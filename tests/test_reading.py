"""The shipped models, through the Python API."""

import math
from itertools import pairwise

import numpy as np
import pytest
from drawing import FIRST, SECOND, blank, lines_of, page, write
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter, ImageOps

import docanalysis
from docanalysis import Document
from docanalysis.runtime import model_folder
from docanalysis.text.reader import LineReader
from docanalysis.text.strips import Track


def inside(inner, outer):
    return all(outer[axis] <= inner[axis] <= inner[axis + 2] <= outer[axis + 2] for axis in (0, 1))


def test_a_page_becomes_regions_lines_and_words():
    image = blank()
    boxes = [*write(image, FIRST, (100, 60)), *write(image, SECOND, (100, 330))]
    document = docanalysis.analyze(image)
    assert document.text == "\n".join([*FIRST, "", *SECOND, ""])
    [read] = document.pages
    assert [(region.kind, len(read.children(region))) for region in read.regions] == [
        ("text", 4)
    ] * 2
    assert all(region.probability > 0.98 for region in read.regions)
    assert [(e.source, e.target) for e in read.edges if e.kind == "next"] == [("p1-r1", "p1-r2")]
    for line, drawn in zip(read.lines, boxes, strict=True):
        assert line.baseline[0][1] == pytest.approx(min(box[3] for box in drawn), abs=3)
        for word, box in zip(read.children(line), drawn, strict=True):
            assert word.box[::2] == pytest.approx(box[::2], abs=7)
            assert word.box[1::2] == pytest.approx(box[1::2], abs=14)
    assert np.mean([word.confidence for word in read.words]) > 0.95


@pytest.mark.parametrize("dpi", [90, 150, 300, 600])
def test_resolutions(dpi):
    sheet = blank((5100, 6600))
    write(sheet, FIRST, (600, 900), size=92)  # 11 points.
    assert (
        lines_of(docanalysis.analyze(sheet.resize((round(8.5 * dpi), 11 * dpi), Image.BOX)))
        == FIRST
    )


@pytest.mark.parametrize("size", [14, 60, 400])
def test_one_line_cut_close(size):
    write(image := blank((8 * size, round(1.4 * size))), ["Harbour board"], (size // 5, 0), size)
    assert docanalysis.analyze(image).text == "Harbour board\n"


@pytest.mark.parametrize("degrees", [-12, -2, 0.7, 6])
def test_skew(degrees):
    write(image := blank((1400, 900)), FIRST, (300, 330))
    document = docanalysis.analyze(image.rotate(-degrees, Image.BICUBIC, fillcolor=255))
    assert lines_of(document) == FIRST
    assert document.pages[0].skew == pytest.approx(degrees, abs=0.3)
    (x0, y0), *_, (x1, y1) = document.pages[0].lines[0].baseline
    assert math.degrees(math.atan2(y1 - y0, x1 - x0)) == pytest.approx(degrees, abs=0.5)
    assert document.pages[0].lines[0].polygon


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_turned_pages_are_read_and_their_boxes_stay_in_the_input(rotation):
    turned = page().rotate(-rotation, expand=True)
    document = docanalysis.analyze(turned)
    [read] = document.pages
    assert lines_of(document) == FIRST
    assert (read.rotation, read.width, read.height) == (rotation, *turned.size)
    assert read.regions[0].box == pytest.approx(ImageOps.invert(turned).getbbox(), abs=10)


def test_uneven_light_and_a_scanner_border():
    write(image := blank(), FIRST, (150, 150))
    ImageDraw.Draw(image).rectangle((0, 0, 1399, 599), outline=0, width=45)
    assert (
        lines_of(
            docanalysis.analyze((np.array(image) * np.linspace(0.3, 1, 1400)).astype(np.uint8))
        )
        == FIRST
    )


def test_light_text_on_dark_beside_dark_on_light():
    image = blank()
    ImageDraw.Draw(image).rectangle((60, 30, 1100, 280), fill=30)
    write(image, FIRST, (100, 60), ink=245)
    write(image, SECOND, (100, 330))
    assert lines_of(docanalysis.analyze(image)) == FIRST + SECOND


def test_rules_and_pictures_are_not_text():
    image = blank((1600, 900))
    write(image, FIRST)
    draw = ImageDraw.Draw(image)
    for y in (60, 143, 330):
        draw.line((60, y, 1500, y), 0, 2)
    draw.line((75, 60, 75, 330), 0, 2)
    clouds = np.random.default_rng(0).integers(0, 256, (18, 30), np.uint8)
    image.paste(Image.fromarray(clouds).resize((800, 450), Image.BICUBIC), (200, 400))
    assert lines_of(docanalysis.analyze(image)) == FIRST


def test_columns_are_read_one_after_the_other_below_their_title():
    image = blank((2000, 800))
    write(image, ["A wet spring in the valley of the upper river"], (380, 50), size=60)
    for x, paragraphs in ((100, (FIRST, SECOND)), (1000, (SECOND, FIRST))):
        for y, lines in zip((200, 460), paragraphs, strict=True):
            write(image, lines, (x, y))
    title, *body = lines_of(docanalysis.analyze(image))
    assert title.startswith("A wet spring")
    assert body == FIRST + SECOND + SECOND + FIRST


def test_a_table_is_read_by_rows():
    rows = [
        ["Year", "Boats", "Tons"],
        ["1871", "12", "340"],
        ["1872", "0", "515"],
        ["1873", "27", "98"],
    ]
    image = blank()
    for number, cells in enumerate(zip(*rows, strict=True)):
        write(image, cells, (150 + 350 * number, 150))
    assert docanalysis.analyze(image).text.split() == [cell for row in rows for cell in row]


@pytest.mark.parametrize(
    "line",
    [
        "L’été dernier, où était le garçon? Près du château.",
        "Die Größe der Bäume überraschte ihn täglich.",
        "¿Cuántos años tenía el niño? ¡Qué pequeño!",
        "Perché la città è così bella? Non lo so più.",
        "As informações não estão à disposição de você.",
        "“It cost £12.50 — or €14 (about 8% more),” see § 3 & [7].",
    ],
)
@pytest.mark.parametrize("face", ["Serif", "Mono"])
def test_languages_and_symbols(fonts, face, line):
    write(
        image := blank((1600, 200)), [line], (80, 80), font=fonts / f"Liberation{face}-Regular.ttf"
    )
    # A typewriter's dashes are all one width.
    assert docanalysis.analyze(image).text.replace("–", "—").strip() == line


def test_blank_pages_yield_no_text_but_a_lone_word_is_kept():
    random = np.random.default_rng(0)
    grain = random.normal(225, 6, (1600, 1200)).clip(0, 255).astype(np.uint8)
    write(behind := blank((1200, 1600), 235), (FIRST + SECOND) * 3, ink=215)
    behind = ImageOps.mirror(behind).filter(ImageFilter.GaussianBlur(1.5))
    for image in (blank(), blank(paper=0), blank((1, 1)), blank((3, 5000)), grain, behind):
        document = docanalysis.analyze(image)
        assert (document.text, document.pages[0].nodes) == ("", [])
    write(image := blank((2500, 3300)), ["Index"], (1100, 1500), size=48)
    assert docanalysis.analyze(image).text == "Index\n"


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_any_page_gives_a_sound_graph_that_survives_json(seed):
    random = np.random.default_rng(seed)
    image = blank(tuple(random.integers(20, 900, 2)))
    for _ in range(4):
        write(
            image,
            FIRST[: random.integers(1, 5)],
            random.integers(-100, 600, 2),
            int(random.integers(8, 70)),
        )
    document = docanalysis.analyze(image.rotate(random.normal(0, 40), fillcolor=200), explain=True)
    [read] = document.pages
    assert Document.from_json(document.to_json()) == document
    assert len({node.id for node in read.nodes}) == len(read.nodes)
    chain = [(edge.source, edge.target) for edge in read.edges if edge.kind == "next"]
    assert chain == list(pairwise(r.id for r in read.regions if not r.outside_flow))
    for node in read.nodes:
        assert inside(node.box, (0, 0, *image.size))
        if node.kind != "formula":
            assert all(inside(child.box, node.box) for child in read.children(node))
    for line in read.lines:
        parts = [word.text for word in read.children(line)]
        assert "".join(parts).replace(" ", "") == line.text.replace(" ", "")
        assert line.text in document.text


def test_json_from_a_newer_format_is_refused():
    newer = (
        docanalysis.analyze(blank()).to_json().replace('"format_version":1', '"format_version":2')
    )
    with pytest.raises(docanalysis.InputError, match="format_version"):
        Document.from_json(newer)


@pytest.mark.parametrize("mark", ["", "• "])
def test_a_bullet_is_read_only_where_there_is_one(fonts, mark):
    line = f"{mark}Said the miller of the valley"
    boxes = write(image := blank(), [line], (200, 100), font=fonts / "LiberationSerif-Regular.ttf")
    (*_, baseline), (_, _, right, _) = boxes[0][-2], boxes[0][-1]
    starts = range(110, 200, 10)  # The text map may run on into an indent.
    tracks = [[Track(np.array([[x, baseline], [right, baseline]], float), 24)] for x in starts]
    readings = LineReader(model_folder("text")).read(np.array(image), tracks)
    assert {reading.text for reading in readings} == {line}
