"""Puts the page's evidence to the Bayes networks, and reports what they decide."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.bayes.hierarchy import Evidence, Hierarchy, Instances
from docanalysis.bayes.inference import influences, posteriors
from docanalysis.bayes.network import Network
from docanalysis.detection.areas import area_evidence
from docanalysis.detection.attributes import class_evidence
from docanalysis.detection.bands import rotation
from docanalysis.detection.blocks import block_evidence
from docanalysis.detection.candidates import Candidates, judge_by, propose
from docanalysis.detection.displays import Read, display_evidence
from docanalysis.detection.grouping import Grouping, group_regions
from docanalysis.detection.hierarchy import CLUTTER, FOREIGN, HIERARCHIES, OTHER
from docanalysis.detection.pictures import parted_at_gutters
from docanalysis.detection.regions import FoundRegion, left_over, without_rivals
from docanalysis.detection.rows import join_captions, join_flow, join_rows
from docanalysis.runtime import OnnxNetwork, describe, loading
from docanalysis.text.reader import LineReading

#: A line of three or more letters that is read this confidently is text, whatever surrounds it.
_BEYOND_DOUBT = 0.985
#: Letters, and grey levels of contrast. A line with more, on plain paper, is no dirt.
_LONG, _DARK = 25, 120
_MORE_LIKELY_THAN_NOT = 0.51


def network_file(folder: Path, hierarchy: Hierarchy) -> Path:
    return folder / f"{hierarchy.name}.npz"


def load_network(folder: Path, hierarchy: Hierarchy) -> Network:
    with loading(folder):
        network = Network.load(network_file(folder, hierarchy))
        if network.hierarchy != hierarchy:
            raise ValueError("its Bayes networks have other modules: run `train detector` again")
        return network


def detector_checksum(folder: Path) -> str:
    """Of the text map and the Bayes networks together."""
    tables = b"".join(network_file(folder, part).read_bytes() for part in HIERARCHIES)
    return hashlib.sha256(describe(folder)["sha256"].encode() + tables).hexdigest()


def _own(reasons: dict[str, Array], index: int) -> dict[str, float] | None:
    known = {name: float(values[index]) for name, values in reasons.items()}
    return {name: round(value, 2) for name, value in known.items() if not np.isnan(value)} or None


def _is_plain_type(line: Mapping[str, Array]) -> Array:
    return (line["letters"] > _LONG) & (line["contrast"] > _DARK) & (line["picture"] < 0.1)


class Detector:
    def __init__(self, folder: Path, layout: Path, *, explain: bool, threads: int) -> None:
        self._explain = explain
        self._maps = OnnxNetwork(folder, threads=threads), OnnxNetwork(layout, threads=threads)
        self._links, self._classes = (load_network(folder, part) for part in HIERARCHIES)
        self.checksum = detector_checksum(folder)

    def locate(self, page: Grey) -> Candidates:
        return propose(*self._maps, page, judge_by(self._links))

    def classify(
        self, page: Grey, found: Candidates, readings: Sequence[LineReading], read: Read
    ) -> list[FoundRegion]:
        areas, formulas = without_rivals(
            list(self._areas(found, readings)),
            list(self._formulas(page, found, readings, read)),
            readings,
        )
        texts = []
        if found.grouping:
            grouping = group_regions(found.grouping, found.layout, readings, judge_by(self._links))
            texts = list(left_over(self._texts(page, found, grouping, readings), areas, formulas))
        if texts:
            texts = join_rows(texts, rotation(found.skew))
            evidence = block_evidence([text.lines for text in texts], readings, found.layout)
            for text, own in zip(texts, self._decide("block", evidence, 0), strict=True):
                text.kind, text.probability = own.kind, own.probability * text.probability
                text.evidence = text.evidence and text.evidence | (own.evidence or {})
        join_flow(texts, to_page := rotation(found.skew))
        texts = join_captions(texts, to_page)
        return [*texts, *parted_at_gutters(page, areas, texts), *formulas]

    def _decide(self, level: str, instances: Instances, height: float) -> Iterator[FoundRegion]:
        """The likeliest class of each instance."""
        classes = self._classes.hierarchy.level(level).classes
        reasons = influences(self._classes, {level: instances}, level) if self._explain else {}
        for index, belief in enumerate(posteriors(self._classes, {level: instances})[level]):
            kind, chance = classes[belief.argmax()], float(belief.max())
            yield FoundRegion(kind, chance, height, evidence=_own(reasons, index))

    def _areas(self, found: Candidates, readings: Sequence[LineReading]) -> Iterator[FoundRegion]:
        if areas := found.areas():
            regions = self._decide("area", area_evidence(areas, readings), found.text_height)
            for area, region in zip(areas, regions, strict=True):
                if region.kind != OTHER:
                    yield replace(region, area=area)

    def _formulas(
        self, page: Grey, found: Candidates, readings: Sequence[LineReading], read: Read
    ) -> Iterator[FoundRegion]:
        if displays := found.displays(page, read):
            regions = self._decide(
                "display", display_evidence(displays, readings), found.text_height
            )
            for display, region in zip(displays, regions, strict=True):
                if region.kind != OTHER:
                    yield replace(region, display=display, lines=[*display.numbers])

    def _texts(
        self, page: Grey, found: Candidates, grouping: Grouping, readings: Sequence[LineReading]
    ) -> list[FoundRegion]:
        """The regions that are not clutter, each with its lines that are not."""
        evidence = class_evidence(grouping, readings, found.layout, page.shape)
        beliefs, classes = (
            posteriors(self._classes, evidence),
            self._classes.hierarchy.level("line").classes,
        )
        chances = 1 - beliefs["region"][:, classes.index(CLUTTER)]
        line_kinds = [classes[index] for index in beliefs["line"].argmax(1)]
        # The training pages have next to no type on photographs, Latin names in foreign prose, or
        # small foreign print among larger Latin.
        plain = _is_plain_type(evidence["line"].values)
        for line, reading in enumerate(readings):
            if reading.confidence > _BEYOND_DOUBT and sum(map(str.isalpha, reading.text)) > 2:
                line_kinds[line] = "text"
            elif plain[line] and line_kinds[line] == CLUTTER:
                line_kinds[line] = FOREIGN
            else:
                continue
            region = grouping.region_of_line[line]
            chances[region] = max(chances[region], reading.confidence, _MORE_LIKELY_THAN_NOT)
        readings = [
            replace(reading, unread=True) if kind == FOREIGN else reading
            for reading, kind in zip(readings, line_kinds, strict=True)
        ]
        kept = [
            kind != CLUTTER and bool(own.words)
            for own, kind in zip(readings, line_kinds, strict=True)
        ]
        reasons = self._reasons(grouping, evidence) if self._explain else {}
        return [
            FoundRegion(
                "text",
                float(chances[index]),
                readings[lines[0]].track.text_height,
                [readings[line] for line in lines],
                _own(reasons, index),
            )
            for index, lines in grouping.blocks(kept).items()
            if chances[index] > 0.5
        ]

    def _reasons(self, grouping: Grouping, evidence: Evidence) -> dict[str, Array]:
        """By module and region. For a link module, the mean over the links inside, or NaN."""
        reasons = influences(self._classes, evidence, "region")
        region_of_component = grouping.region_of_line[grouping.line_of_component]
        for level, links, chain_of, region_of in (
            ("line_link", grouping.beside, grouping.line_of_component, region_of_component),
            ("region_link", grouping.below, grouping.region_of_line, grouping.region_of_line),
        ):
            held = chain_of[links.first] == chain_of[links.second]
            regions = region_of[links.first[held]]
            counts = np.bincount(regions, minlength=grouping.region_count)
            for name, values in influences(self._links, {level: links.instances}, level).items():
                totals = np.bincount(regions, values[held], grouping.region_count)
                reasons[name] = totals / np.where(counts, counts, np.nan)
        return reasons
