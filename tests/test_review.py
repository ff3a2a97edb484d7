"""`review`: the server, its page in a browser, and what becomes of corrections."""

import hashlib
import io
import json
import socket
from typing import get_args

import networkx
import pytest
from drawing import FIRST, SECOND, blank, lines_of, page, write
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter
from playwright.sync_api import expect
from reviewing import serving
from sqlalchemy import text

import docanalysis
from docanalysis import Document
from docanalysis.exports import FORMATS, files_of
from docanalysis.exports.result import Result
from docanalysis.graph import Page, Region, RegionKind
from docanalysis.layout.editing import Edit, edited
from docanalysis.store.database import open_database

MARKUP = '<img src=x onerror="alert(1)"> zebra'


def archive(cli, folder, *options):
    """A clean page that lies on its side, and one with a smudged line."""
    (scans := folder / "scans").mkdir()
    page().rotate(90, expand=True).save(scans / "clean.png")
    smudged = page(SECOND)
    smudged.paste(
        smudged.crop(band := (0, 150, 1400, 195)).filter(ImageFilter.GaussianBlur(3.6)), band
    )
    smudged.save(scans / "<b>smudged.png")
    cli("batch", scans, "-o", folder / "out", "--jobs", 1, *options)
    return folder / "out"


def stored(database, query):
    with open_database(str(database)).connect() as connection:
        return connection.execute(text(query)).all()


def test_the_page_is_worked_from_the_keyboard(cli, tmp_path, tab):
    out, dialogs = archive(cli, tmp_path), []
    tab.on("dialog", lambda dialog: dialogs.append(dialog.dismiss()))
    tab.on("pageerror", dialogs.append)
    with serving(out) as server:
        tab.goto(server.address)
        first, keys = tab.locator("#list li").first, tab.keyboard
        expect(first.locator("input")).to_be_focused()
        expect(first).to_contain_text("<b>smudged.png")
        misread = first.locator("input").input_value()
        expect(first.locator("img")).to_have_js_property("naturalHeight", 64)
        keys.press("Control+a")
        keys.type(MARKUP)
        keys.press("Enter")
        expect(first).to_have_class("saved")
        expect(first).to_contain_text(misread)

        keys.press("Control+k")
        keys.type("zebra")
        keys.press("Enter")
        expect(first).to_contain_text(MARKUP)
        expect(tab.locator("rect.mark")).to_be_visible()
        assert 140 < float(tab.locator("rect.mark").get_attribute("y")) < 170
        keys.press("Enter")
        expect(tab.locator("#list li input").nth(1)).to_be_focused()
        keys.press("ArrowUp")
        keys.press("End")
        keys.type(" again")
        keys.press("Tab")  # Leaving a field saves it too.
        expect(first).to_have_class("saved")
        keys.type("note")
        expect(tab.locator("#list li select").last).to_have_value("note")
        keys.press("Shift+Tab")
        keys.press("Control+u")
        expect(first.locator("input")).to_have_value(SECOND[0])
    assert not dialogs
    result = Document.from_json((out / "<b>smudged.png.json").read_bytes())
    assert lines_of(result) == [SECOND[0], MARKUP, *SECOND[2:]]
    [region] = result.pages[0].regions
    assert (region.kind, region.machine) == ("note", {"kind": "text"})
    assert result.pages[0].lines[1].machine == {"text": misread}


def test_a_view_that_arrives_late_leaves_the_keys_with_the_search(cli, tmp_path, tab):
    out, keys = archive(cli, tmp_path), tab.keyboard
    search, first = tab.locator("#search"), tab.locator("#list li").first

    def search_after(key, path):
        held = []
        tab.route(f"**/api/{path}*", lambda route: held.append(route), times=1)
        keys.press(key)
        keys.press("Control+k")
        while not held:
            tab.wait_for_timeout(10)
        first.evaluate("row => row.id = 'old'")
        held[0].continue_()
        expect(tab.locator("#old")).to_have_count(0)
        expect(search).to_be_focused()
        keys.type("river\n")
        expect(first.locator("button")).to_be_focused()
        expect(tab.locator("rect.mark")).to_be_visible()

    with serving(out) as server:
        tab.goto(server.address)
        expect(first.locator("input")).to_be_focused()
        search.fill("miller")
        search_after("Enter", "search")
        search_after("Escape", "queue")
        search_after("Enter", "pages/")
    assert stored(out, "SELECT * FROM corrections") == []


def test_a_correction_shows_everywhere_and_survives_a_new_reading(cli, database, tmp_path):
    out = archive(cli, tmp_path, "--db", database, "-f", "txt,alto")
    with serving(database) as server:
        queue = server.get("api/queue")["items"]
        assert [item["confidence"] for item in queue] == sorted(i["confidence"] for i in queue)
        assert server.put(queue[0], SECOND[1]) == 200
        assert queue[0]["rank"] not in [item["rank"] for item in server.get("api/queue")["items"]]
        line = server.items("bridge")[2]
        for attempt in ("a slip", FIRST[2].replace("stone", "iron")):
            assert server.put(line, attempt) == 200
        strip = Image.open(io.BytesIO(server.send(f"images/{line['page']}/{line['node']}")[1]))
        assert lines_of(docanalysis.analyze(strip)) == [FIRST[2]]

    def check():
        assert "old iron bridge" in (out / "clean.png.txt").read_text()
        assert b'"iron"' in (alto := (out / "clean.png.alto.xml").read_bytes())
        assert hashlib.sha256(alto).hexdigest() in (out / "mets.xml").read_text()
        assert "clean.png" in cli("search", '"iron bridge"', "--db", database).stdout
        assert cli("search", "stone", "--db", database).stdout == ""

    check()
    worst = json.loads(cli("evaluate", "--split", "train", "--json", "--db", database).stdout)
    assert set(worst["corrections"]["pages"]) == {"clean.png", "<b>smudged.png"}
    assert stored(database, "SELECT text FROM lines ORDER BY id") == [(SECOND[1],), (attempt,)]
    assert stored(database, "SELECT machine FROM corrections ORDER BY id")[1] == (FIRST[2],)
    # Even where the archive forgets the page, and then meets it again.
    with open_database(database).begin() as connection:
        for table in ("doubts", "graphs", "readings", "files", "scans"):
            connection.execute(text(f"DELETE FROM {table}"))
    (out / "clean.png.txt").unlink()
    cli("batch", tmp_path / "scans", "-o", out, "--db", database, "-f", "txt,alto", "--jobs", 1)
    check()


def test_a_correction_during_a_stopped_batch_costs_no_page(cli, tmp_path):
    (scans := tmp_path / "scans").mkdir()
    page().save(scans / "book.tif", save_all=True, append_images=[page(SECOND)])
    run = "batch", scans, "-o", (out := tmp_path / "out"), "--jobs", 1
    cli(*run)
    # As a run that was stopped leaves a file that had changed.
    with open_database(str(out)).begin() as connection:
        connection.execute(text("UPDATE readings SET state = 'pending' WHERE id = 2"))
        connection.execute(text("DELETE FROM graphs WHERE id = 2"))
    with serving(out) as server:
        assert server.put(server.items("river")[0], "The tide rose") == 200
    cli(*run)
    result = Document.from_json((out / "book.tif.json").read_bytes())
    assert (lines_of(result)[0], lines_of(result, 1)) == ("The tide rose", SECOND)


def test_a_correction_leaves_a_removed_scans_results_in_their_volume(cli, tmp_path):
    out = archive(cli, tmp_path)
    (tmp_path / "scans/clean.png").unlink()
    with serving(out) as server:
        assert server.put(server.items("miller")[0], "Somebody") == 200
    assert "Somebody" in (out / "<b>smudged.png.txt").read_text()
    assert "clean.png.txt" in (out / "mets.xml").read_text()


def test_latex_and_kinds_are_corrected_and_become_training_data(cli, pdflatex, tmp_path):
    (scans := tmp_path / "scans").mkdir()
    prose = " ".join(FIRST * 2)
    pdflatex(rf"{prose}\[s = \frac{{1}}{{2}}gt^2\]{prose}").save(scans / "a.png")
    cli("batch", scans, "-o", out := tmp_path / "out", "-f", "md")
    with serving(out) as server:
        items = server.items("river")
        [formula] = [item for item in items if item["field"] == "latex"]
        assert server.put(formula, r"s=\frac{1}{2}at^{2}") == 200
        assert server.put(items[0], "title", "kind") == 200
    assert r"s=\frac{1}{2}at^{2}" in (markdown := (out / "a.png.md").read_text())
    assert markdown.startswith("## The river")
    assert " a t " in stored(out, "SELECT tokens FROM formulas")[0].tokens
    assert stored(out, "SELECT kind FROM regions") == [("title",)]
    cli("train", "detector", "--from", "detector", "-o", tmp_path, "--db", out, "--weight", 100_000)
    assert docanalysis.analyze(scans / "a.png", models=tmp_path).pages[0].regions[0].kind == "title"


def test_the_server_is_for_its_own_page_and_the_archives_files_only(cli, tmp_path):
    out = archive(cli, tmp_path)
    with serving(out) as server:
        line = server.items("river")[0]
        for headers in (
            {"Host": "rebound.example"},
            {"Origin": "http://other.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Sec_Fetch_Site": "cross-site"},
            {"Sec_Fetch_Site": "same-site"},
        ):
            assert server.put(line, "forged", **headers) == 403
            assert server.send(f"images/{line['page']}", **headers)[0] == 403
        for path in (
            "server.py",
            "..%2Fpipeline.py",
            "images/1/..%2F..%2Fout",
            "images/99",
            "docs",
        ):
            assert server.send(path)[0] == 404
        assert server.put(line | {"box": [1, 2, 3, 4]}, "stale") == 409
        assert {server.put(line, "\0"), server.put(line, "poem", "kind")} == {422}
        assert server.put(line, "half a character: \ud83d") == 422
        assert stored(out, "SELECT * FROM corrections") == []

        page(["A private letter"]).save(tmp_path / "private.png")
        (scan := tmp_path / "scans/clean.png").unlink()
        scan.symlink_to(tmp_path / "private.png")
    with serving(out) as server:
        status, answer = server.send(f"images/{line['page']}")
        assert (status, "has changed" in json.loads(answer)["detail"]) == (422, True)
        assert server.put(line, "still saved") == 200
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "--port"
            in cli("review", "--db", out, "--port", taken.getsockname()[1], status=1).stderr
        )


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    write(image := blank((1400, 800)), FIRST)
    write(image, SECOND, (100, 450))
    image.save(path := tmp_path_factory.mktemp("read") / "a.png")
    return path, docanalysis.analyze(path)


def test_a_correction_fits_a_reading_that_parts_the_line_otherwise(read):
    [own] = read[1].pages
    line, words = own.lines[0], own.children(own.lines[0])
    x0, (_, y0, x1, y1) = words[6].box[0] - 2, line.box
    tail = line.model_copy(
        update={"box": (x0, y0, x1, y1), "baseline": [(x0, y1 - 8), (x1, y1 - 8)]}
    )
    missed = line.model_copy(
        update={"box": (100, 700, 300, 730), "baseline": [(100, 724), (300, 724)]}
    )
    edits = [Edit(1, "text", "and at dawn", tail), Edit(2, "text", "The end", missed)]
    assert [line.text for line in edited(own, edits, ()).lines] == [
        *("The river rose through the night", "and at dawn"),
        *FIRST[1:],
        *SECOND,
        "The end",
    ]


def test_a_formula_whose_latex_was_confirmed_can_still_be_given_another_kind():
    region = Region(id="r", kind="formula", box=(0, 0, 90, 30), probability=1, latex="x")
    edits = [Edit(1, "latex", "x", region), Edit(2, "kind", "figure", region)]
    [after] = edited(Page(number=1, width=99, height=99, nodes=[region]), edits, ()).regions
    assert (after.kind, after.latex) == ("figure", None)


def test_words_that_stay_keep_their_boxes(read):
    [own] = read[1].pages
    after = edited(own, [Edit(1, "text", FIRST[0].replace("river", "old sea"), own.lines[0])], ())
    old, new = ([word.box[::2] for word in page.words[:9]] for page in (own, after))
    assert [new[0], *new[3:]] == [old[0], *old[2:8]]
    assert old[1][0] <= new[1][0] < new[2][0] < new[2][1] <= old[1][1] + 1


@given(st.data())
def test_any_corrections_leave_a_graph_that_every_format_writes(read, data):
    path, document = read
    [own], texts = (
        document.pages,
        st.text("ab -$<天。", max_size=12).map(lambda s: " ".join(s.split())),
    )
    edit = st.one_of(
        st.tuples(st.just("text"), texts, st.sampled_from(own.lines)),
        st.tuples(st.just("latex"), texts, st.sampled_from(own.regions)),
        st.tuples(
            st.just("kind"), st.sampled_from(get_args(RegionKind)), st.sampled_from(own.regions)
        ),
    )
    edits = [
        Edit(number, *parts) for number, parts in enumerate(data.draw(st.lists(edit, max_size=5)))
    ]
    after = Page.model_validate_json(edited(own, edits, ()).model_dump_json())
    assert len({node.id for node in after.nodes}) == len(after.nodes)
    for value in {edit.node.id: edit.value for edit in edits if edit.field == "text"}.values():
        assert value in [line.text for line in after.lines]
    for name in FORMATS.keys() - {"pdf"}:
        for file in files_of(Result(document, [after], path, name="a.png"), name):
            assert all(isinstance(chunk, str | bytes) for chunk in file.chunks)
    [file] = files_of(Result(document, [after]), "graphml")
    assert len(networkx.parse_graphml("".join(file.chunks))) == len(after.nodes)
