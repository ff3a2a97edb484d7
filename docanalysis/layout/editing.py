"""Puts a person's corrections into a page's graph.

A correction names a place, not a node, so it fits a later reading that parts the page otherwise.
"""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, TypeVar

import numpy as np
from rapidfuzz.distance import Levenshtein

from docanalysis.arrays import Array
from docanalysis.graph import Edge, InlineFormula, Line, Node, Page, Region, Word, geometry
from docanalysis.graph.spacing import IDEOGRAPHS, WORD, join_words
from docanalysis.layout.continuations import link_within
from docanalysis.layout.nodes import OUTSIDE_FLOW, mean_confidence, track_of_line
from docanalysis.text.strips import ASCENT, DESCENT

Field = Literal["kind", "latex", "text"]
#: Only in a line where a formula was read, since "$5 or $6" is none.
_WORDS_OR_FORMULAS = rf"\$[^$]+\$|[{IDEOGRAPHS}]|[^ ${IDEOGRAPHS}]+|\$"
#: The overlap, as IoU, at which two boxes are the same place.
_SAME_PLACE = 0.7
_FRAMED = "table", "figure", "diagram", "formula"
_Node = TypeVar("_Node", Line, Region)


@dataclass(frozen=True)
class Edit:
    #: Unique among the page's.
    number: int
    field: Field
    value: str
    #: The line or region as it was read.
    node: Line | Region


def same_place(node: Node, others: Sequence[_Node]) -> _Node | None:
    if not others:
        return None
    # A box's last pixel counts, so that one without width still overlaps itself.
    boxes = np.add([own.box for own in (node, *others)], (0, 0, 1, 1))
    overlap = geometry.overlaps(boxes[:1], boxes[1:])[0]
    return others[overlap.argmax()] if overlap.max() >= _SAME_PLACE else None


def edited(page: Page, edits: Sequence[Edit], known: Container[str]) -> Page:
    """`page` is the machine's, and is left as it is. `known` is as for `link_within`."""
    draft = _Draft(page.model_copy(deep=True))
    for edit in sorted(edits, key=lambda edit: edit.field):
        if isinstance(edit.node, Line):
            draft.set_text(edit.node, edit)
        else:
            draft.set_region(edit.node, edit)
    return link_within(draft.page(), known)


class _Draft:
    def __init__(self, page: Page) -> None:
        self._page, self._regions = page, page.regions
        self._inside: dict[str, list[Any]] = {own.id: [*page.children(own)] for own in page.nodes}

    def page(self) -> Page:
        nodes = list(self._walk(self._regions))
        kinds = {node.id: node.kind for node in nodes}
        edges = [
            Edge(source=node.id, target=child.id, kind="contains")
            for node in nodes
            for child in self._inside.get(node.id, ())
        ]
        flow = [region.id for region in self._regions if not region.outside_flow]
        edges += [Edge(source=a, target=b, kind="next") for a, b in pairwise(flow)]
        edges += [
            edge
            for edge in self._page.edges
            if edge.kind in ("label_of", "flows_to")
            or (edge.kind == "caption_of" and kinds.get(edge.source) == "caption")
            if edge.target in kinds
        ]
        for word in nodes:
            if isinstance(word, Word):
                word.joined = None
        fields: dict[str, Any] = {name: getattr(self._page, name) for name in Page.model_fields}
        fields.update(nodes=nodes, edges=edges, confidence=mean_confidence(nodes))
        return Page(**fields)

    def set_text(self, place: Line, edit: Edit) -> None:
        lines = [node for node in self._walk(self._regions) if isinstance(node, Line)]
        if (line := same_place(place, lines)) is None:
            line = place.model_copy(update={"id": self._new_id("l", edit)})
            if not self._make_room(line, line):
                self._add_region("text", line, edit)
        self._inside[line.id] = _words(line, self._inside.get(line.id, []), edit.value)
        _note(line, "text", line.text)
        line.text, line.confidence, line.unread = edit.value, 1, False

    def set_region(self, place: Region, edit: Edit) -> None:
        found = [same] if (same := same_place(place, self._regions)) else []
        if not found and edit.field == "kind":
            boxes = np.array([region.box for region in self._regions]).reshape(-1, 4)
            held = geometry.shared_areas(np.array([place.box]), boxes)[0] / (
                geometry.areas(boxes) + 1
            )
            found = [own for own, share in zip(self._regions, held, strict=True) if share > 0.5]
        for region in found or [self._add_region(place.kind, place, edit)]:
            if edit.field == "kind":
                self._set_kind(region, edit)
                continue
            if region.kind != "formula" and "kind" in (region.machine or {}):
                continue  # A person has said that it is no formula after all.
            if region.latex is None:
                self._make_room(region, None)
            _note(region, "latex", region.latex or "")
            region.kind, region.outside_flow = "formula", False
            region.latex, region.confidence, region.doubtful = edit.value, 1, False

    def _set_kind(self, region: Region, edit: Edit) -> None:
        _note(region, "kind", region.kind)
        if edit.value != "formula" and region.latex is not None:
            _note(region, "latex", region.latex)
            region.latex = region.number = region.confidence = region.doubtful = None
        region.kind = edit.value  # type: ignore[assignment]
        region.probability, region.outside_flow = 1, edit.value in OUTSIDE_FLOW
        if edit.value not in _FRAMED and not self._inside[region.id]:  # Somewhere to type its text.
            x0, _, x1, y1 = region.box
            place: Any = {
                "id": f"{region.id}-l",
                "box": region.box,
                "baseline": [(x0, y1), (x1, y1)],
            }
            self._inside[region.id] = [Line(**place, text="", confidence=0, unread=True)]

    def _add_region(self, kind: Any, place: Line | Region, edit: Edit) -> Region:
        region = Region(id=self._new_id("r", edit), kind=kind, box=place.box, probability=1)
        self._inside[region.id] = [place] if isinstance(place, Line) else []
        top = self._page.upright(place.box)[1]
        below = (n for n, own in enumerate(self._regions) if self._page.upright(own.box)[1] > top)
        self._regions.insert(next(below, len(self._regions)), region)
        return region

    def _make_room(self, place: Node, new: Line | None) -> bool:
        """Takes out the words that lie there, if any do, and puts `new` where the first was."""
        box, found = np.array(place.box), False
        for owner in list(self._walk(self._regions)):
            siblings = self._inside.get(owner.id, [])
            for line in [own for own in siblings if isinstance(own, Line) and own is not new]:
                words = self._inside.get(line.id, [])
                middles = np.array([np.array(word.outline()).mean(0) for word in words]).reshape(
                    -1, 2
                )
                if not (taken := geometry.within(middles, box)).any():
                    continue
                if new and not found:
                    siblings.insert(siblings.index(line) + (not taken[0]), new)
                found = True
                self._inside[line.id] = [
                    w for w, gone in zip(words, taken, strict=True) if not gone
                ]
                _note(line, "text", line.text)
                line.text = join_words(word.text for word in self._inside[line.id])
                if not line.text:
                    siblings.remove(line)
        return found

    def _new_id(self, letter: str, edit: Edit) -> str:
        return f"p{self._page.number}-{letter}c{edit.number}"

    def _walk(self, nodes: Sequence[Node]) -> Iterator[Node]:
        for node in nodes:
            yield node
            yield from self._walk(self._inside.get(node.id, ()))


def _note(node: Line | Region, field: str, reading: str) -> None:
    node.machine = {field: reading} | (node.machine or {})


def _words(line: Line, old: list[Word | InlineFormula], text: str) -> list[Word | InlineFormula]:
    """The words of `text`, each where the letters that it replaces were."""
    track = track_of_line(line, old)
    # Pixels along the line at both ends of each old word, by their places in the old text.
    places, along, end = [-1], [0.0], 0
    for word in old:
        start = max(line.text.find(word.text, end), end)
        reach = (np.array(word.outline()) - track.baseline[0]) @ track.direction
        places += [start, end := start + len(word.text)]
        along += [reach.min(), reach.max()]
    matched = [(b.b + n, b.a + n) for b in _matches(line.text, text) for n in (0, b.size)]
    new, was = zip(*sorted([(0, 0), *matched, (len(text), len(line.text))]), strict=True)
    maths = any(isinstance(word, InlineFormula) for word in old)
    words: list[Word | InlineFormula] = []
    for number, found in enumerate(re.finditer(_WORDS_OR_FORMULAS if maths else WORD, text), 1):
        span: Array = np.add(found.span(), (0.01, -0.01))
        ends = np.interp(np.interp(span, new, was), places, along)
        ends = ends if old else span / len(text) * track.length
        left, right = ends[0], max(ends[1], ends[0] + 0.3 * track.text_height)
        drops = np.array([-ASCENT, -ASCENT, DESCENT, DESCENT]) * track.text_height
        corners = track.beside(np.array([left, right, right, left]), drops)
        points = corners.round().clip(line.box[:2], line.box[2:]).astype(int)
        own: Any = {"id": f"{line.id}-w{number}", "box": geometry.bounds(points), "confidence": 1}
        own["polygon"] = line.polygon and points.tolist()
        if maths and len(found[0]) > 2 and found[0][0] == "$":
            words.append(InlineFormula(**own, latex=found[0][1:-1], doubtful=False))
        else:
            words.append(Word(**own, text=found[0]))
    return words


def _matches(old: str, new: str) -> list[Any]:
    return [block for block in Levenshtein.opcodes(old, new).as_matching_blocks() if block.size]
