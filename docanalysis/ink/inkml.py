"""The traces of an InkML file (W3C, 2011). The parser never resolves external entities."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from docanalysis.arrays import Array
from docanalysis.errors import InputError
from docanalysis.xml_files import parse_xml

#: An hour of writing, sampled 200 times a second, has fewer.
MOST_POINTS = 1_000_000
_MOST_BYTES = 100 * MOST_POINTS
_HEAD_BYTES = 200
XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_VALUE = re.compile(
    r"""(?!\s)([!'"]?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|-?#[\da-fA-F]+|\S)"""
)
_PLAIN = re.compile(r"[\d\s,.+-]*")
_MILLIMETRES = {"m": 1000, "cm": 10, "mm": 1, "in": 25.4, "pt": 25.4 / 72, "himetric": 0.01}


def ink_bytes(given: object) -> bytes | None:
    """If `given` is the path or the bytes of an XML file."""
    if isinstance(given, str | os.PathLike) and os.path.isfile(given):  # noqa: PTH113
        try:
            with Path(given).open("rb") as file:
                head = file.read(_HEAD_BYTES)
                given = head + file.read(_MOST_BYTES) if _looks_like_xml(head) else None
        except OSError as error:
            raise InputError(f"cannot be opened: {error.strerror}") from error
    return given if isinstance(given, bytes) and _looks_like_xml(given) else None


def _looks_like_xml(data: bytes) -> bool:
    return data[:_HEAD_BYTES].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")


def parse_inkml(data: bytes) -> Element:
    """The root, with the namespaces taken off every tag."""
    if len(data) > _MOST_BYTES:
        raise InputError(f"has more than {_MOST_BYTES:,} bytes of ink")
    root = parse_xml(data)
    if root.tag != "ink":
        raise InputError("is XML, but not InkML")
    return root


def read_traces(root: Element) -> dict[str, Array]:
    """(points, 2) of x and y, with y downward, by trace id in the order of writing."""
    if sum((trace.text or "").count(",") + 1 for trace in root.iter("trace")) > MOST_POINTS:
        raise InputError(f"has more than {MOST_POINTS:,} points")
    named = {_id(element): element for element in root.iter() if _id(element)}
    traces: dict[str, Array] = {}
    for number, (trace, context) in enumerate(_traces(root, named)):
        if (trace.text or "").strip() and trace.get("type") != "penUp":
            name = _id(trace) or str(number)
            try:
                traces[name if name not in traces else f"{name}.{number}"] = _points(trace, context)
            except (ValueError, IndexError, ZeroDivisionError) as error:
                raise InputError(f"trace {name} has a point without a proper X and Y") from error
    if not traces:
        raise InputError("has no ink")
    return traces


def _id(element: Element) -> str:
    return element.get(XML_ID) or element.get("id") or ""


def _traces(root: Element, named: dict[str, Element]) -> Iterator[tuple[Element, Element | None]]:
    """Each trace, with the element that holds its channels."""

    def resolved(context: Element | None, otherwise: Element | None) -> Element | None:
        for _ in range(8):  # References may run in a circle.
            if context is None or context.find(".//channel") is not None:
                break
            keys = "traceFormatRef", "inkSourceRef", "contextRef"
            context = named.get(next(filter(None, map(context.get, keys)), "").lstrip("#"))
        return otherwise if context is None else context

    current = next(root.iter("traceFormat"), None)
    for child in root:
        if child.tag in ("context", "traceFormat"):
            current = resolved(child, current)
        pending = [(child, current)]
        while pending:
            element, outer = pending.pop()
            own = resolved(named.get(element.get("contextRef", "").lstrip("#")), outer)
            if element.tag == "trace":
                yield element, own
            elif element.tag in ("traceGroup", "definitions"):
                pending += [(inner, own) for inner in reversed(element)]


def _points(trace: Element, context: Element | None) -> Array:
    channels = [] if context is None else list(context.iter("channel"))
    names = [channel.get("name", "").upper() for channel in channels] or ["X", "Y"]
    text = (trace.text or "").strip().strip(",")
    columns = [names.index("X"), names.index("Y")]
    if _PLAIN.fullmatch(text) and not re.search(r"\d[-+]", text):
        rows = [point.split() for point in text.split(",")]
        points = np.array([(row[columns[0]], row[columns[1]]) for row in rows], float)
    else:
        coded = [_VALUE.findall(point) for point in text.split(",")]
        points = np.array([_decoded([row[column] for row in coded]) for column in columns]).T
    if context is not None and channels:
        points *= [_unit(channels[column], context) for column in columns]
    if not (np.abs(points) < 1e15).all():
        raise ValueError
    return points


def _decoded(values: list[tuple[str, str]]) -> list[float]:
    """A prefix says that values are from there on explicit, first or second differences."""
    positions, order, position, velocity, given = [], "!", 0.0, 0.0, 0.0
    for prefix, value in values:
        order = prefix or order
        if value != "*":
            given = int(value.replace("#", ""), 16) if "#" in value else float(value)
        velocity = {"!": given - position, "'": given, '"': velocity + given}[order]
        positions.append(position := position + velocity)
    return positions


def _unit(channel: Element, context: Element) -> float:
    """What one step of the channel measures. Only the ratio of X's to Y's matters."""
    unit = _MILLIMETRES.get(channel.get("units", ""), 1.0)
    for found in context.iter("channelProperty"):
        if (found.get("channel"), found.get("name")) == (channel.get("name"), "resolution"):
            per = _MILLIMETRES.get(found.get("units", "").removeprefix("1/"), 1.0)
            unit = per / (float(found.get("value", 1)) or 1)
    return -unit if channel.get("orientation") == "-ve" else unit
