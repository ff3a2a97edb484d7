"""Puts the page's evidence to the Bayes networks, and reports what they decide."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.bayes.hierarchy import Evidence, Hierarchy
from docanalysis.bayes.inference import influences, posteriors
from docanalysis.bayes.network import Network
from docanalysis.detection.attributes import class_evidence
from docanalysis.detection.bands import Bands
from docanalysis.detection.displays import Display, Read, display_evidence, find_displays
from docanalysis.detection.grouping import Grouping, group
from docanalysis.detection.hierarchy import CLUTTER, DISPLAYED, HIERARCHIES, TOGETHER
from docanalysis.detection.links import Links
from docanalysis.detection.regions import FoundRegion, with_formulas
from docanalysis.detection.text_map import USUAL_HEIGHT, TextMap, map_text
from docanalysis.runtime import OnnxNetwork, loading
from docanalysis.text.reader import LineReading
from docanalysis.text.strips import Track


@dataclass(frozen=True)
class Candidates:
    text_map: TextMap
    #: None where the map proposes no line.
    grouping: Grouping | None

    @property
    def skew(self) -> float:
        return self.grouping.lines.skew if self.grouping else 0

    def tracks(self) -> list[list[Track]]:
        return self.grouping.lines.all_tracks() if self.grouping else []

    def displays(self, page: Grey, read: Read) -> list[Display]:
        height = USUAL_HEIGHT / self.text_map.scale
        if self.grouping:
            lines = self.grouping.lines
            height = np.quantile(
                lines.text_height, 0.5, weights=lines.length, method="inverted_cdf"
            )
        return find_displays(page, self.text_map, read, self.skew, float(height))


def network_file(folder: Path, hierarchy: Hierarchy) -> Path:
    return folder / f"{hierarchy.name}.npz"


def load_network(folder: Path, hierarchy: Hierarchy) -> Network:
    with loading(folder):
        return Network.load(network_file(folder, hierarchy))


def propose(network: OnnxNetwork, links: Network, page: Grey) -> Candidates:
    def judge(level: str, _: Bands, pairs: Links) -> Array:
        return posteriors(links, {level: pairs.instances})[level][:, TOGETHER] > 0.5

    text_map = map_text(network, page)
    return Candidates(text_map, group(text_map, judge))


def _own(reasons: dict[str, Array], index: int) -> dict[str, float] | None:
    known = {name: float(values[index]) for name, values in reasons.items()}
    return {name: round(value, 2) for name, value in known.items() if not np.isnan(value)} or None


class Detector:
    def __init__(self, folder: Path, read: Read) -> None:
        self._read = read
        self._text_map = OnnxNetwork(folder)
        self._links, self._classes, self._formulas = (load_network(folder, h) for h in HIERARCHIES)
        tables = b"".join(network_file(folder, part).read_bytes() for part in HIERARCHIES)
        self.checksum = hashlib.sha256(self._text_map.checksum.encode() + tables).hexdigest()

    def locate(self, page: Grey) -> Candidates:
        return propose(self._text_map, self._links, page)

    def classify(
        self, page: Grey, found: Candidates, readings: Sequence[LineReading], *, explain: bool
    ) -> list[FoundRegion]:
        texts = self._texts(page, found.grouping, readings, explain) if found.grouping else []
        formulas = self._displayed(found.displays(page, self._read), readings, explain)
        return list(with_formulas(texts, formulas)) if formulas else texts

    def _displayed(
        self, displays: Sequence[Display], readings: Sequence[LineReading], explain: bool
    ) -> list[FoundRegion]:
        if not displays:
            return []
        evidence = display_evidence(displays, readings)
        beliefs = posteriors(self._formulas, evidence)["display"][:, DISPLAYED].tolist()
        reasons = influences(self._formulas, evidence, "display") if explain else {}
        return [
            FoundRegion(
                "formula", beliefs[index], [*display.numbers], _own(reasons, index), display
            )
            for index, display in enumerate(displays)
            if beliefs[index] > 0.5
        ]

    def _texts(
        self, page: Grey, grouping: Grouping, readings: Sequence[LineReading], explain: bool
    ) -> list[FoundRegion]:
        """The regions that are not clutter, each with its lines that are not."""
        evidence = class_evidence(grouping, readings, page.shape)
        beliefs = posteriors(self._classes, evidence)
        kinds, line_kinds = (
            self._classes.hierarchy.level(name).classes for name in ("region", "line")
        )
        is_text = beliefs["line"][:, line_kinds.index(CLUTTER)] < 0.5
        members: dict[int, list[LineReading]] = {}
        for line in np.argsort(grouping.lines.middle, kind="stable"):
            if is_text[line] and readings[line].words:
                members.setdefault(grouping.region_of_line[line], []).append(readings[line])
        reasons = self._reasons(grouping, evidence) if explain else {}
        regions = []
        for index, lines in members.items():
            belief = beliefs["region"][index]
            if (kind := kinds[belief.argmax()]) != CLUTTER:
                regions.append(FoundRegion(kind, float(belief.max()), lines, _own(reasons, index)))
        return regions

    def _reasons(self, grouping: Grouping, evidence: Evidence) -> dict[str, Array]:
        """By module and region. For a link module, the mean over the links inside, or NaN."""
        reasons = influences(self._classes, evidence, "region")
        region_of_component = grouping.region_of_line[grouping.line_of_component]
        for level, chain_of, region_of in (
            ("line_link", grouping.line_of_component, region_of_component),
            ("region_link", grouping.region_of_line, grouping.region_of_line),
        ):
            links = grouping.links[level]
            held = chain_of[links.first] == chain_of[links.second]
            regions = region_of[links.first[held]]
            counts = np.bincount(regions, minlength=grouping.region_count)
            for name, values in influences(self._links, {level: links.instances}, level).items():
                totals = np.bincount(regions, values[held], grouping.region_count)
                reasons[name] = totals / np.where(counts, counts, np.nan)
        return reasons
