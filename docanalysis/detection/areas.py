"""Candidates for tables, figures and diagrams: the layout map's patches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.bayes.hierarchy import Instances
from docanalysis.detection.bands import rotation
from docanalysis.detection.frames import Frame
from docanalysis.detection.layout_map import KINDS
from docanalysis.detection.text_map import TextMap
from docanalysis.detection.wording import may_run_on
from docanalysis.graph.geometry import areas, bounds, shared_areas, within
from docanalysis.pages.views import level_crop
from docanalysis.text.reader import LineReading

_TEXT, _TABLE = KINDS.index("text"), KINDS.index("table")
#: The share of an area's box that the map may take for prose.
_MOST_TEXT = 0.08
#: Below even odds, so that doubtful patches reach the Bayes network.
_LEAST_CHANCE = 0.45
_LEAST_CELLS = 20
#: Patches of which one's box holds this share of the other's are one area.
_OVERLAPPING = 0.25
#: Text heights. A longer line that starts with a small letter is prose.
_PROSE_LENGTH = 10


@dataclass(frozen=True)
class Area(Frame):
    #: The map's mean probabilities in its patch: of a table, a figure and a diagram.
    chances: Array
    #: The share of its box that its patch fills.
    solidity: float

    def holds(self, points: Array) -> Array:
        """For each page point."""
        return within(points.reshape(-1, 2) @ self.to_page.T, self.box)

    def without(self, points: Array) -> "Area":
        """With the side moved in that clears those page points at least cost, if that is small."""
        x0, y0, x1, y1 = bounds(points @ self.to_page.T)
        choices = np.where(np.eye(4, dtype=bool), (x1, y1, x0, y0), self.box)
        sizes = (choices[:, 2:] - choices[:, :2]).clip(0).prod(1)
        kept = 0.6 * areas(self.box) < sizes.max() < areas(self.box)
        return replace(self, box=choices[sizes.argmax()]) if kept else self

    def picture(self, page: Grey, margin: float) -> tuple[Grey, Array]:
        """Level, with `margin` text heights round it, and the place of its corner."""
        box = self.box + margin * self.text_height * np.array([-1, -1, 1, 1])
        return level_crop(page, self.to_page, box)


def find_areas(layout: TextMap, skew: float, height: float) -> list[Area]:
    """`height` is the page's usual text height."""
    chances, to_page, side = layout.channels[_TABLE:], rotation(skew), layout.cell / layout.scale
    if not (marked := chances.sum(0) > _LEAST_CHANCE).any():
        return []
    tabular = 2 * chances[0] > chances.sum(0)
    patches = []
    for mask in (marked & tabular, marked & ~tabular):
        # Thin bridges, such as a caption between two charts, do not join them.
        mask = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        count, labels = cv2.connectedComponents(mask, connectivity=4)
        patches += [np.nonzero(labels == label) for label in range(1, count)]

    def area_of(rows: Array, columns: Array) -> Area:
        points = layout.page_points(columns, rows) @ to_page.T
        box = bounds(points) + side * np.array([-0.5, -0.5, 0.5, 0.5])
        solidity = len(rows) * side**2 / areas(box)
        return Area(box, to_page, height, chances[:, rows, columns].mean(1), float(solidity))

    kept: list[tuple[Area, tuple[Array, ...]]] = []
    while patches:
        area = area_of(*(cells := patches.pop()))
        for index, (other, more) in enumerate(kept):
            shared = shared_areas(area.box[None], other.box[None]).item()
            if shared > _OVERLAPPING * min(areas(area.box), areas(other.box)):
                patches.append(tuple(np.hstack([cells, more])))
                del kept[index]
                break
        else:
            kept.append((area, cells))
    parts = (
        part
        for area, cells in kept
        # The map sees prose in the cells of a wordy table too.
        for part in (_apart_from_text(layout, *cells) if area.chances.argmax() else [cells])
    )
    return [area_of(*part) for part in parts if len(part[0]) >= _LEAST_CELLS]


def _apart_from_text(layout: TextMap, rows: Array, columns: Array) -> Iterator[tuple[Array, Array]]:
    """Pictures that touch may have a box that holds prose. They are cut where that frees most."""
    text = layout.channels[_TEXT, rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    if text.mean() < _MOST_TEXT or len(rows) < 2 * _LEAST_CELLS:
        yield rows, columns
        return
    cuts = []
    for along, across in ((rows, columns), (columns, rows)):
        order = np.argsort(along, kind="stable")
        sizes = [
            (np.abs(along[own] - along[own[0]]) + 1)
            * (np.maximum.accumulate(across[own]) - np.minimum.accumulate(across[own]) + 1)
            for own in (order, order[::-1])
        ]
        totals = sizes[0][:-1] + sizes[1][-2::-1]
        cuts.append((totals.min(), np.split(order, [totals.argmin() + 1])))
    total, halves = min(cuts, key=lambda cut: cut[0])
    if total > (1 - _MOST_TEXT) * text.size:
        yield rows, columns
        return
    for half in halves:
        yield from _apart_from_text(layout, rows[half], columns[half])


def area_evidence(found: Sequence[Area], readings: Sequence[LineReading]) -> Instances:
    tracks = [reading.track for reading in readings if reading.words]
    middles = np.array([track.baseline.mean(0) for track in tracks])
    lengths, heights = (
        np.array([(track.length, track.text_height) for track in tracks]).reshape(-1, 2).T
    )
    runs_on = np.array([may_run_on(reading.text) for reading in readings if reading.words], bool)
    held = np.array([area.holds(middles) for area in found])
    boxes, chances = (
        np.array([area.box for area in found]),
        np.array([area.chances for area in found]),
    )
    sizes = (boxes[:, 2:] - boxes[:, :2]) / found[0].text_height
    values = {
        "likeliest": chances.argmax(1).astype(float),
        "certainty": chances.max(1),
        "strength": chances.sum(1),
        "solidity": np.array([area.solidity for area in found]),
        "narrower_side": sizes.min(1),
        "size": sizes.prod(1),
        "line_count": held.sum(1).astype(float),
        "prose_share": held
        @ (lengths * heights * (lengths > _PROSE_LENGTH * heights) * runs_on)
        / areas(boxes),
    }
    return Instances(len(found), values)
