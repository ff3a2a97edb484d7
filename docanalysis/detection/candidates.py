"""What the two maps propose for a page, once the links network has grouped its lines."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.bayes.inference import posteriors
from docanalysis.bayes.network import Network
from docanalysis.detection.areas import Area, find_areas
from docanalysis.detection.bands import Bands
from docanalysis.detection.displays import Display, Read, find_displays
from docanalysis.detection.grouping import Judge, LineGrouping, group_lines
from docanalysis.detection.hierarchy import TOGETHER
from docanalysis.detection.layout_map import map_layout
from docanalysis.detection.links import Links
from docanalysis.detection.text_map import USUAL_HEIGHT, TextMap, map_text
from docanalysis.runtime import OnnxNetwork
from docanalysis.text.strips import Track


@dataclass(frozen=True)
class Candidates:
    text_map: TextMap
    layout: TextMap
    #: None where the map proposes no line.
    grouping: LineGrouping | None

    @property
    def skew(self) -> float:
        return self.grouping.lines.skew if self.grouping else 0

    @cached_property
    def text_height(self) -> float:
        """The page's usual one."""
        if self.grouping is None:
            return USUAL_HEIGHT / self.text_map.scale
        lines = self.grouping.lines
        return float(
            np.quantile(lines.text_height, 0.5, weights=lines.length, method="inverted_cdf")
        )

    def tracks(self) -> list[list[Track]]:
        return self.grouping.lines.all_tracks() if self.grouping else []

    def displays(self, page: Grey, read: Read) -> list[Display]:
        return find_displays(page, self.text_map, self.layout, read, self.skew, self.text_height)

    def areas(self) -> list[Area]:
        return find_areas(self.layout, self.skew, self.text_height)


def propose(
    text_network: OnnxNetwork, layout_network: OnnxNetwork, page: Grey, judge: Judge
) -> Candidates:
    text_map = map_text(text_network, page)
    layout = map_layout(layout_network, text_map)
    return Candidates(text_map, layout, group_lines(text_map, layout, judge))


def judge_by(links: Network) -> Judge:
    def judge(level: str, _: Bands, pairs: Links) -> Array:
        return posteriors(links, {level: pairs.instances})[level][:, TOGETHER] > 0.5

    return judge
