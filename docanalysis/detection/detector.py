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
from docanalysis.detection.grouping import Grouping, Judge, group
from docanalysis.detection.hierarchy import CLASSES, CLUTTER, LINKS, TOGETHER
from docanalysis.detection.text_map import map_text
from docanalysis.runtime import OnnxNetwork, loading
from docanalysis.text.reader import LineReading


@dataclass(frozen=True)
class FoundRegion:
    kind: str
    probability: float
    #: From the top.
    lines: list[LineReading]
    #: By module, in natural log odds.
    evidence: dict[str, float] | None


def network_file(folder: Path, hierarchy: Hierarchy) -> Path:
    return folder / f"{hierarchy.name}.npz"


def load_network(folder: Path, hierarchy: Hierarchy) -> Network:
    with loading(folder):
        return Network.load(network_file(folder, hierarchy))


def link_judge(network: Network) -> Judge:
    return lambda level, _, links: (
        posteriors(network, {level: links.instances})[level][:, TOGETHER] > 0.5
    )


class Detector:
    def __init__(self, folder: Path) -> None:
        self._text_map = OnnxNetwork(folder)
        self._links, self._classes = (load_network(folder, part) for part in (LINKS, CLASSES))
        tables = b"".join(network_file(folder, part).read_bytes() for part in (LINKS, CLASSES))
        self.checksum = hashlib.sha256(self._text_map.checksum.encode() + tables).hexdigest()

    def locate(self, page: Grey) -> Grouping | None:
        return group(map_text(self._text_map, page), link_judge(self._links))

    def classify(
        self, page: Grey, grouping: Grouping, readings: Sequence[LineReading], *, explain: bool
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
                own = {
                    name: round(float(v[index]), 2)
                    for name, v in reasons.items()
                    if not np.isnan(v[index])
                }
                regions.append(
                    FoundRegion(kind, float(belief.max()), lines, own if explain else None)
                )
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
