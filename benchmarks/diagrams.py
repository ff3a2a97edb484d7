"""The figures on diagrams that need more than a set's own scores. docs/figures.md has the methods.

python benchmarks/diagrams.py ink FILE.inkml...      time, and the character error of labels
python benchmarks/diagrams.py images FILE...         time
python benchmarks/diagrams.py growth FILE            time for 1 and for 10 copies side by side
python benchmarks/diagrams.py bpmn SPLIT.json [DIR]  shapes, arrows and labels, with models DIR
python benchmarks/diagrams.py pages PROSE.txt        flowcharts on 50 generated pages
"""

import json
import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein
from typeset_pages import Author, page_with_chart

import docanalysis
from docanalysis.arrays import Array
from docanalysis.graph import Node, Page
from docanalysis.graph.geometry import overlaps
from docanalysis.ink.inkml import XML_ID, parse_inkml, read_traces
from docanalysis.pages.images import read_grey
from docanalysis.pages.sources import Input
from docanalysis.training.synthesis.phrases import Phrases

tally: Counter[str] = Counter()


def count(name: str, part: float, whole: float) -> None:
    tally.update({name: part, f"{name} of": whole})  # type: ignore[dict-item]


def count_text(name: str, truth: str, read: str) -> None:
    """Without spaces, which handwriting does not show and transcribers add."""
    truth, read = "".join(truth.split()), "".join(read.split())
    count(
        f"{name} character error, %",
        100 * min(Levenshtein.distance(truth, read), len(truth)),
        len(truth),
    )


def timed(given: Input, name: str = "CPU ms") -> Page:
    began = time.process_time()
    [page] = docanalysis.diagram(given).pages
    count(name, 1000 * (time.process_time() - began), 1)
    return page


def twins(truth: Sequence[Array], found: Sequence[Node]) -> dict[int, Node]:
    """One to one, at an IoU of 0.5."""
    ones, others = np.reshape(truth, (-1, 4)), np.reshape([node.box for node in found], (-1, 4))
    overlap, pairs = overlaps(ones, others), {}
    while overlap.size and overlap.max() >= 0.5:
        one, other = map(int, np.unravel_index(overlap.argmax(), overlap.shape))
        pairs[one], overlap[one], overlap[:, other] = found[other], 0, 0
    return pairs


def count_graph(
    page: Page, shapes: Sequence[tuple[str, Array, str]], arrows: Sequence[tuple[int, int]]
) -> None:
    found = [symbol for symbol in page.symbols if symbol.role == "shape"]
    pairs = twins([box for _, box, _ in shapes], found)
    right = sum(
        getattr(twin, "class_", None) == shapes[number][0] for number, twin in pairs.items()
    )
    count("shape F1", 200 * right, len(shapes) + len(found))
    numbers = {twin.id: number for number, twin in pairs.items()}
    flows = [
        (numbers.get(e.source), numbers.get(e.target)) for e in page.edges if e.kind == "flows_to"
    ]
    count("arrow F1", 200 * (Counter(flows) & Counter(arrows)).total(), len(flows) + len(arrows))
    for number, twin in pairs.items():
        count_text("label", shapes[number][2], page.label(twin))


def ink(*paths: str) -> None:
    docanalysis.diagram(paths[0])
    for path in paths:
        page, root = timed(path), parse_inkml(Path(path).read_bytes())
        texts = {text.get(XML_ID): text.text or "" for text in root.iter("text")}
        for group in root.iter("traceGroup"):
            own = {view.get("traceDataRef") for view in group.findall("traceView")}
            for link in group.findall("annotationXML"):
                read = (
                    page.text_of(s)
                    for s in page.symbols
                    if s.role == "text" and own & set(s.strokes or ())
                )
                count_text("label", texts.get(link.get("href"), ""), " ".join(read))


def images(*paths: str) -> None:
    docanalysis.diagram(paths[0])
    for path in paths:
        timed(path)


def growth(path: str) -> None:
    docanalysis.diagram(path)
    for copies in (1, 10) * 5:
        given: Input
        if path.endswith(".inkml"):
            strokes = list(read_traces(parse_inkml(Path(path).read_bytes())).values())
            step = 1.1 * np.ptp(np.vstack(strokes), axis=0) * (1, 0)
            traces = (
                ",".join(f"{x:.2f} {y:.2f}" for x, y in s + n * step)
                for n in range(copies)
                for s in strokes
            )
            given = f"<ink><trace>{'</trace><trace>'.join(traces)}</trace></ink>".encode()
        else:
            given = np.tile(np.pad(read_grey(Path(path)), 30, "maximum"), (1, copies))
        count(
            f"shapes in {copies}",
            sum(s.role == "shape" for s in timed(given, f"CPU ms for {copies}").symbols),
            1,
        )


def bpmn(listing: str, models: str | None = None) -> None:
    for record in json.loads(Path(listing).read_bytes()):
        [page] = docanalysis.diagram(Path(listing).parent / record["image"], models=models).pages
        numbers = {node["id"]: number for number, node in enumerate(record["nodes"])}
        shapes = [(node["class"], node["box"], node["text"] or "") for node in record["nodes"]]
        ends = [(edge["source"], edge["target"]) for edge in record["edges"]]
        count_graph(
            page, shapes, [(numbers[a], numbers[b]) for a, b in ends if {a, b} <= numbers.keys()]
        )


def pages(prose: str, seed: str = "test", number: str = "50") -> None:
    phrases = Phrases([Path(prose)])
    for index in range(int(number)):
        chart, box = page_with_chart(Author(Random(f"{seed} {index}"), phrases))
        [page] = docanalysis.analyze(chart.image).pages
        count(
            "diagram region F1",
            200 * len(twins([box], found := page.select("diagram"))),
            1 + len(found),
        )
        count_graph(page, chart.shapes, chart.arrows)


if __name__ == "__main__":
    commands = {command.__name__: command for command in (ink, images, growth, bpmn, pages)}
    if len(sys.argv) < 3 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    cv2.setNumThreads(1)
    commands[sys.argv[1]](*sys.argv[2:])  # type: ignore[operator]
    for figure in tally:
        if tally[f"{figure} of"]:
            print(f"{figure}: {tally[figure] / tally[f'{figure} of']:.1f}")
