"""The formats, from a graph whose text is as awkward as can be."""

import csv
import json
import re
import subprocess
from xml.etree import ElementTree

import networkx
import pytest
from drawing import FIRST, blank, write
from markdown_it import MarkdownIt
from sketching import printed_chart

import docanalysis
from docanalysis import Document
from docanalysis.exports import FORMATS, files_of
from docanalysis.exports.result import Result
from docanalysis.graph import Word

AWKWARD = ["<script>alert(1)</script>", "=1+1", "a|b", "]]>", '"\\N&amp;', "*x*", "-->"]
AWKWARD_LINE = " ".join(AWKWARD)


@pytest.fixture(scope="module")
def exported(cli, graphviz, pdflatex, tmp_path_factory):
    """A folder with every format of a page that has prose, a formula, a table and a diagram."""
    folder = tmp_path_factory.mktemp("exported")
    prose = " ".join(FIRST) + " "
    rows = r"Year & Boats & Cargo\\\hline 1871 & 12 & 340\\ 1872 & $-5$ & 515\\ 1873 & 27 & 98\\"
    image = pdflatex(
        rf"\section*{{A wet spring}}{prose * 2}\[s = \frac{{1}}{{2}}gt^2\]{prose}"
        rf"\begin{{center}}\begin{{tabular}}{{|l|r|r|}}\hline {rows}\hline"
        r"\end{tabular}\end{center}"
        rf"{prose}\par\vspace{{75mm}}\noindent Then a pas-\\senger came. {prose}"
    )
    image.paste(printed_chart(dpi=170).convert("L"), (900, 1690))
    image.save(folder / "scan.png", dpi=(300, 300))
    document = docanalysis.analyze(folder / "scan.png")
    [page] = document.pages
    labels = [line for symbol in page.symbols for line in page.children(symbol)]
    sum_cell, number_cell = (page.children(page.select("cell")[index])[0] for index in (0, 7))
    texts = [(sum_cell, "=1+1"), (number_cell, "-5")]
    for line, text in texts + [(line, AWKWARD_LINE) for line in (page.lines[1], *labels)]:
        words = page.children(line)
        for word in words:
            word.text = text
        line.text = " ".join(word.text for word in words)
    (folder / "scan.png.json").write_text(document.to_json())
    others = ",".join(name for name in FORMATS if name != "json")
    assert cli("export", folder / "scan.png.json", "-o", folder, "-f", others).stderr == ""
    return folder


def page_of(folder):
    return Document.from_json((folder / "scan.png.json").read_bytes()).pages[0]


def tree(folder, extension):
    return ElementTree.parse(folder / f"scan.png.{extension}").getroot()


def test_alto(exported):
    root, page = tree(exported, "alto.xml"), page_of(exported)
    strings = {own.get("ID"): own.attrib for own in root.iterfind(".//{*}String")}
    for word in page.words:
        own = strings[word.id]
        assert own["CONTENT"] + "-" * (own.get("SUBS_TYPE") == "HypPart1") == word.text
        assert (int(own["HPOS"]), float(own["WC"])) == (word.box[0], word.confidence)
    halves = [own for own in strings.values() if own.get("SUBS_CONTENT") == "passenger"]
    assert [own["SUBS_TYPE"] for own in halves] == ["HypPart1", "HypPart2"]
    assert [own.get("REF") for own in root.iterfind(".//{*}ElementRef")] == [
        r.id for r in page.regions
    ]
    assert "text=" in root.findtext(".//{*}processingStepSettings")


def test_page_xml(exported):
    root, page = tree(exported, "page.xml"), page_of(exported)
    lines = [own.findtext("{*}TextEquiv/{*}Unicode") for own in root.iterfind(".//{*}TextLine")]
    assert lines == [line.text for line in page.lines]
    assert len(root.findall(".//{*}TableRegion//{*}TableCellRole")) == 12
    assert root.find(".//{*}MathsRegion//{*}UserAttribute").get("value").startswith("s = ")


def test_hocr_and_tsv_have_every_word_with_its_box(exported):
    words = [(word.text, word.box) for word in page_of(exported).words]
    spans = tree(exported, "hocr").iterfind(".//*[@class='ocrx_word']")
    found = [(own.text, tuple(map(int, re.findall(r"\d+", own.get("title"))[:4]))) for own in spans]
    assert [own for own in found if own[0][0] != "$"] == words
    with (exported / "scan.png.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    found = [(row["text"], int(row["left"])) for row in rows if row["level"] == "5"]
    assert [own for own in found if own[0][0] != "$"] == [(text, box[0]) for text, box in words]


def test_markdown(exported):
    html = MarkdownIt().enable("table").render((exported / "scan.png.md").read_text())
    root = ElementTree.fromstring(f"<body>{html}</body>")
    assert {own.tag for own in root.iter()} <= set(
        "body h2 p table thead tbody tr th td pre code".split()
    )
    assert root.findtext("h2") == "A wet spring"
    assert AWKWARD_LINE in root.findtext("p")
    assert [own.text for own in root.iter("th")] == ["=1+1", "Boats", "Cargo"]
    assert root.find("pre/code").get("class") == "language-mermaid"
    assert "$$\ns = \\frac{1}{2}gt^{2}\n$$" in html
    assert "Then a passenger came." in html


def test_a_spreadsheet_gets_text_and_numbers_but_no_formula(exported):
    with (exported / "scan.png.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert rows[0] == ["'=1+1", "Boats", "Cargo"]
    assert rows[2][1] == "-5"


def test_graphml_is_the_whole_graph(exported):
    graph, page = networkx.read_graphml(exported / "scan.png.graphml"), page_of(exported)
    assert (len(graph), graph.number_of_edges()) == (len(page.nodes), len(page.edges))
    assert all(graph.nodes[line.id]["text"] == line.text for line in page.lines)


def written(document, page, name, scan=None):
    [file] = files_of(Result(document, [page], scan), name)
    return "".join(file.chunks)


@pytest.mark.parametrize(("kind", "wanted"), [("diagram", "text"), ("table", "list")])
def test_html_shows_each_word_once_when_a_regions_kind_is_corrected(exported, kind, wanted):
    document = Document.from_json((exported / "scan.png.json").read_bytes())
    [region] = (page := document.pages[0]).select(kind)
    region.kind, page.inside(region, Word)[-1].text = wanted, "zebra"
    assert written(document, page, "html", exported / "scan.png").count("zebra") == 1


def test_a_result_whose_words_and_baselines_were_emptied_is_exported(cli, exported, tmp_path):
    document = Document.from_json((exported / "scan.png.json").read_bytes())
    for line in (page := document.pages[0]).lines:
        line.baseline = []
        for word in page.inside(line, Word)[-1:]:
            word.text = ""
    (result := tmp_path / "scan.png.json").write_text(document.to_json())
    cli("export", result, "-o", tmp_path / "out", "-f", ",".join(FORMATS), "--scans", exported)


def test_diagram_labels_stay_text(exported):
    drawn = ElementTree.fromstring(
        subprocess.check_output(["dot", "-Tsvg", exported / "scan.png.dot"])
    )
    assert len(drawn.findall(".//{*}g[@class='edge']")) == 5
    for root in (drawn, tree(exported, "svg")):
        texts = [own.text.replace("\u2011", "-") for own in root.iterfind(".//{*}text")]
        assert len(texts) == 7
        assert all(text.startswith(AWKWARD_LINE) for text in texts)
    labels = re.findall('"(.*?)"', (exported / "scan.png.mermaid").read_text())
    assert len(labels) == 7
    for label in labels:
        assert not set(label) & set("<>|]\\*&")
        assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label).startswith(AWKWARD_LINE)


def test_the_html_page_in_a_browser(exported, tab):
    events = []
    tab.on("request", lambda request: events.append(request.url))
    tab.on("dialog", lambda dialog: events.append(dialog.dismiss()))
    tab.goto(address := (exported / "scan.png.html").as_uri())
    assert events == [address]
    assert tab.locator("script").count() == 0
    assert AWKWARD_LINE in tab.inner_text("article")
    scan, text = (tab.locator(own).bounding_box() for own in (".scan image", "article"))
    assert 300 < scan["x"] + scan["width"] < text["x"]
    top, bottom = (tab.locator("mfrac > *").nth(n).bounding_box()["y"] for n in (0, 1))
    assert top < bottom
    assert tab.locator(".region.diagram polyline").count() == 5
    tab.locator(".scan a.table").click()
    assert tab.locator(":target td").count() == 12


def test_export_gives_what_analyze_gives_and_numbers_the_pages(cli, tmp_path):
    write(first := blank(), FIRST)
    first.save(
        scan := tmp_path / "two pages.TIF", save_all=True, append_images=[blank()] * 11 + [first]
    )
    cli("analyze", scan, "-o", tmp_path / "first", "-f", "json,txt,page,hocr,md", "--jobs", 1)
    cli(
        "export",
        *tmp_path.glob("first/*.json"),
        "-o",
        tmp_path / "again",
        "-f",
        "json,txt,page,hocr,md",
    )
    ours, theirs = (
        {p.name: p.read_bytes() for p in (tmp_path / own).iterdir()} for own in ("first", "again")
    )
    assert ours == theirs
    assert "two pages.TIF.0013.page.xml" in ours
    assert ours["two pages.TIF.json"].decode().strip() == docanalysis.analyze(scan).to_json()


def test_export_refuses_another_scan_and_writes_only_into_its_folder(cli, exported, tmp_path):
    graph = json.loads((exported / "scan.png.json").read_bytes()) | {"source": "../../escaped"}
    (tmp_path / "scan.png.json").write_text(json.dumps(graph))
    (tmp_path / "bad.json").write_text("[]")
    blank().save(tmp_path / "scan.png")
    done = cli(
        "export", "scan.png.json", "bad.json", "-o", "out", "-f", "pdf,txt", status=1, cwd=tmp_path
    )
    assert "no pdf: this format shows the scan" in done.stderr
    assert "bad.json: not a layout graph" in done.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["scan.png.txt"]


def test_export_finds_scans_in_the_folders_that_a_batch_mirrored(cli, tmp_path):
    for box, lines in (("box_1", FIRST[:1]), ("box_2", FIRST[1:2])):
        (folder := tmp_path / "scans" / box).mkdir(parents=True)
        write(image := blank(), lines)
        image.save(folder / "0001.png")
    cli("batch", "scans", "-o", "results", "-f", "json,html", "--jobs", 1, cwd=tmp_path)
    (tmp_path / "results/box_2").rename(tmp_path / "results/renamed")
    for box in (tmp_path / "results/box_1", tmp_path / "results/renamed"):
        options = "-f", "html", "--scans", tmp_path / "scans"
        cli("export", box / "0001.png.json", "-o", tmp_path, *options)
        assert (tmp_path / "0001.png.html").read_bytes() == (box / "0001.png.html").read_bytes()
