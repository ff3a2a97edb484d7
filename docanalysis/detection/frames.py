"""Boxes that are level with the page's text, and so may be tilted on the page."""

from dataclasses import dataclass

from docanalysis.arrays import Array
from docanalysis.graph.geometry import corners


@dataclass(frozen=True)
class Frame:
    #: x0, y0, x1, y1 in the level frame, which `to_page` leads out of.
    box: Array
    to_page: Array
    text_height: float

    def outline(self) -> Array:
        return corners(self.box) @ self.to_page
