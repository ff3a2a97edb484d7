"""Which image, stored line and split an imported record is matched with."""

from ground_truth import BOXES, TEXTS, alto, alto_block, page_xml, put, scan
from sqlalchemy import update

from docanalysis.store.database import open_database
from docanalysis.store.tables import LabelledLine


def test_scans_that_are_pointed_at_are_taken_though_other_results_lie_near(imported, tmp_path):
    scan(tmp_path / "scans/a.png")
    put(tmp_path / "results/a.png.alto.xml", alto("a.png", alto_block()))
    put(tmp_path / "ex/a.png.page.xml", page_xml("a.png"))
    for place in (tmp_path, tmp_path / "scans"):
        assert list(imported(tmp_path / "ex", "--scans", place).pages) == ["scans/a.png"]


def test_another_documents_scan_is_named_but_not_taken(imported, tmp_path):
    for title in ("diary", "ledger"):
        scan(tmp_path / f"archive/{title}/1.png")
        put(tmp_path / f"archive/{title}/1.xml", page_xml("1.png"))
    for title, image in (("diary", "1.png"), ("letters", "1.png"), ("lost", "2.png")):
        put(tmp_path / f"mine/{title}/a.xml", page_xml(image))
    done = imported(tmp_path / "mine", "--scans", tmp_path / "archive", status=1)
    assert list(done.pages) == ["archive/diary/1.png"]
    assert f"if it is the one, give --scans {tmp_path}/archive/diary" in done.said
    assert "2.png is not in or beside the folder, and is not found under --scans" in done.said


def test_a_hold_out_that_matches_nothing_in_any_set_is_named(imported, tmp_path):
    for box, name in (("box_12", "letter"), ("box_13", "note")):
        scan(tmp_path / f"{box}/{name}_1.png")
        put(tmp_path / f"{box}/{name}_1.xml", page_xml(f"{name}_1.png"))
    done = imported(*tmp_path.glob("box_*"), "--hold-out", "box_12", "--hold-out", "n*")
    assert "--hold-out box_12: matches no document: they have names like letter, note" in done.said


def test_listed_lines_of_one_path_are_told_apart_by_their_images(imported, database, tmp_path):
    def listed(row, text):
        scan(tmp_path / f"{row}/1.png", crop=BOXES[row])
        put(tmp_path / f"{row}/lines.jsonl", {"image": "1.png", "text": text, "document": "a"})
        return tmp_path / str(row)

    imported(first := listed(0, TEXTS[0]), "--name", "set", db=database)
    with open_database(database).begin() as connection:  # As older databases have it.
        connection.execute(update(LabelledLine).values(name="1.png"))
    done = imported(first, listed(1, TEXTS[1]), "--name", "set", db=database)
    assert [line.text for line in done.lines] == TEXTS
    assert "another image named 1.png" in done.said
    done = imported(listed(1, "Corrected"), first, "--name", "set", db=database)
    assert [line.text for line in done.lines] == [TEXTS[0], "Corrected"]


def test_formula_images_join_the_split_that_their_folder_spells(cli, tmp_path):
    for name in ("validation", "latest", "test2014", "scans_dev", "myTestSet"):
        scan(tmp_path / f"set/{name}/images/1.png", ["x + 1"])
        put(tmp_path / f"set/{name}/labels.tsv", "1.png\tx+1\n")
    remark, _ = cli("dataset", "import", tmp_path / "set", "--db", tmp_path).stderr.splitlines()
    assert "myTestSet: looks like test data" in remark
    _, *rows = map(str.split, cli("dataset", "list", "--db", tmp_path).stdout.splitlines())
    assert {row[1]: row[4] for row in rows} == {"dev": "1", "test": "1", "train": "2", "val": "1"}
