"""Locating: components are joined into lines, and lines into regions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from docanalysis.arrays import Array
from docanalysis.detection.bands import Bands, find_cells
from docanalysis.detection.links import Links, line_links, region_links
from docanalysis.detection.text_map import TextMap

#: Given a link level's name, its bands and their links, says which links hold.
Judge: TypeAlias = Callable[[str, Bands, Links], Array]


@dataclass(frozen=True)
class Grouping:
    components: Bands
    lines: Bands
    line_of_component: Array
    region_of_line: Array
    #: By level.
    links: dict[str, Links]

    @property
    def region_count(self) -> int:
        return int(self.region_of_line.max()) + 1


def group(text_map: TextMap, layout: TextMap, judge: Judge) -> Grouping | None:
    """None where the map proposes nothing."""
    cells = find_cells(text_map)
    if not len(cells.component):
        return None
    components = Bands(cells, cells.component)
    beside = line_links(components, text_map)
    line_of_component = beside.groups(components.count, judge("line_link", components, beside))
    lines = Bands(cells, line_of_component[cells.component])
    below = region_links(lines, layout)
    region_of_line = below.groups(lines.count, judge("region_link", lines, below))
    links = {"line_link": beside, "region_link": below}
    return Grouping(components, lines, line_of_component, region_of_line, links)
