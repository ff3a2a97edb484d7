"""Diagrams as a Mermaid flowchart."""

import re
from collections.abc import Iterator, Sequence

from docanalysis.exports.flows import Flowchart, flowcharts
from docanalysis.exports.result import File, Result

_BRACKETS = {
    "decision": "{}",
    "terminator": "([])",
    "data": "[//]",
    "connection": "(())",
    "text": ">]",
}


def write(result: Result) -> Iterator[File]:
    yield File("mermaid", [mermaid(flowcharts(result.pages))])


def mermaid(charts: Sequence[Flowchart]) -> str:
    ends = [edge.route for chart in charts for edge, _ in chart.arrows if edge.route]
    across, down = (abs(sum(route[-1][axis] - route[0][axis] for route in ends)) for axis in (0, 1))
    lines = [f"flowchart {'LR' if across > down else 'TD'}"]
    for chart in charts:
        for symbol, label in chart.boxes:
            brackets = _BRACKETS.get(symbol.class_, "[]")
            opening, closing = brackets[: len(brackets) // 2], brackets[len(brackets) // 2 :]
            lines.append(f"    {_name(symbol.id)}{opening}{_quoted(label)}{closing}")
        for edge, label in chart.arrows:
            text = f"|{_quoted(label)}|" if label else ""
            lines.append(f"    {_name(edge.source)} -->{text} {_name(edge.target)}")
    return "\n".join(lines) + "\n"


def _name(id: str) -> str:
    return re.sub(r"\W", "_", id, flags=re.ASCII)


def _quoted(label: str) -> str:
    """Mermaid reads HTML and Markdown even in quotes, so most signs become its entity codes."""
    coded = re.sub(r"[^\w ,?'=/\n]|_", lambda sign: f"#{ord(sign[0])};", label)
    return '"{}"'.format(coded.replace("\n", "<br>") or " ")
