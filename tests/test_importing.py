import hashlib
import shutil
import subprocess
import sys

import numpy as np
import pytest
from drawing import SECOND
from ground_truth import (
    BASELINES,
    BOXES,
    SIZE,
    TEXTS,
    alto,
    alto_block,
    coco,
    coords,
    equiv,
    page_line,
    page_xml,
    place,
    put,
    scan,
    text_region,
)
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sqlalchemy import create_engine, select
from sqlalchemy.orm import Session

import docanalysis
from docanalysis.pages.images import Raster
from docanalysis.store.database import ensure_dataset
from docanalysis.store.tables import Base, LabelledPage
from docanalysis.training.importing.placing import placed
from docanalysis.training.importing.records import TrueLine, TruePage
from docanalysis.training.importing.splits import Splits
from docanalysis.training.synthesis.wear import decode


def texts(page):
    return [line.text for line in page.lines]


def kinds(page):
    return [region.kind for region in page.regions]


def assert_on_the_ink(page):
    assert [np.mean(line.baseline, 0)[1] for line in page.lines] == pytest.approx(BASELINES, abs=2)


def test_a_transkribus_export_is_added_once_even_if_moved_and_follows_corrections(
    imported, database, tmp_path
):
    root = tmp_path / "export"
    for title in ("diary", "ledger"):
        scan((folder := root / "4711" / title) / "0001.jpg")
        scan(folder / "0002.jpg", SECOND)
        put(folder / "page/0001.xml", page_xml("0001.jpg"))
        put(folder / "page/0002.xml", page_xml("0002.jpg", ""))
        put(folder / "alto/0001.xml", alto("", alto_block(), version=2))
        put(folder / "mets.xml", "<mets/>")
        put(folder / "metadata.xml", "<trpDocMetadata/>")
    done = imported(root, db=database)
    assert done.said == f"{root}: added 2, described twice 2, unlabelled 2\n"
    assert {page.document for page in done.pages.values()} == {"diary", "ledger"}
    assert {page.split for page in done.pages.values()} == {"train", "val"}
    for page in done.pages.values():
        assert (texts(page), kinds(page), page.lines_complete) == (TEXTS, ["text"], True)
        assert {(line.split, line.region.kind) for line in page.lines} == {(page.split, "text")}
        assert_on_the_ink(page)

    moved = shutil.move(root / "4711", tmp_path / "moved")
    put(moved / "diary/page/0001.xml", page_xml("0001.jpg").replace("river", "tide"))
    done = imported(moved, moved / "ledger/page/0001.xml", "--name", "export", db=database)
    assert "diary/page/0001.xml: has changed" in done.said
    assert (done.said.count("added 0"), done.count, done.lines) == (2, 2, [])
    assert texts(done.pages["4711/diary/0001.jpg"]) == [TEXTS[0].replace("river", "tide"), TEXTS[1]]


def test_escriptorium_and_library_alto(imported, tmp_path):
    root = tmp_path / "gazette"
    body = (
        f'<TextBlock TAGREFS="BT1" {place(BOXES[0])}><TextLine BASELINE="20 42 500 42">'
        '<Shape><Polygon POINTS="20 18 500 18 500 46 20 46"/></Shape>'
        '<String CONTENT=" The  rive\u0301r rose through the night and by mor¬"/>'
        "</TextLine></TextBlock>"
        f'<TextBlock TAGREFS="BT2" {place((20, 100, 90, 150))}/>'
        '<TextBlock ID="eSc_dummyblock_"><TextLine BASELINE="20 72 500 72">'
        f'<String CONTENT="{TEXTS[1]}"/></TextLine></TextBlock>'
    )
    tags = (
        '<OtherTag ID="BT1" LABEL="RunningTitleZone"/><OtherTag ID="BT2" LABEL="GraphicZone:x#1"/>'
    )
    put(root / "1.xml", "\ufeff" + alto(r"C:\Scans\1.PNG", body, tags=tags).replace("><", ">\r\n<"))
    put(root / "2.xml", alto("2.png", alto_block(2, "<HYP CONTENT='-'/>"), 3, "mm10", ""))
    put(root / "3.xml", alto("3.tif", alto_block(4), 2, "inch1200", 'WIDTH="2400" HEIGHT="640"'))
    for name in "123":
        scan(root / f"images/{name}.png", dpi=(127, 127))
    first, second, third = imported(root).pages.values()
    assert texts(first) == ["The rivér rose through the night and by mor¬", TEXTS[1]]
    assert kinds(first) == ["header", "figure"]
    assert (texts(second), texts(third)) == ([f"{text}-" for text in TEXTS], TEXTS)
    for page in (first, second, third):
        assert_on_the_ink(page)
        assert (page.document, page.split, page.lines_complete) == ("gazette", "train", True)


def test_an_ocrd_workspace_gives_each_page_once_from_its_fullest_truth(imported, tmp_path):
    root, image = tmp_path / "book", "OCR-D-IMG/IMG_1.tif"
    scan(root / image)
    words = "".join(f"<Word>{equiv(word)}</Word>" for word in TEXTS[1].split())
    lines = page_line(0, equiv("wrong", 2) + equiv(TEXTS[0], 1)) + page_line(1, words)
    table = f"<TableRegion>{coords(5, 5, 590, 99)}{text_region(lines)}</TableRegion>"
    groups = {
        "GT-SEG-BLOCK": text_region(""),
        "GT-SEG-LINE": table + f"<SeparatorRegion>{coords(0, 120, 600, 122)}</SeparatorRegion>",
        "OCR-TESS": text_region(page_line(0, equiv("Tbe")) * 3),
    }
    for group, body in groups.items():
        put(root / f"OCR-D-{group}/{group}_1.xml", page_xml(image, body, "2019-07-15"))
    put(root / "mets.xml", "<mets/>")
    done = imported(root)
    [page] = done.pages.values()
    assert (texts(page), kinds(page), page.document) == (TEXTS, ["table"], "book")
    assert "OCR-TESS_1.xml: is left out" in done.said


def test_old_points_structure_tags_untranscribed_and_vertical_lines(imported, tmp_path):
    root = tmp_path / "odd"
    old = '<Coords><Point x="20" y="18"/><Point x="500" y="46"/></Coords>'
    lines = f"<TextLine>{old}{equiv(TEXTS[0])}</TextLine>{page_line(1, '')}"
    tagged = text_region(lines, 'custom="readingOrder {index:0;} structure {type:heading;}"')
    put(root / "a.xml", page_xml("a.png", tagged, "2010-03-19"))
    backwards = text_region().replace("20,42 500,42", "500,42 20,42")
    put(root / "b.xml", page_xml("b.png", backwards))
    upward = f'{coords(18, 100, 46, 580)}<Baseline points="42,580 42,100"/>{equiv(TEXTS[0])}'
    put(root / "c.xml", page_xml("c.png", f"<TextLine>{upward}</TextLine>", size=SIZE[::-1]))
    for name, turn in (("a", 0), ("b", 0), ("c", 90)):
        scan(root / f"{name}.png", turn=turn)
    a, b, c = imported(root).pages.values()
    assert (texts(a), kinds(a), a.lines_complete) == (TEXTS[:1], ["title"], False)
    assert_on_the_ink(b)
    ends = np.array(c.lines[0].baseline)[[0, -1]]
    assert ends == pytest.approx(np.array([[42, 580], [42, 100]]), abs=2)
    level, turned = (docanalysis.analyze(decode(p.lines[0].strip)).pages[0] for p in (b, c))
    assert (turned.text, turned.rotation) == (level.text, 0)
    assert level.text.startswith("The river rose through the night")


def test_bad_records_are_listed_and_the_rest_is_kept(imported, tmp_path):
    root, far = tmp_path / "in" / "set", scan(tmp_path / "far.png")
    secret = put(tmp_path / "secret.txt", "secret")
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    bad_lines = {
        "flat": (coords(20, 90, 500, 90), "its box has no area"),
        "away": (coords(700, 18, 900, 46), "its box lies outside the image"),
        "tall": (coords(20, 10, 40, 150), "is vertical"),
        "word": (coords(20, "ten", 40, 150), "has a coordinate that is no number"),
        "lost": ("", "has no coordinates"),
    }
    lines = "".join(
        f'<TextLine id="{name}">{shape}{equiv("some text")}</TextLine>'
        for name, (shape, _) in bad_lines.items()
    )
    scan(root / "1.png")
    put(root / "good.xml", page_xml("1.png", text_region(page_line(0) + lines)))
    scan(root / "2.png")
    scan(root / "other/3.png")
    put(root / "other/3.xml", page_xml("3.png", ""))
    put(root / "4.png", "not an image")
    bad_files = {
        "cut.xml": (page_xml("1.png")[:99], "is not well-formed XML"),
        "bomb.xml": (f'<!DOCTYPE a [<!ENTITY e0 "ha">{laughs}]><alto>&e9;</alto>', "is not well"),
        "entity.xml": (
            f'<!DOCTYPE a [<!ENTITY e SYSTEM "{secret.as_uri()}">]><alto>&e;</alto>',
            "is not well-formed XML",
        ),
        "up.xml": (page_xml("../../far.png"), "its image far.png is not in or beside"),
        "root.xml": (page_xml(far), "its image far.png is not in or beside"),
        "one/3.xml": (page_xml("3.png"), "its image 3.png is not in or beside"),
        "shape.xml": (page_xml("2.png", size=(160, 600)), "describes a page of 160 x 600"),
        "broken.xml": (page_xml("4.png"), f"{root}/4.png: is not an image"),
        "up.json": ({"image": "../../far.png"}, "../../far.png lies outside"),
        "alone.gt.txt": ("text", "has no image"),
        "1.gt.txt": ("two\nlines", "has several lines"),
    }
    for name, (content, _) in bad_files.items():
        put(root / name, content)
    done = imported(root, status=1)
    for name, (_, cause) in bad_files.items():
        assert f"{name}: {cause}" in done.said
    for name, (_, cause) in bad_lines.items():
        assert f"good.xml: line {name}: {cause}" in done.said
    [page] = done.pages.values()
    assert (texts(page), page.lines_complete) == (TEXTS[:1], False)
    assert "far.png" in imported(root / "root.xml", "--scans", tmp_path, "--name", "far").pages


def test_line_images_with_transcriptions(imported, tmp_path):
    root = tmp_path / "cut"
    names = "novel_001_01.tif", "novel_002_01.png", "bible/0001/010001.bin.png"
    for name in names:
        scan(root / name, crop=BOXES[0])
        put(root / f"{name.partition('.')[0]}.gt.txt", f"\ufeff{TEXTS[0]}\r\n")
    done = imported(root)
    assert [(line.document, line.split, line.text) for line in done.lines] == [
        ("bible", "val", TEXTS[0]),
        *[("novel", "train", TEXTS[0])] * 2,
    ]
    put(root / "novel_001_01.gt.txt", "Corrected")
    scan(tmp_path / "more/novel_002_01.png", crop=BOXES[1])
    put(tmp_path / "more/novel_002_01.gt.txt", TEXTS[1])
    done = imported(root, tmp_path / "more", "--name", "cut")
    assert [line.text for line in done.lines] == [TEXTS[0], "Corrected", *TEXTS]
    assert "another image named novel_002_01.png" in done.said


def test_coco_regions_as_each_program_lays_them_out(imported, tmp_path):
    layouts = [
        ("val.json", "val/PMC12_00003.jpg", coco("PMC12_00003.jpg"), "PMC12", "val"),
        ("COCO/test.json", "PNG/ab.png", coco("ab.png", doc_name="a.pdf"), "a.pdf", "test"),
        ("annotations/instances_default.json", "images/default/c.png", coco("c.png"), "c", "train"),
        ("result.json", "images/0a1b2c3d-d.png", coco("/data/1/0a1b2c3d-d.png"), "d", "train"),
        ("valid/_a.coco.json", "valid/e_png.rf.0f.jpg", coco("e_png.rf.0f.jpg"), "e", "val"),
    ]
    layouts[0][2]["annotations"].append({"image_id": 7, "category_id": 0, "bbox": [1]})
    layouts[0][2]["images"].append({"id": 8, "file_name": "x.png"})
    scan(tmp_path / "0/train/x.png")
    for number, (listing, image, content, *_) in enumerate(layouts):
        put(tmp_path / f"{number}/{listing}", content)
        scan(tmp_path / f"{number}/{image}")
    done = imported(*(tmp_path / str(number) for number in range(len(layouts))), status=1)
    assert "val.json: annotation 4: bbox" in done.said
    assert "left out: Barcode" in done.said
    assert "its image x.png is not in or beside" in done.said
    for _, image, _, document, split in layouts:
        page = done.pages[image]
        assert (page.document, page.split, kinds(page)) == (document, split, ["title", "figure"])
        assert (page.regions[0].box, page.lines_complete) == ([20, 20, 220, 50], False)


def test_a_page_is_complete_once_its_bad_annotation_is_gone(imported, tmp_path):
    scan((root := tmp_path / "set") / "a.png")
    faulty = coco("a.png")
    faulty["annotations"].append({"image_id": 7, "category_id": 0, "bbox": [1]})
    put(root / "regions.json", faulty)
    assert not imported(root, status=1).pages["a.png"].regions_complete
    put(root / "regions.json", coco("a.png"))
    assert imported(root).pages["a.png"].regions_complete


def test_a_page_class_may_be_given_with_a_later_import(imported, tmp_path):
    scan((root := tmp_path / "set") / "a.png")
    put(root / "a.xml", page_xml("a.png"))
    imported(root)
    assert imported(root, "--page-class", "form").pages["a.png"].page_class == "form"
    assert imported(root).pages["a.png"].page_class == "form"


def test_garbled_diagrams_are_listed_and_the_words_of_the_rest_are_tidied(imported, tmp_path):
    root, node = tmp_path / "charts", {"class": "task", "box": BOXES[0]}
    records = {
        "good": {"nodes": [node], "words": [{"text": " rive\u0301r  rose", "box": BOXES[0]}]},
        "node": {"nodes": ["task"]},
        "word": {"nodes": [node], "words": [{"text": 7, "box": BOXES[0]}]},
        "label": {"nodes": [node | {"text_box": [1, 2]}]},
    }
    for name in records:
        scan(root / f"{name}.png")
    put(root / "train.json", [own | {"image": f"{name}.png"} for name, own in records.items()])
    done = imported(root, status=1)
    assert done.said.count("its labels lack or garble a field") == 3
    assert [line.text for line in done.lines] == ["rivér rose"]


def test_our_results_and_their_exports_come_back_upright(cli, imported, tmp_path):
    with Image.open(scan(tmp_path / "one.png")) as one:
        (tiff := tmp_path / "scans/two.tif").parent.mkdir()
        one.save(tiff, save_all=True, append_images=[one.rotate(-90, expand=True)])
    pages = []
    for number, rotation in ((1, 0), (2, 90)):
        nodes, edges = [], []

        def node(kind, name, box, parent=None, rotation=rotation, nodes=nodes, edges=edges, **more):
            x0, y0, x1, y1 = box
            turned = (160 - y1, x0, 160 - y0, x1) if rotation else box
            nodes.append({"kind": kind, "id": name, "box": turned, "confidence": 1} | more)
            edges.extend([{"source": parent, "target": name, "kind": "contains"}] * bool(parent))

        node("text", "r", (10, 10, 520, 90), probability=1)
        for row, (box, y) in enumerate(zip(BOXES, BASELINES, strict=True)):
            baseline = [(160 - y, x) if rotation else (x, y) for x in (20, 500)]
            node("line", f"l{row}", box, "r", text=f"{TEXTS[row]} $x$", baseline=baseline)
            node("word", f"w{row}", box, f"l{row}", text=TEXTS[row])
            node("inline_formula", f"i{row}", box, f"l{row}", latex="x", doubtful=False)
        node("formula", "f", (20, 100, 90, 150), probability=1, latex="y")
        size = dict(zip(("width", "height"), SIZE[:: -1 if rotation else 1], strict=True))
        pages.append(
            {"number": number, "rotation": rotation, "nodes": nodes, "edges": edges} | size
        )
    checksum = hashlib.sha256(tiff.read_bytes()).hexdigest()
    header = {"format_version": 1, "source": "two.tif", "sha256": checksum, "models": {}}
    result = put(tmp_path / "results/two.tif.json", header | {"pages": pages})
    for form in ("alto", "page"):
        cli("export", result, "-o", tmp_path / form, "-f", form)
    for form in ("results", "alto", "page"):
        stored = imported(tmp_path / form, db=str(tmp_path / f"{form}.sqlite")).pages
        assert list(stored) == ["scans/two.tif#1", "scans/two.tif#2"]
        assert len({page.image for page in stored.values()}) == 1
        for page in stored.values():
            assert texts(page) == [f"{text} \ufffc" for text in TEXTS]
            assert (kinds(page), page.lines_complete) == (["text", "formula"], True)
            assert_on_the_ink(page)
    scan(tiff)
    assert "its checksum differs" in imported(result, status=1).said


def test_plain_json_keeps_its_names_and_a_held_out_document_stays_whole(imported, tmp_path):
    def labelled(root, name, document, row=0):
        scan(root / f"train/{name}.png", TEXTS[row:])
        line = {"box": BOXES[0], "text": TEXTS[row]}
        content = {"image": f"{name}.png", "document": document, "lines": [line]}
        put(root / f"train/{name}.json", content)

    labelled(root := tmp_path / "letters", 1, "a")
    labelled(root, 2, "b")
    assert [page.split for page in imported(root).pages.values()] == ["train"] * 2
    assert "moved from train to val: b" in imported(root, "--hold-out", "b").said
    labelled(root, 3, "b")
    splits = {page.name: page.split for page in imported(root).pages.values()}
    assert splits == {"train/1": "train", "train/2": "val", "train/3": "val"}
    labelled(other := tmp_path / "other", 1, "a", row=1)
    done = imported(other, other, root, "--name", "letters")
    assert (done.count, done.said.count("another image named train/1")) == (4, 1)


def test_importing_needs_no_training_libraries():
    code = "import sys, docanalysis.training.importing; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "onnx", "pandas", "pgmpy", "safetensors", "fontTools"} & set(loaded)


def splits_of(documents):
    Base.metadata.create_all(engine := create_engine("sqlite://"))
    with Session(engine) as session:
        dataset = ensure_dataset(session, "set", synthetic=False)
        splits, blank = Splits(session, dataset, ()), {"image": b"", "lines_complete": False}
        for number, document in enumerate(documents):
            where = {"document": document, "split": splits.place(document, None)}
            session.add(LabelledPage(dataset=dataset, name=str(number), **where, **blank))
        splits.settle()
        return {(page.document, page.split) for page in session.scalars(select(LabelledPage))}


@given(st.lists(st.text("abc", max_size=3), min_size=1, max_size=6))
def test_splits_keep_documents_whole_whatever_the_order(documents):
    found = splits_of(documents)
    assert found == splits_of(documents[::-1])
    assert len(found) == len(set(documents))
    assert {split for _, split in found} == ({"train", "val"} if len(found) > 1 else {"train"})


@given(st.tuples(*[st.floats(-30, 60) | st.floats()] * 4), st.integers(0, 3))
def test_any_box_is_kept_on_the_image_or_named(box, turns):
    given_page = TruePage([TrueLine("text", box)], complete=True, turns=turns)
    image, page, faults = placed(given_page, Raster(np.zeros((20, 40), np.uint8)))
    assert len(page.lines) + len(faults) == 1
    assert page.complete == (not faults)
    for x0, y0, x1, y1 in (line.box for line in page.lines):
        assert max(x0, 0) < min(x1, image.shape[1])
        assert max(y0, 0) < min(y1, len(image))
