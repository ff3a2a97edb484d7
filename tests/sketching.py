"""Test flowcharts: as pen strokes with their labels, and as Graphviz draws them."""

import io
import subprocess

import numpy as np
from handwriting import inkml, strokes, written
from PIL import Image

#: Each shape's class and label, and the arrows between them.
SHAPES = [("terminator", "12"), ("process", "x=3"), ("decision", "y=7"), ("data", "x+4")]
ARROWS = [(0, 1), (1, 2), (2, 3)]
_TURN = np.linspace(0, 2 * np.pi, 40)
_OUTLINES = {
    "terminator": np.column_stack([3 * np.cos(_TURN), 1.5 * np.sin(_TURN)]),
    "process": [(-3.5, -1.5), (3.5, -1.5), (3.5, 1.5), (-3.5, 1.5), (-3.5, -1.4)],
    "decision": [(0, -2.2), (4, 0), (0, 2.2), (-4, 0), (-0.1, -2.1)],
    "data": [(-2.6, -1.5), (4.4, -1.5), (2.6, 1.5), (-4.4, 1.5), (-2.7, -1.4)],
}


def sketch(left=0):
    """Each symbol's class and strokes, in the order of drawing: shape, label, arrow."""
    symbols = []
    for number, (name, label) in enumerate(SHAPES):
        middle, outline = np.array([left, 8 * number]), np.array(_OUTLINES[name], float)
        symbols += [(name, [outline + middle])]
        symbols += [("text", strokes(written(label, middle - (len(label) / 2 - 0.2, 0.5))))]
        if number < len(ARROWS):
            tail = outline[:, 1].max() + 0.15
            tip = 7.85 + np.array(_OUTLINES[SHAPES[number + 1][0]])[:, 1].min()
            parts = [(0, tail), (0, tip)], [(-0.5, tip - 0.7), (0, tip), (0.5, tip - 0.7)]
            symbols += [("arrow", [np.array(part) + middle for part in parts])]
    return symbols


def sketch_inkml(copies=1):
    return inkml([s for copy in range(copies) for _, own in sketch(14 * copy) for s in own])


def labelled_sketch(rename=str):
    """As FC_A labels a flowchart. `rename` gives the shapes other classes."""
    graph = "".join(
        f'<node xml:id="s{3 * n}"><text xml:id="s{3 * n + 1}">{label}</text></node>'
        for n, (_, label) in enumerate(SHAPES)
    ) + "".join(
        f'<arrow xml:id="s{3 * a + 2}" source="s{3 * a}" target="s{3 * b}"/>' for a, b in ARROWS
    )
    numbers = iter(range(1000))
    groups = "".join(
        f'<traceGroup><annotation type="truth">{rename(name) if n % 3 == 0 else name}</annotation>'
        + "".join(f'<traceView traceDataRef="{next(numbers)}"/>' for _ in own)
        + f'<annotationXML href="s{n}"/></traceGroup>'
        for n, (name, own) in enumerate(sketch())
    )
    return inkml(
        [stroke for _, own in sketch() for stroke in own],
        f"<annotationXML><flowchart>{graph}</flowchart></annotationXML>",
        tail=f"<traceGroup>{groups}</traceGroup>",
    )


PRINTED_CLASSES = {
    "Start": "terminator",
    "Weigh the parcel": "process",
    "Too heavy?": "decision",
    "Split the load": "process",
    "Print a label": "data",
}
PRINTED_FLOWS = {
    ("Start", "Weigh the parcel", ""),
    ("Weigh the parcel", "Too heavy?", ""),
    ("Too heavy?", "Split the load", "yes"),
    ("Too heavy?", "Print a label", "no"),
    ("Split the load", "Weigh the parcel", ""),
}


def printed_chart(style="", dpi=150):
    forms = {
        "terminator": "ellipse",
        "process": "box",
        "decision": "diamond",
        "data": "parallelogram",
    }
    lines = [
        f'dpi={dpi}; pad=0.2; nodesep=0.6; node [fontname="Liberation Sans"]',
        f'edge [fontname="Liberation Sans"]; {style}',
        *(f'"{label}" [shape={forms[name]}]' for label, name in PRINTED_CLASSES.items()),
        *(
            f'"{a}" -> "{b}" [label="  {text}"]'
            for a, b, text in sorted(PRINTED_FLOWS, reverse=True)
        ),
    ]
    source = "digraph {" + "\n".join(lines) + "}"
    return Image.open(io.BytesIO(subprocess.check_output(["dot", "-Tpng"], input=source.encode())))


def classes_of(page):
    return {page.label(s): s.class_ for s in page.symbols if s.role == "shape"}


def flows_of(page):
    return {
        tuple(page.label(page.node(own)) for own in (edge.source, edge.target, edge.arrow))
        for edge in page.edges
        if edge.kind == "flows_to"
    }
