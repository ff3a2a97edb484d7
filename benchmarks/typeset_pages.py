"""Pages that pdfLaTeX and Graphviz make, in styles that no model is trained on, worn as scans."""

import json
import subprocess
import tempfile
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from random import Random

import cv2
import numpy as np
import pypdfium2

from docanalysis.arrays import Array, Grey
from docanalysis.formulas.writing import to_latex
from docanalysis.graph.geometry import bounds, corners
from docanalysis.training.synthesis.flow_labels import ANSWERS
from docanalysis.training.synthesis.maths import invent_formula
from docanalysis.training.synthesis.phrases import Phrases

DPI = 250
_PICTURE = r"\begin{center}\textcolor{red}{\rule{\linewidth}{%dcm}}\end{center}"
_SHAPES = {
    "box": "process",
    "diamond": "decision",
    "ellipse": "terminator",
    "parallelogram": "data",
}


@dataclass(frozen=True)
class Chart:
    image: Grey
    #: Each shape's class, box and label.
    shapes: list[tuple[str, Array, str]]
    arrows: list[tuple[int, int]]


class Author:
    def __init__(self, random: Random, phrases: Phrases) -> None:
        self.random, self._phrases = random, phrases

    def words(self, least: int, most: int) -> str:
        plain = (
            word for word in self._phrases.prose(self.random) if word.isascii() and word.isalpha()
        )
        return " ".join(islice(plain, self.random.randint(least, most))).capitalize()

    def paragraph(self) -> str:
        return " ".join(f"{self.words(7, 18)}." for _ in range(self.random.randint(1, 4))) + "\n\n"

    def formula(self) -> str:
        while len(latex := to_latex(invent_formula(self.random, "display"))) > 60:
            pass
        return rf"\begin{{equation}}{latex}\end{{equation}}" + "\n"

    def table(self) -> str:
        random, columns = self.random, self.random.randint(2, 4)
        bar, rule = random.choice([("|", r"\hline"), ("", "")])
        rows = [[self.words(1, 1) for _ in range(columns)]] + [
            [self.words(1, 1), *(f"{random.uniform(0, 99):.1f}" for _ in range(columns - 1))]
            for _ in range(random.randint(2, 5))
        ]
        head, *body = (" & ".join(row) + rf"\\{rule}" for row in rows)
        inner = rf"\hline {head}{'' if rule else chr(92) + 'hline'} {' '.join(body)}\hline"
        form = f"{bar}l" * columns + bar
        return rf"\begin{{center}}\begin{{tabular}}{{{form}}}{inner}\end{{tabular}}\end{{center}}"

    def chart(self) -> Chart:
        """Drawn by Graphviz itself."""
        random, count = self.random, self.random.randint(4, 8)
        arrows = [
            (max(0, number - random.choice([1, 1, 2, 3])), number) for number in range(1, count)
        ]
        arrows += [
            (a, b)
            for a, b in [sorted(random.sample(range(count), 2))[::-1]]
            if random.random() < 0.6
        ]
        fill = random.choice(["white", "white", "lightyellow", "lightblue", "gray80", "navy"])
        font = random.choice(["DejaVu Sans", "DejaVu Serif", "Liberation Sans", "Liberation Serif"])
        lines = [
            f"rankdir={random.choice(['TB', 'TB', 'LR'])}",
            f"splines={random.choice(['true', 'polyline'])}",
            f'node [style=filled, fillcolor={fill}, fontname="{font}"]',
            f"node [fontcolor={'white' if fill == 'navy' else 'black'}]",
            f"node [penwidth={random.choice([0.7, 1, 2])}]",
            f'edge [fontname="{font}", arrowhead={random.choice(["normal", "vee", "onormal"])}]',
        ]
        asks = [sum(source == number for source, _ in arrows) > 1 for number in range(count)]
        for number in range(count):
            shape = (
                "diamond"
                if asks[number]
                else random.choice(["box", "box", "ellipse", "parallelogram"])
            )
            lines.append(f'{number} [shape={shape}, label="{self.words(1, 2)}"]')
        lines += [
            f'{a} -> {b} [label="{f" {random.choice(ANSWERS)}" * asks[a]}"]' for a, b in arrows
        ]
        source = f"digraph {{ pad=0; dpi=216; {'; '.join(lines)} }}".encode()
        png, layout = (
            subprocess.check_output(["dot", f"-T{kind}"], input=source) for kind in ("png", "json")
        )
        image = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
        assert image is not None
        shapes = []
        for node in json.loads(layout)["objects"]:
            x, y = (3 * float(value) for value in node["pos"].split(","))
            half = 108 * np.array([node["width"], node["height"]], float)
            middle = np.array([x, len(image) - y])
            shapes.append(
                (
                    _SHAPES[node["shape"]],
                    np.concatenate([middle - half, middle + half]),
                    node["label"],
                )
            )
        return Chart(image, shapes, arrows)

    def page(self, body: str, paper: str = "a4paper") -> tuple[Array, str]:
        """The first page in colour, and its text in the order in which TeX set it."""
        font = self.random.choice(["amsfonts", "mathptmx", "mathpazo"])
        packages = f"amsmath,amssymb,multicol,color,{font}"
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "page.tex").write_text(
                rf"\documentclass{{article}}\usepackage{{{packages}}}\usepackage[{paper},margin=18mm]{{geometry}}"
                rf"\sloppy\begin{{document}}{body}\end{{document}}"
            )
            command = ["pdflatex", "-interaction=batchmode", "page.tex"]
            subprocess.run(command, cwd=folder, capture_output=True, check=False)
            with closing(pypdfium2.PdfDocument(Path(folder, "page.pdf"))) as document:
                first = document[0]
                return np.array(
                    first.render(DPI / 72).to_pil()
                ), first.get_textpage().get_text_range()


def worn(random: Random, page: Grey) -> tuple[Grey, Array]:
    """Tilted, blurred, grainy, and thresholded or compressed. Also the affine map of its points."""
    move = cv2.getRotationMatrix2D((page.shape[1] / 2, len(page) / 2), random.uniform(-1.5, 1.5), 1)
    tilted = cv2.warpAffine(page, move, page.shape[::-1], borderValue=(255,))
    grain = np.random.default_rng(random.getrandbits(32)).normal(
        0, random.uniform(3, 10), page.shape
    )
    grey = (
        (cv2.GaussianBlur(tilted, (0, 0), random.uniform(0.5, 1)) + grain)
        .clip(0, 255)
        .astype(np.uint8)
    )
    if random.random() < 0.4:
        return np.where(grey > 175, np.uint8(255), np.uint8(0)), move
    coded = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, random.randint(25, 60)])[1]
    return cv2.imdecode(coded, cv2.IMREAD_GRAYSCALE), move  # type: ignore[return-value]


def page_with_chart(author: Author) -> tuple[Chart, Array]:
    """Prose, formulas, a table and a flowchart. Also the flowchart's box."""
    random, chart = author.random, author.chart()
    rows, columns = chart.image.shape
    scale = min(random.uniform(0.65, 0.9), 6.5 * DPI / columns, 4.5 * DPI / rows)
    # A red rule keeps the flowchart's place.
    across, down = (f"{{{scale * side / DPI:.3f}in}}" for side in (columns, rows))
    rule = rf"\textcolor{{red}}{{\rule{across}{down}}}"
    figure = rf"\begin{{center}}{rule}\\[2ex] Figure 1: {author.words(3, 9)}\end{{center}}"
    parts = [figure, author.table(), author.formula()]
    random.shuffle(parts)
    colour, _ = author.page(
        "".join(author.paragraph() + part for part in parts) + 3 * author.paragraph()
    )
    x, y, width, height = cv2.boundingRect((colour[..., 0] > colour[..., 1] + 100.0).view(np.uint8))
    page = colour[..., 0].copy()
    page[y : y + height, x : x + width] = cv2.resize(
        chart.image, (width, height), interpolation=cv2.INTER_AREA
    )
    page, move = worn(random, page)

    def placed(box: Array) -> Array:
        return np.array(
            bounds((corners(box) * width / columns + (x, y)) @ move[:, :2].T + move[:, 2])
        )

    shapes = [(name, placed(box), label) for name, box, label in chart.shapes]
    return Chart(page, shapes, chart.arrows), placed(np.array([0, 0, columns, rows]))


def page_of_columns(author: Author) -> tuple[Grey, list[str]]:
    """Two to six columns, with headings and pictures in them and across them. Also its lines."""
    random, count, body = author.random, author.random.randint(2, 6), ""
    for _ in range(8):
        across = [
            rf"\section*{{{author.words(3, 8)}}}",
            _PICTURE % 4,
        ]
        inside = [
            rf"\subsection*{{{author.words(1, 3)}}}",
            _PICTURE % 3,
        ]
        blocks = (
            random.choice(inside + [""] * 8) + author.paragraph()
            for _ in range(random.randint(count + 1, 3 * count))
        )
        body += random.choice(across + across[:1])
        body += rf"\begin{{multicols}}{{{count}}}{''.join(blocks)}\end{{multicols}}"
    colour, text = author.page(body, "b4paper" if count > 4 else "a4paper")
    # Clouds take the place of the red rules.
    page, red = colour[..., 1].copy(), colour[..., 0] > colour[..., 1] + 10.0
    clouds = np.random.default_rng(random.getrandbits(32)).integers(0, 220, (90, 60), np.uint8)
    page[red] = cv2.resize(clouds, page.shape[::-1], interpolation=cv2.INTER_CUBIC)[red]
    return worn(random, page)[0], text.replace("\ufffe", "-\n").splitlines()
