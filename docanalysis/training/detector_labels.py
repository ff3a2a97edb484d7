"""Gives candidates, and the links between them, the classes of the truth that they overlap."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.fuzz import partial_ratio

from docanalysis.arrays import Array
from docanalysis.bayes.hierarchy import UNKNOWN, Evidence
from docanalysis.detection.bands import Bands, rotation
from docanalysis.detection.displays import Display
from docanalysis.detection.grouping import Grouping
from docanalysis.detection.hierarchy import APART, CLASSES, CLUTTER, DISPLAYED, OTHER, TOGETHER
from docanalysis.detection.links import Links
from docanalysis.graph.geometry import bounds
from docanalysis.store.tables import LabelledPage
from docanalysis.text.reader import LineReading
from docanalysis.text.strips import CORE_RISE
from docanalysis.training.labelled_pages import displayed_formulas, track_of

_NONE = -1
#: The least agreement, in %, between a legible line's reading and its text.
_LEGIBLE = 50


def display_classes(page: LabelledPage, width: int, displays: Sequence[Display]) -> Array:
    """A candidate that is only a small part of a formula is no fair example of either class."""
    truth = np.array(displayed_formulas(page, width)).reshape(1, -1, 4)
    found = np.array([bounds(display.outline()) for display in displays])[:, None]
    overlap = np.minimum(truth[..., 2:], found[..., 2:]) - np.maximum(
        truth[..., :2], found[..., :2]
    )
    shared = overlap.clip(0).prod(2)
    inside = shared.sum(1) / (found[:, 0, 2:] - found[:, 0, :2]).prod(1)
    whole = (shared / (truth[..., 2:] - truth[..., :2]).prod(2)).max(1, initial=0)
    return np.select([inside < 0.3, whole > 0.3], [OTHER, DISPLAYED], UNKNOWN)


class PageTruth:
    def __init__(self, page: LabelledPage) -> None:
        self._page = page
        self._tracks = [track_of(line) for line in page.lines]
        self._formulas = [region.box for region in page.regions if region.kind == "formula"]
        # Each has one more entry, at the end, for the index `_NONE`.
        self._regions = np.array([*(line.region_id or _NONE for line in page.lines), _NONE])
        self._kinds = np.array(
            [*(line.region.kind if line.region else "" for line in page.lines), ""]
        )

    def link_classes(self, level: str, bands: Bands, links: Links) -> Array:
        matched = self._matches(bands)
        first, second = matched[links.first], matched[links.second]
        if level == "line_link":
            together = (first == second) & (first != _NONE)
            known = (first != _NONE) & (second != _NONE)
            known |= self._page.lines_complete & (first != second)
        else:
            # A table's cells are regions of their own, so that they are read by rows.
            together = (self._regions[first] == self._regions[second]) & (
                self._kinds[first] != "table"
            )
            known = ~np.isin(self._kinds[first], ["", "figure"]) & (self._kinds[second] != "")
        return np.where(known, np.where(together, TOGETHER, APART), UNKNOWN)

    def label(
        self, grouping: Grouping, readings: Sequence[LineReading], evidence: Evidence
    ) -> None:
        """Sets the `classes` of the instances of every level."""
        on_text = self._matches(grouping.components) != _NONE
        length = grouping.components.length
        line_of = grouping.line_of_component
        line_on_text = np.bincount(line_of, length * on_text) > 0.5 * np.bincount(line_of, length)
        region_on_text = np.bincount(grouping.region_of_line, line_on_text) > 0
        found = []
        for level, text in (
            ("component", on_text),
            ("line", line_on_text),
            ("region", region_on_text),
        ):
            classes = CLASSES.level(level).classes
            other = classes.index(CLUTTER) if self._page.lines_complete else UNKNOWN
            found.append(np.where(text, classes.index("text"), other))
            evidence[level].classes = found[-1]
        # Text worn past reading is neither clutter nor a fair example of text.
        component_classes, line_classes, region_classes = found
        for line, (match, reading) in enumerate(
            zip(self._matches(grouping.lines), readings, strict=True)
        ):
            if (
                match != _NONE
                and partial_ratio(reading.text, self._page.lines[match].text) < _LEGIBLE
            ):
                line_classes[line] = UNKNOWN
            # Nor is a piece of a formula, which is better read as text than lost.
            middle = reading.track.outline().mean(0)
            if any(((middle > box[:2]) & (middle < box[2:])).all() for box in self._formulas):
                line_classes[line] = UNKNOWN
                component_classes[line_of == line] = UNKNOWN
                if not region_on_text[region := grouping.region_of_line[line]]:
                    region_classes[region] = UNKNOWN
        classes, own = CLASSES.level("page").classes, self._page.page_class
        evidence["page"].classes = np.array([classes.index(own) if own in classes else UNKNOWN])

    def _matches(self, bands: Bands) -> Array:
        """For each band, the labelled line that most of it lies on, or `_NONE`."""
        if not self._tracks:
            return np.full(bands.count, _NONE)
        shared = np.zeros((len(self._tracks), bands.count))
        for row, track in zip(shared, self._tracks, strict=True):
            turned = abs(track.direction[1]) > 0.7
            core = track.baseline - CORE_RISE * track.text_height * track.downward
            points = core @ rotation(bands.skew + turned * np.pi / 2).T
            x, y = points[np.argsort(points[:, 0])].T
            slack = 0.3 * track.text_height
            low, high = np.maximum(bands.left, x[0] - slack), np.minimum(bands.right, x[-1] + slack)
            along = ((low + high) / 2 - bands.left) / bands.length
            band_y = bands.left_y + along * (bands.right_y - bands.left_y)
            off = np.abs(band_y - np.interp((low + high) / 2, x, y))
            row[:] = (high - low) * (off < 0.55 * track.text_height) * (bands.turned == turned)
        covered = shared.clip(0).sum(0) > 0.5 * bands.length
        return np.where(covered, shared.argmax(0), _NONE)
