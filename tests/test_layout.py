"""Kinds of region, tables, reading order and the graph's API, on pages that LaTeX typeset."""

import json
import re

import cv2
import jsonschema
import numpy as np
import pytest
from drawing import FIRST, SECOND, blank, lines_of, write
from PIL import Image

import docanalysis
from docanalysis import Document
from docanalysis.graph import Cell

PROSE = " ".join(FIRST + SECOND) + " "
ROWS = [
    ["Harbour", "Boats", "Tons"],
    ["Port Ellery", "12", "340"],
    ["Mill Quay", "7", "515"],
    ["North Reach", "27", "98"],
    ["Old Ferry", "31", "260"],
]
BODY = r"\\".join(" & ".join(row) for row in ROWS[1:])
REPORT = rf"""\pagestyle{{myheadings}}\markright{{Annual report of the board}}
\setcounter{{page}}{{17}}
\section{{The state of the harbours}} {PROSE * 2} \par {PROSE}\footnote{{The ledgers of that year
were lost in the flood, and these figures come from the letters of the harbour master.}}
\begin{{table}}[h]\centering\caption{{Boats that landed in each harbour.}}\medskip
\begin{{tabular}}{{lrr}}\hline {" & ".join(ROWS[0])}\\\hline {BODY}\\\hline
\end{{tabular}}\end{{table}}
\par {PROSE} \begin{{itemize}}\item Mend the sea wall before the autumn gales come in.
\item Dredge the channel as far as the old stone bridge.
\item Buy a new lamp.\end{{itemize}} {PROSE}"""


@pytest.fixture(scope="module")
def report(pdflatex):
    image = pdflatex(REPORT)
    return image, docanalysis.analyze(image)


def test_each_kind_is_told_and_running_heads_stay_outside_the_flow(report):
    [page] = report[1].pages
    kinds = "header page_number title text text caption table text list text note".split()
    assert [region.kind for region in page.regions] == kinds
    assert [region.outside_flow for region in page.regions] == [True] * 2 + [False] * 9
    assert [page.targets(region, "next") for region in page.regions] == [
        [],
        [],
        *([r] for r in page.regions[3:]),
        [],
    ]
    [(_, table)] = report[1].select("table")
    assert [page.text_of(own) for own in page.sources(table, "caption_of")] == [
        "Table 1: Boats that landed in each harbour."
    ]
    assert page.rows(table) == ROWS
    assert 0.9 < page.confidence <= 1


@pytest.mark.parametrize("degrees", [0, 2])
def test_a_ruled_table_has_spans_and_cells_of_several_lines(pdflatex, degrees):
    image = pdflatex(
        rf"""{PROSE}\begin{{center}}\renewcommand\arraystretch{{1.3}}\begin{{tabular}}{{|l|p{{36mm}}|r|r|}}\hline
        Harbour & Remarks & \multicolumn{{2}}{{c|}}{{Boats and tons}} \\\hline
        Port Ellery & The wall was mended after the great storm & 12 & 340 \\\cline{{2-4}}
        & Dredged & 7 & 515 \\\hline Mill Quay & Closed & 27 & \\\hline
        \end{{tabular}}\end{{center}}{PROSE}"""
    )
    [page] = docanalysis.analyze(image.rotate(degrees, Image.BICUBIC, fillcolor=255)).pages
    cells = {
        " ".join(page.text_of(c).split()): (c.row, c.column, c.row_span, c.column_span)
        for c in page.inside(None, Cell)
    }
    assert cells["Boats and tons"] == (0, 2, 1, 2)
    assert cells["Port Ellery"] == (1, 0, 2, 1)
    assert cells["The wall was mended after the great storm"] == (1, 1, 1, 1)
    assert (cells["515"], cells[""]) == ((2, 3, 1, 1), (3, 3, 1, 1))


def test_a_figure_keeps_its_caption_and_can_be_cropped():
    sheet = blank((1400, 1500)).convert("RGB")
    write(sheet, FIRST + SECOND, (250, 100), ink="black")
    clouds = np.random.default_rng(0).integers(0, 200, (14, 22, 3), np.uint8)
    sheet.paste(Image.fromarray(clouds).resize((800, 500), Image.BICUBIC), (260, 560))
    write(sheet, ["Figure 4. The valley seen from the mill."], (360, 1085), 30, "black")
    write(sheet, FIRST, (250, 1200), ink="black")
    [page] = docanalysis.analyze(sheet).pages
    _, figure, caption, _ = page.regions
    assert figure.box == pytest.approx((260, 560, 1060, 1060), abs=30)
    assert (figure.kind, page.targets(caption, "caption_of")) == ("figure", [figure])
    assert docanalysis.crop(sheet, page, figure).tobytes() == sheet.crop(figure.box).tobytes()


def test_a_paragraph_goes_on_in_the_next_column_and_page_with_its_broken_words(tmp_path):
    left = [*SECOND[:3], "while the masons of the parish mended the church-"]
    right = [
        "yard wall, which had fallen with its famous and well-",
        "known gate. The river rose through the night and the",
        "lower road was under three feet of water, so that a pas-",
    ]
    write(first := blank((2000, 500)), left)
    write(first, right, (1050, 100))
    write(second := blank(), ["senger had to go round by the old stone bridge and", FIRST[3]])
    first.save(tmp_path / "two.tif", save_all=True, append_images=[second])
    document = docanalysis.analyze(tmp_path / "two.tif")
    assert lines_of(document) == left + right
    onward = [(e.source, e.target) for e in document.pages[0].edges if e.kind == "continues"]
    assert onward == [("p1-r1", "p1-r2"), ("p1-r2", "p2-r1")]
    joined = [(word.text, word.joined) for _, word in document.select("word") if word.joined]
    assert joined == [
        *(("church-", "churchyard"), ("yard", "churchyard")),
        *(("well-", "well-known"), ("known", "well-known")),
        *(("pas-", "passenger"), ("senger", "passenger")),
    ]
    assert document.to_networkx().has_edge("p1-r2", "p2-r1")


@pytest.mark.parametrize("count", [3, 4])
def test_columns_are_read_in_order_between_headings_that_span_them(pdflatex, count):
    numbers = iter(range(101, 999))
    body = "".join(
        rf"\section*{{A wet spring in the valley of the upper river, {next(numbers)}}}\noindent"
        + r"\hfill".join(
            rf"\parbox[t]{{{0.92 / count}\linewidth}}"
            rf"{{\raggedright Note {next(numbers)}. {' '.join(FIRST)}}}"
            for _ in range(count)
        )
        for _ in range(2)
    )
    words = [word.strip(".") for word in docanalysis.analyze(pdflatex(body)).text.split()]
    assert [int(w) for w in words if w.isdigit() and len(w) == 3] == list(range(101, next(numbers)))


@pytest.mark.parametrize("beside_a_picture", [True, False])
def test_the_heading_of_one_column_does_not_end_the_columns(beside_a_picture):
    own, other = (100, 1100) if beside_a_picture else (1100, 100)
    write(sheet := blank((2100, 1300)), FIRST, (own, 100))
    write(sheet, ["The Autumn Gales"], (own, 470), 62)
    write(sheet, [*SECOND, *FIRST], (own, 620))
    write(sheet, FIRST[2:], (other, 100))
    if beside_a_picture:
        clouds = np.random.default_rng(0).integers(0, 200, (14, 22), np.uint8)
        sheet.paste(Image.fromarray(clouds).resize((800, 480), Image.BICUBIC), (other, 290))
    write(sheet, SECOND, (other, 850))
    regions = docanalysis.analyze(sheet).pages[0].regions
    expected = {"title", "figure"} if beside_a_picture else {"title"}
    assert expected <= {region.kind for region in regions}
    on_the_right = [region.box[0] > 1000 for region in regions]
    assert on_the_right == sorted(on_the_right)


def test_pictures_in_neighbouring_columns_do_not_end_the_columns(pdflatex):
    def column(number):
        return (
            rf"\parbox[t]{{0.485\linewidth}}{{Note {number}. {PROSE}\par\noindent"
            rf"\rule{{\linewidth}}{{4cm}}\par\noindent Note {number + 1}. {PROSE}}}"
        )

    page = np.array(pdflatex(rf"\noindent{column(101)}\hfill{column(103)}", 200))
    rules = cv2.morphologyEx(page, cv2.MORPH_CLOSE, np.ones((9, 9))) == 0
    clouds = np.random.default_rng(0).integers(0, 200, (90, 60), np.uint8)
    page[rules] = cv2.resize(clouds, page.shape[::-1], interpolation=cv2.INTER_CUBIC)[rules]
    document = docanalysis.analyze(page)
    assert len(list(document.select("figure"))) == 2
    assert re.findall(r"Note (\d+)", document.text) == ["101", "102", "103", "104"]


@pytest.mark.parametrize(
    "sentence",
    [
        "Река поднялась за ночь, и к утру нижняя дорога ушла под воду.",
        "Το ποτάμι φούσκωσε τη νύχτα και το πρωί ο δρόμος ήταν κλειστός.",
        "הנהר עלה במשך הלילה ובבוקר היתה הדרך התחתונה מכוסה במים רבים",
    ],
)
@pytest.mark.parametrize("size", [24, 36])
def test_another_script_is_marked_unread_and_keeps_its_box(fonts, sentence, size):
    write(image := blank((1400, 800)), FIRST)
    write(image, [sentence] * 4, (100, 450), size, font=fonts / "LiberationSerif-Regular.ttf")
    [page] = docanalysis.analyze(image).pages
    assert page.text == "\n".join(FIRST) + "\n"
    assert [(line.text, line.box[1] > 440) for line in page.lines if line.unread] == [
        ("", True)
    ] * 4


def test_results_fit_the_schema_and_load_back_unchanged(cli, report):
    text = report[1].to_json()
    jsonschema.validate(json.loads(text), json.loads(cli("schema").stdout))
    assert Document.from_json(text).to_json() == text
    graph = report[1].to_networkx()
    assert [(own, fields["kind"]) for own, fields in graph.nodes(data=True)] == [
        (node.id, node.kind) for _, node in report[1].walk()
    ]


def test_a_graph_whose_edges_lead_nowhere_is_refused(report):
    with pytest.raises(docanalysis.InputError, match="lacks"):
        Document.from_json(report[1].to_json().replace('"target":"p1-l1"', '"target":"p1-x"'))


def test_leader_dots_join_neither_an_entry_nor_its_page_number(pdflatex):
    entries = {"The mill at the lower road": 17, "A bridge of stone": 53, "Floods": 119}
    body = "".join(rf"{title}\dotfill {page}\par " for title, page in entries.items())
    read = docanalysis.analyze(pdflatex(rf"{body}\bigskip It fell by a tenth.\hfill .75")).text
    expected = " ".join(f"{title} {page}" for title, page in entries.items())
    assert sorted(read.split()) == sorted(f"{expected} It fell by a tenth. .75".split())
