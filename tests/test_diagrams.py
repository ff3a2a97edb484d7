"""The shipped diagram models, through the command and the Python API."""

import json

import numpy as np
import pytest
from drawing import FIRST, SECOND, blank, page, write
from handwriting import inkml, strokes, written
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageDraw
from sketching import (
    ARROWS,
    PRINTED_CLASSES,
    PRINTED_FLOWS,
    SHAPES,
    classes_of,
    flows_of,
    printed_chart,
    sketch,
    sketch_inkml,
)

import docanalysis
from docanalysis import Document, InputError
from docanalysis.diagrams.stroke_graph import MOST_STROKES
from docanalysis.diagrams.symbols import clusters
from docanalysis.ink.skeleton import skeleton_strokes

pytestmark = pytest.mark.usefixtures("graphviz")


@pytest.mark.parametrize("grouping", ["edges", "embeddings"])
def test_ink_becomes_symbols_arrows_and_labels(grouping):
    document = docanalysis.diagram(sketch_inkml(), grouping=grouping)
    [read], numbers = document.pages, map(str, range(1000))
    drawn = {(name, tuple(next(numbers) for _ in own)) for name, own in sketch()}
    assert {(symbol.class_, tuple(symbol.strokes)) for symbol in read.symbols} == drawn
    assert classes_of(read) == {label: name for name, label in SHAPES}
    assert flows_of(read) == {(SHAPES[a][1], SHAPES[b][1], "") for a, b in ARROWS}
    assert Document.from_json(document.to_json()) == document


def test_ten_diagrams_on_one_sheet_stay_apart():
    [read] = docanalysis.diagram(sketch_inkml(10)).pages
    assert sum(edge.kind == "flows_to" for edge in read.edges) == 10 * len(ARROWS)


@pytest.mark.parametrize("dpi", [100, 150])
def test_a_long_row_of_printed_diagrams_is_not_taken_for_large_text(graphviz, dpi):
    chart = np.pad(printed_chart(dpi=dpi).convert("L"), 30, "maximum")
    [read] = docanalysis.diagram(np.tile(chart, (1, 16))).pages
    assert sum(edge.kind == "flows_to" for edge in read.edges) == 16 * len(PRINTED_FLOWS)


@pytest.mark.parametrize(
    "style",
    [
        "",
        "rankdir=LR; edge [arrowhead=vee]",
        "node [style=filled, fillcolor=navy, color=navy, fontcolor=white]",
        "bgcolor=ivory; node [style=filled, fillcolor=gold]; edge [color=red]",
    ],
)
def test_printed_diagrams(style):
    [read] = docanalysis.diagram(printed_chart(style)).pages
    assert (classes_of(read), flows_of(read)) == (PRINTED_CLASSES, PRINTED_FLOWS)


def test_squared_paper_is_not_drawing():
    image = np.array(printed_chart().convert("L"))
    image[::30], image[:, ::30] = np.minimum(image[::30], 190), np.minimum(image[:, ::30], 190)
    assert flows_of(docanalysis.diagram(image).pages[0]) == PRINTED_FLOWS


def test_arrows_that_merge_each_keep_their_source():
    draw = ImageDraw.Draw(image := blank((900, 560)))
    for label, (x, y) in {"Letters": (60, 40), "Parcels": (560, 40), "Sorting": (310, 400)}.items():
        draw.rectangle((x, y, x + 280, y + 110), outline=0, width=3)
        write(image, [label], (x + 80, y + 32))
    draw.line([(200, 150), (200, 260), (700, 260), (700, 150)], 0, 3)
    draw.line([(450, 260), (450, 390)], 0, 3)
    draw.polygon([(438, 374), (462, 374), (450, 400)], 0)
    expected = {("Letters", "Sorting", ""), ("Parcels", "Sorting", "")}
    assert flows_of(docanalysis.diagram(image).pages[0]) == expected


@pytest.mark.parametrize("degrees", [0, 3, 90])
def test_a_diagram_on_a_page_is_part_of_its_graph(degrees):
    sheet, chart = blank((1700, 2200)), printed_chart(dpi=180).convert("L")
    write(sheet, FIRST + SECOND, (300, 150))
    sheet.paste(chart, (400, 650))
    write(sheet, ["Figure 2. How a parcel is taken in."], (480, 680 + chart.height), 30)
    write(sheet, SECOND, (300, 820 + chart.height))
    [read] = docanalysis.analyze(sheet.rotate(degrees, 3, True, fillcolor=255)).pages
    assert [region.kind for region in read.regions] == ["text", "diagram", "caption", "text"]
    # The narrow spaces of small, tilted labels are not always seen.
    assert {name.replace(" ", ""): own for name, own in classes_of(read).items()} == {
        name.replace(" ", ""): own for name, own in PRINTED_CLASSES.items()
    }
    assert {"|".join(flow).replace(" ", "") for flow in flows_of(read)} == {
        "|".join(flow).replace(" ", "") for flow in PRINTED_FLOWS
    }
    assert read.sources(read.regions[1], "caption_of") == [read.regions[2]]
    assert read.text.count("Weigh the parcel") == 1


def test_the_command_writes_each_format_and_says_where_there_is_no_diagram(cli, tmp_path):
    (tmp_path / "sketch.inkml").write_bytes(sketch_inkml())
    (tmp_path / "sum.inkml").write_bytes(inkml(strokes(written("x+2=7"))))
    (tmp_path / "broken.inkml").write_text("<ink><trace>")
    page().save(tmp_path / "prose.png")
    names = "sketch.inkml", "sum.inkml", "prose.png", "broken.inkml"
    done = cli("diagram", *names, "-o", "out", "-f", "json,mermaid,dot,svg", cwd=tmp_path, status=1)
    assert done.stderr.count("holds no diagram") == 2
    assert "broken.inkml: is not well-formed" in done.stderr
    assert len(list((tmp_path / "out").iterdir())) == 12
    for name in names[1:3]:
        [empty] = json.loads((tmp_path / f"out/{name}.json").read_bytes())["pages"]
        assert (empty["nodes"], empty["edges"]) == ([], [])
    [graph] = json.loads((tmp_path / "out/sketch.inkml.json").read_bytes())["pages"]
    assert {node["class"] for node in graph["nodes"] if "class" in node} >= {"arrow", "decision"}
    printed = cli("diagram", tmp_path / "sketch.inkml").stdout
    assert printed == (tmp_path / "out/sketch.inkml.mermaid").read_text()
    assert printed.startswith("flowchart TD")
    assert '{"y=7"}' in printed


@given(st.integers(0, 10_000), st.integers(1, 40))
def test_any_scribble_gives_a_sound_graph(seed, count):
    random = np.random.default_rng(seed)
    lengths = random.choice([1, 2, 5, 30], count)
    traces = [
        random.normal(0, 30, 2) + random.normal(0, random.exponential(2), (n, 2)).cumsum(0)
        for n in lengths
    ]
    document = docanalysis.diagram(
        inkml(traces + [s for _, own in sketch() for s in own] * (seed % 2))
    )
    assert Document.from_json(document.to_json()) == document
    used = [trace for symbol in document.pages[0].symbols for trace in symbol.strokes]
    assert len(used) == len(set(used))


def test_too_many_strokes_are_refused():
    with pytest.raises(InputError, match="20,000"):
        docanalysis.diagram(inkml([[(n, 0), (n, 1)] for n in range(MOST_STROKES + 1)]))


def test_one_false_edge_is_outvoted():
    edges = [(0, 1, 5), (2, 3, 5), (1, 2, 4), (0, 2, -3), (1, 3, -3)]
    assert clusters(5, *map(np.array, zip(*edges, strict=True))) == [[0, 1], [2, 3], [4]]


def test_a_skeleton_is_split_at_junctions_and_corners():
    mask = np.zeros((70, 70), bool)
    mask[10:13, 10:60] = mask[10:60, 30:33] = mask[57:60, 30:60] = True
    ends = sorted(stroke[[0, -1]].ravel().tolist() for stroke in skeleton_strokes(mask))
    expected = [[10, 11, 31, 11], [31, 11, 31, 58], [31, 11, 59, 11], [31, 58, 59, 58]]
    np.testing.assert_allclose(sorted(ends, key=sum), sorted(expected, key=sum), atol=3)
