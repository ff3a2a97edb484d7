"""Locating: components are joined into lines, and lines, once they are read, into regions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from docanalysis.arrays import Array
from docanalysis.detection.bands import Bands, find_cells, rotation
from docanalysis.detection.gutters import crossing, find_gutters
from docanalysis.detection.links import Links, line_links, region_links
from docanalysis.detection.text_map import CORE, TextMap
from docanalysis.text.reader import LineReading

#: A logit.
_NO_CORE = -8
#: Given a link level's name, its bands and their links, says which links hold.
Judge: TypeAlias = Callable[[str, Bands, Links], Array]


@dataclass(frozen=True)
class LineGrouping:
    components: Bands
    lines: Bands
    line_of_component: Array
    beside: Links


@dataclass(frozen=True)
class Grouping(LineGrouping):
    region_of_line: Array
    below: Links

    @property
    def region_count(self) -> int:
        return int(self.region_of_line.max()) + 1

    def blocks(self, chosen: Sequence[bool] | Array) -> dict[int, list[int]]:
        """By region, its chosen lines from the top."""
        members: dict[int, list[int]] = {}
        for line in self.lines.middle.argsort(kind="stable").tolist():
            if chosen[line]:
                members.setdefault(int(self.region_of_line[line]), []).append(line)
        return members


def group_lines(text_map: TextMap, layout: TextMap, judge: Judge) -> LineGrouping | None:
    """None where the map proposes nothing."""
    cells = find_cells(text_map)
    if not len(cells.component):
        return None
    components = Bands(cells, cells.component)
    gutters = find_gutters(text_map, components)
    size = components.text_height[cells.component]
    reach = 0.6 * cells.side + 0.3 * size
    parted = crossing(gutters, cells.x - reach, cells.x + reach, cells.y, size) & ~cells.turned
    if parted.any():
        places = np.column_stack([cells.x, cells.y])[parted] @ rotation(cells.skew)
        text_map.channels[CORE, *text_map.cells(places)] = _NO_CORE
        components = Bands(cells := find_cells(text_map), cells.component)
    beside = line_links(components, text_map, layout, gutters)
    line_of_component = beside.groups(components.count, judge("line_link", components, beside))
    lines = Bands(cells, line_of_component[cells.component])
    return LineGrouping(components, lines, line_of_component, beside)


def group_regions(
    found: LineGrouping, layout: TextMap, readings: Sequence[LineReading], judge: Judge
) -> Grouping:
    below = region_links(found.lines, layout, readings)
    region_of_line = below.groups(found.lines.count, judge("region_link", found.lines, below))
    return Grouping(**vars(found), region_of_line=region_of_line, below=below)
