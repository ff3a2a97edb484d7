"""Diagrams in Graphviz's DOT language."""

from collections.abc import Iterator

from docanalysis.exports.flows import flowcharts
from docanalysis.exports.result import File, Result

_SHAPES = {
    "decision": "diamond",
    "terminator": "ellipse",
    "data": "parallelogram",
    "connection": "circle",
    "text": "plaintext",
}
#: Graphviz expands entities and backslash codes in any label.
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "&": "&amp;"})


def write(result: Result) -> Iterator[File]:
    lines = []
    for chart in flowcharts(result.pages):
        for symbol, label in chart.boxes:
            style = f"shape={_SHAPES.get(symbol.class_, 'box')}, class={_quoted(symbol.class_)}"
            lines.append(f"    {_quoted(symbol.id)} [label={_quoted(label)}, {style}];\n")
        for edge, label in chart.arrows:
            text = f" [label={_quoted(label)}]" if label else ""
            lines.append(f"    {_quoted(edge.source)} -> {_quoted(edge.target)}{text};\n")
    yield File("dot", ["digraph {\n", *lines, "}\n"])


def _quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'
