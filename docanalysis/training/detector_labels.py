"""Gives candidates, and the links between them, the classes of the truth that they overlap."""

from collections.abc import Collection, Sequence

import numpy as np
from rapidfuzz.fuzz import partial_ratio

from docanalysis.arrays import Array
from docanalysis.bayes.hierarchy import UNKNOWN, Evidence
from docanalysis.detection.bands import Bands, rotation
from docanalysis.detection.frames import Frame
from docanalysis.detection.grouping import Grouping
from docanalysis.detection.hierarchy import APART, CLASSES, CLUTTER, FOREIGN, OTHER, TOGETHER
from docanalysis.detection.links import Links
from docanalysis.detection.wording import PAGE_NUMBER
from docanalysis.graph.geometry import areas, bounds, overlaps
from docanalysis.store.tables import LabelledPage
from docanalysis.text.ctc import Alphabet
from docanalysis.text.reader import LineReading
from docanalysis.text.strips import CORE_RISE
from docanalysis.training.labelled_pages import track_of, true_regions

_NONE = -1
#: The least agreement, in %, between a legible line's reading and its text.
_LEGIBLE = 50
_BLOCK_KINDS = CLASSES.level("block").classes


class PageTruth:
    """`trusted` are the kinds of region of which the page's set labels every one."""

    def __init__(self, page: LabelledPage, width: int, trusted: Collection[str]) -> None:
        self._page, self._trusted, self.labels_text_regions = page, trusted, "text" in trusted
        self._tracks = [track_of(line) for line in page.lines]
        regions = true_regions(page, width)
        self._boxes = np.array([box for _, box in regions]).reshape(-1, 4)
        # These have one more entry, at the end, for the index `_NONE`.
        self._kinds = np.array([*(kind if kind in trusted else "" for kind, _ in regions), ""])
        self._line_regions = np.array([*(line.region_id or _NONE for line in page.lines), _NONE])
        self._line_kinds = np.array(
            [*(own.region.kind if own.region else "" for own in page.lines), ""]
        )

    def link_classes(self, level: str, bands: Bands, links: Links) -> Array:
        """Where a set labels no lines, its regions of text stand in for them."""
        matched, first, second = self._matches(bands), links.first, links.second
        regions, kinds = self._line_regions[matched], self._line_kinds[matched]
        if not self._page.lines:
            middles = np.column_stack([(bands.left + bands.right) / 2, bands.middle])
            regions = self._holders(middles @ rotation(bands.skew))
            kinds = self._kinds[regions]
        if level == "line_link" and self._page.lines:
            together = (matched[first] == matched[second]) & (matched[first] != _NONE)
            known = (matched[first] != _NONE) & (matched[second] != _NONE)
            known |= self._page.lines_complete & (matched[first] != matched[second])
        else:
            together = regions[first] == regions[second]
            # Some sets label each item of a list, and others the whole.
            listed = (kinds[first] == "list") & (kinds[second] == "list") & ~together
            known = np.isin(kinds[first], _BLOCK_KINDS) & (kinds[second] != "") & ~listed
        return np.where(known, np.where(together, TOGETHER, APART), UNKNOWN)

    def label(
        self,
        grouping: Grouping,
        readings: Sequence[LineReading],
        evidence: Evidence,
        alphabet: Alphabet,
    ) -> None:
        """Sets the `classes` of the page, and of its regions, lines and components."""
        classes = CLASSES.level("line").classes
        clutter = classes.index(CLUTTER) if self._page.lines_complete else UNKNOWN
        text, foreign = classes.index("text"), classes.index(FOREIGN)
        on_text, matches = (
            self._matches(grouping.components) != _NONE,
            self._matches(grouping.lines),
        )
        length, line_of, region_of = (
            grouping.components.length,
            grouping.line_of_component,
            grouping.region_of_line,
        )
        line_on_text = np.bincount(line_of, length * on_text) > 0.5 * np.bincount(line_of, length)
        region_on_text = np.bincount(region_of, line_on_text) > 0
        unspelt = [_is_foreign(line.text, alphabet) for line in self._page.lines]
        is_foreign = np.array([*unspelt, False])[matches]
        mostly_foreign = 2 * np.bincount(region_of, is_foreign) > np.bincount(region_of)
        components = np.where(on_text, text, clutter)
        lines = np.select([is_foreign, line_on_text], [foreign, text], clutter)
        regions = np.select([mostly_foreign, region_on_text], [foreign, text], clutter)
        # Text worn past reading is neither clutter nor a fair example of text.
        for line in np.flatnonzero((matches != _NONE) & ~is_foreign).tolist():
            if partial_ratio(readings[line].text, self._page.lines[matches[line]].text) < _LEGIBLE:
                lines[line] = UNKNOWN
        # Nor is a piece of a formula, which is better read as text than lost.
        middles = np.array([reading.track.outline().mean(0) for reading in readings])
        in_formula = self._kinds[self._holders(middles)] == "formula"
        lines[in_formula] = components[in_formula[line_of]] = UNKNOWN
        regions[(np.bincount(region_of, in_formula) > 0) & ~region_on_text] = UNKNOWN
        page_classes, own = CLASSES.level("page").classes, self._page.page_class
        page = np.array([page_classes.index(own) if own in page_classes else UNKNOWN])
        for level, found in zip(
            ("page", "region", "line", "component"), (page, regions, lines, components), strict=True
        ):
            evidence[level].classes = found

    def block_classes(self, blocks: Sequence[Sequence[LineReading]]) -> Array:
        found = []
        for block in blocks:
            middles = np.array([line.track.outline().mean(0) for line in block])
            kinds = set(self._kinds[self._holders(middles)])
            kind = kinds.pop() if len(kinds) == 1 else ""
            # Sets differ in whether they tell page numbers from the rest of the margin.
            if kind in ("header", "footer") and PAGE_NUMBER.match(block[0].text):
                kind = "page_number"
            found.append(_BLOCK_KINDS.index(kind) if kind in _BLOCK_KINDS else UNKNOWN)
        return np.array(found)

    def frame_classes(self, level: str, frames: Sequence[Frame]) -> Array:
        """Of areas or displays. One that is only a part of a true region is `OTHER`."""
        classes = CLASSES.level(level).classes
        boxes = np.array([bounds(frame.outline()) for frame in frames])
        # Where only corrected regions are labelled, one of another kind shows what a frame is not.
        telling = np.isin(self._kinds[:-1], classes) | (not self._page.regions_complete)
        overlap = overlaps(boxes, self._boxes) * telling
        best = np.column_stack([overlap, np.full(len(boxes), 0.4)]).argmax(1)
        complete = set(classes) - {OTHER, "diagram"} <= set(self._trusted)
        known = complete if self._page.regions_complete else best < len(self._boxes)
        found = np.array([classes.index(k if k in classes else OTHER) for k in self._kinds[best]])
        return np.where(np.isin(self._kinds[best], classes) | known, found, UNKNOWN)

    def _holders(self, points: Array) -> Array:
        """For each point, the smallest region that holds it, or `_NONE`."""
        boxes = self._boxes
        inside = ((points[:, None] > boxes[:, :2]) & (points[:, None] < boxes[:, 2:])).all(2)
        sizes = np.column_stack(
            [np.full(len(points), 1e18), np.where(inside, areas(boxes), np.inf)]
        )
        return sizes.argmin(1) - 1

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


def _is_foreign(text: str, alphabet: Alphabet) -> bool:
    letters = [character for character in text if character.isalpha()]
    return sum(not alphabet.spells(letter) for letter in letters) > 0.4 * len(letters)
