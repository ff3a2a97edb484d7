"""The figures on tables, probabilities and columns. docs/figures.md has the methods.

python benchmarks/layout.py tables TRUTH RESULTS             F1 of cell adjacency, for one set
python benchmarks/layout.py calibration PAGES RESULTS [SVG]  for every set's dev pages in RESULTS
python benchmarks/layout.py columns PROSE.txt                reading order on 50 generated pages
"""

import json
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from itertools import pairwise, product
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from rapidfuzz.fuzz import partial_ratio_alignment
from typeset_pages import Author, page_of_columns

import docanalysis
from docanalysis.exports.markup import add, points, serialised
from docanalysis.exports.prose import pieces
from docanalysis.graph import Cell, Document, Page
from docanalysis.graph.geometry import areas, shared_areas
from docanalysis.training.synthesis.phrases import Phrases

#: A cell's number and its text, at each row and column that it covers.
Grid = dict[tuple[int, int], tuple[int, str]]
_SAME_KINDS = {"diagram": "figure", "footer": "header", "page_number": "header"}
_BINS = 10


def plain(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


def labelled(truth: Path, results: Path) -> Iterator[tuple[dict[str, Any], Page]]:
    for path in sorted(truth.glob("*.json")):
        record = json.loads(path.read_bytes())
        if (result := results / f"{record['image']}.json").exists():
            yield record, Document.from_json(result.read_bytes()).pages[0]


class HtmlTable(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self._places: dict[tuple[int, int], int] = {}
        self._texts, self._row = [""], -1
        self.feed(html)
        self.grid: Grid = {place: (cell, self._texts[cell]) for place, cell in self._places.items()}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._row += tag == "tr"
        if tag in ("td", "th"):
            column = next(n for n in range(999) if (self._row, n) not in self._places)
            down, across = (
                range(int(dict(attrs).get(span) or 1)) for span in ("rowspan", "colspan")
            )
            self._places |= {
                (self._row + r, column + c): len(self._texts) for r, c in product(down, across)
            }
            self._texts.append("")

    def handle_data(self, data: str) -> None:
        self._texts[-1] += data


def adjacencies(grids: Iterable[Grid]) -> Counter[tuple[str, str, int]]:
    """Of each cell that has text, and the next such to its right and below it."""
    found: Counter[tuple[str, str, int]] = Counter()
    for grid, axis in product(grids, (0, 1)):
        places = sorted(
            (p for p in grid if plain(grid[p][1])), key=lambda p: (p[axis], p[1 - axis])
        )
        pairs = {
            (grid[a], grid[b])
            for a, b in pairwise(places)
            if a[axis] == b[axis] and grid[a] != grid[b]
        }
        found.update((plain(one[1]).lower(), plain(other[1]).lower(), axis) for one, other in pairs)
    return found


def tables(truth: str, results: str) -> None:
    shared = total = 0
    for record, page in labelled(Path(truth), Path(results)):
        true = adjacencies(
            HtmlTable(own["html"]).grid for own in record["regions"] if own.get("html")
        )
        ours = adjacencies(
            {
                (cell.row + row, cell.column + column): (number, page.text_of(cell))
                for number, cell in enumerate(page.inside(table, Cell))
                for row, column in product(range(cell.row_span), range(cell.column_span))
            }
            for table in page.select("table")
        )
        shared, total = shared + (true & ours).total(), total + true.total() + ours.total()
    print(f"cell adjacency F1: {200 * shared / total:.1f}")


def word_outcomes(record: dict[str, Any], page: Page) -> Iterator[tuple[float, bool]]:
    """A word is right if its letters and digits are those of a true word not yet used."""
    parted = re.compile(r"[\s–—-]+")
    truth = Counter(
        map(plain, parted.split(re.sub(r"(?<=[^\W\d])-\n(?=[^\W\d])", "", record["text"])))
    )
    for word, text, _ in sorted(pieces(page, page.lines), key=lambda piece: -piece[0].confidence):
        if parts := Counter(filter(None, map(plain, parted.split(text)))):
            yield word.confidence, parts <= truth
            truth -= parts


def region_outcomes(record: dict[str, Any], page: Page) -> Iterator[tuple[float, bool]]:
    """A region is right if true regions of its kind cover half of it."""
    for region in page.regions:
        kind, box = _SAME_KINDS.get(region.kind, region.kind), np.array([region.box])
        boxes = [
            own["box"]
            for own in record["regions"]
            if _SAME_KINDS.get(own["kind"], own["kind"]) == kind
        ]
        yield (
            region.probability,
            bool(shared_areas(box, np.reshape(boxes, (-1, 4))).sum() >= areas(box[0]) / 2),
        )


def calibration(pages: str, results: str, plot: str | None = None) -> None:
    outcomes: dict[str, list[tuple[float, bool]]] = {"words": [], "regions": []}
    for folder in Path(results).iterdir():
        for record, page in labelled(Path(pages, folder.name, "dev"), folder):
            if record["complete"] and record["text"] and record["language"] != "zh":
                outcomes["words"] += word_outcomes(record, page)
            if folder.name == "dpbench":
                outcomes["regions"] += region_outcomes(record, page)
    svg = add(
        None,
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        viewBox="-45 -10 260 250",
        width=390,
        font_size=9,
        font_family="sans-serif",
    )
    add(svg, "rect", x=-45, y=-10, width=260, height=250, fill="white")
    add(svg, "path", d="M0 0V200H200M0 200 200 0", stroke="#999", fill="none")
    for tick in (0, 0.5, 1):
        add(svg, "text", f"{tick:g}", x=200 * tick, y=213, text_anchor="middle")
        add(svg, "text", f"{tick:g}", x=-5, y=203 - 200 * tick, text_anchor="end")
    add(svg, "text", "stated probability", x=100, y=230, text_anchor="middle")
    add(
        svg,
        "text",
        "share that is right",
        transform="translate(-28 100) rotate(-90)",
        text_anchor="middle",
    )
    for row, (name, colour) in enumerate((("words", "#2f6fbd"), ("regions", "#d06a00"))):
        stated, right = np.array(outcomes[name], float).T
        bins = np.minimum(stated * _BINS, _BINS - 1).astype(int)
        sizes, says, holds = (
            np.bincount(bins, weights, _BINS) for weights in (None, stated, right)
        )
        print(f"{name}: calibration error {np.abs(says - holds).sum() / len(stated):.3f}")
        curve = [
            (round(200 * a / n, 1), round(200 - 200 * b / n, 1))
            for a, b, n in zip(says, holds, sizes, strict=True)
            if n >= 10
        ]
        add(svg, "polyline", points=points(curve), stroke=colour, stroke_width=1.5, fill="none")
        add(svg, "text", f"{len(stated):,} {name}", x=8, y=10 + 13 * row, fill=colour)
    if plot:
        Path(plot).write_text(serialised(svg))


def columns(prose: str, seed: str = "test", number: str = "50") -> None:
    phrases, ordered = Phrases([Path(prose)]), 0
    for index in range(int(number)):
        image, lines = page_of_columns(Author(Random(f"{seed} {index}"), phrases))
        read, truth = plain(docanalysis.analyze(image).text), plain("".join(lines))
        # Only lines that are long enough to be told from every other count.
        own = [
            line for line in map(plain, lines) if len(line) > 13 and truth.count(line[2:-2]) == 1
        ]
        found = [partial_ratio_alignment(line, read, score_cutoff=88) for line in own]
        places = [place.dest_start for place in found if place]
        if right := places == sorted(places) and len(places) > 0.95 * len(own):
            ordered += right
        else:
            print(f"page {index} is out of order", file=sys.stderr)
    print(f"pages with every line in order: {ordered} of {number}")


if __name__ == "__main__":
    commands = {command.__name__: command for command in (tables, calibration, columns)}
    if len(sys.argv) < 3 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])  # type: ignore[operator]
