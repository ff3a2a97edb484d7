"""The connected marks of ink round a patch of the page, seen level."""

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.pages.views import level_crop

#: Text heights across and down that are looked at beyond the patch.
_SURROUNDINGS = 30, 1.5


class Marks:
    """Arrays have one entry for each mark, in the level frame. A choice of marks is a mask."""

    def __init__(self, page: Grey, to_page: Array, patch: Array, text_height: float) -> None:
        reach = text_height * np.array(_SURROUNDINGS)
        self._image, origin = level_crop(page, to_page, patch + np.concatenate([-reach, reach]))
        self._origin, size = origin, self._image.shape[::-1]
        _, ink = cv2.threshold(self._image, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
        self.light_on_dark = bool(ink.mean() > 0.5)
        ink = 1 - ink if self.light_on_dark else ink
        _, labels, stats, middles = cv2.connectedComponentsWithStats(ink)
        self._labels: Array = labels
        self.starts, self.middles = stats[:, :2] + origin, middles + origin
        self.ends = self.starts + stats[:, 2:4]
        #: Neither the paper, nor a frame or anything else that runs out of sight.
        self.whole = np.minimum(self.starts - origin, origin + size - self.ends).min(1) > 0

    def box(self, chosen: Array) -> Array:
        return np.concatenate([self.starts[chosen].min(0), self.ends[chosen].max(0)])

    def runs(self, chosen: Array, axis: int, gap: float) -> list[Array]:
        """The chosen marks, parted wherever `gap` pixels of white cross `axis`."""
        order = np.flatnonzero(chosen)[np.argsort(self.starts[chosen, axis])]
        reached = np.maximum.accumulate(self.ends[order, axis])
        cuts = np.flatnonzero(self.starts[order[1:], axis] - reached[:-1] >= gap) + 1
        return [np.isin(np.arange(len(chosen)), run) for run in np.split(order, cuts)]

    def clearance(self, chosen: Array, most: float) -> float:
        """Pixels of white round the chosen marks, up to `most`. Specks do not count."""
        box = self.box(chosen)
        others = ~chosen & ((self.ends - self.starts).max(1) > most / 4)
        others[0] = False
        gaps = np.maximum(self.starts - box[2:], box[:2] - self.ends).max(1)
        return float(gaps[others].min(initial=most))

    def picture(self, chosen: Array, margin: float) -> Grey:
        """With paper in place of every other mark."""
        box = self.box(chosen) - np.tile(self._origin, 2) + margin * np.array([-1, -1, 1, 1])
        x0, y0, x1, y1 = box.clip(0).astype(int)
        image, labels = self._image[y0:y1, x0:x1].copy(), self._labels[y0:y1, x0:x1]
        strangers = (~chosen[labels] & (labels > 0)).view(np.uint8)
        paper = np.median(self._image[::4, ::4])
        image[cv2.dilate(strangers, np.ones((3, 3), np.uint8)) > 0] = paper
        return image
