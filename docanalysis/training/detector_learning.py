"""Fills the detector's module tables from the labelled pages, and learns its Bayes networks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import Engine
from sqlalchemy.orm import Session

from docanalysis.arrays import Array, Grey
from docanalysis.bayes.hierarchy import UNKNOWN, Evidence, Hierarchy, Instances
from docanalysis.bayes.learning import learn, relearn
from docanalysis.bayes.network import Network
from docanalysis.bayes.tables import ModuleTables
from docanalysis.detection.areas import area_evidence
from docanalysis.detection.attributes import class_evidence
from docanalysis.detection.bands import Bands
from docanalysis.detection.blocks import block_evidence
from docanalysis.detection.candidates import judge_by, propose
from docanalysis.detection.detector import load_network, network_file
from docanalysis.detection.displays import display_evidence
from docanalysis.detection.grouping import group_regions
from docanalysis.detection.hierarchy import ATTRIBUTES_VERSION, CLASSES, LINKS, TOGETHER
from docanalysis.detection.links import Links
from docanalysis.runtime import OnnxNetwork, model_folder
from docanalysis.store.tables import Base, LabelledPage
from docanalysis.text.reader import LineReader
from docanalysis.training.detector_labels import PageTruth
from docanalysis.training.labelled_pages import labelled_kinds, page_ids
from docanalysis.training.recipes import Sources
from docanalysis.training.synthesis.wear import decode

_PAGES_PER_REPORT = 200
#: Text heights.
_SPACE = 1


class DetectorLearner:
    """Works on `models/detector`, whose text map is already trained."""

    def __init__(
        self, engine: Engine, sources: Sources, models: Path, report: Callable[[str], None]
    ) -> None:
        self._engine, self._folder, self._report = engine, models / "detector", report
        self._maps = OnnxNetwork(self._folder), OnnxNetwork(model_folder("layout", models))
        self._reader = LineReader(model_folder("text", models))
        checksums = [own.checksum for own in self._maps] + [self._reader.checksum]
        self._version = f"{ATTRIBUTES_VERSION} {sources} {checksums}"
        with Session(engine) as session:
            #: Each page, with the kinds that its set labels.
            self._pages = {
                page: trusted
                for name in sources.data
                for trusted in [sources.kinds.get(name, labelled_kinds(session, name))]
                for page in page_ids(session, name, "train")
            }

    def learn(self, modules: Sequence[str] = ()) -> dict[str, float]:
        """Learns everything, or recounts `modules` alone. Returns the rows behind each module."""
        links = self._learn(LINKS, self._link_rows, modules)
        classes = self._learn(CLASSES, partial(self._class_rows, links), modules)
        return {
            name: int(own.counts.sum()) for name, own in (links.modules | classes.modules).items()
        }

    def _learn(
        self,
        hierarchy: Hierarchy,
        rows_of: Callable[[Grey, PageTruth], Evidence],
        modules: Sequence[str],
    ) -> Network:
        own = [name for name in modules if name in hierarchy.module_names]
        network = load_network(self._folder, hierarchy) if modules else None
        if network and not own:
            return network
        tables = ModuleTables(hierarchy, Base.metadata.tables["pages"].c.id)
        with self._engine.begin() as connection:
            tables.prepare(connection, self._version)
            missing = sorted(set(self._pages) - tables.sources(connection))
        for done, page_id in enumerate(missing):
            if done % _PAGES_PER_REPORT == 0:
                self._report(f"{hierarchy.name}: rows from {done} of {len(missing)} pages")
            with Session(self._engine) as session:
                page = session.get_one(LabelledPage, page_id)
                image = decode(page.image)
                rows = rows_of(image, PageTruth(page, image.shape[1], self._pages[page_id]))
            with self._engine.begin() as connection:
                tables.insert(connection, rows, page_id)
        with self._engine.connect() as connection:
            network = network or learn(connection, tables)
            for name in own:
                network = relearn(connection, tables, network, name)
        network.save(network_file(self._folder, hierarchy))
        return network

    def _link_rows(self, image: Grey, truth: PageTruth) -> Evidence:
        rows: dict[str, Instances] = {}

        def judge_by_truth(level: str, bands: Bands, links: Links) -> Array:
            classes = truth.link_classes(level, bands, links)
            rows[level] = replace(links.instances, classes=classes)
            # Where lines are not labelled, a gap that is no wider than a space is taken for one.
            narrow = links.instances.values.get("gap", np.inf) < _SPACE
            return np.where(classes == UNKNOWN, narrow, classes == TOGETHER)

        found = propose(*self._maps, image, judge_by_truth)
        if found.grouping and truth.labels_text_regions:
            readings = self._reader.read(image, found.tracks())
            group_regions(found.grouping, found.layout, readings, judge_by_truth)
        return rows

    def _class_rows(self, links: Network, image: Grey, truth: PageTruth) -> Evidence:
        found, rows = propose(*self._maps, image, judge_by(links)), {}
        readings = self._reader.read(image, found.tracks())
        if found.grouping:
            grouping = group_regions(found.grouping, found.layout, readings, judge_by(links))
            truth.label(
                grouping,
                readings,
                rows := class_evidence(grouping, readings, found.layout, image.shape),
            )
            members = grouping.blocks([bool(reading.words) for reading in readings]).values()
            if blocks := [[readings[line] for line in lines] for lines in members]:
                rows["block"] = block_evidence(blocks, readings, found.layout)
                rows["block"].classes = truth.block_classes(blocks)
        if areas := found.areas():
            rows["area"] = area_evidence(areas, readings)
            rows["area"].classes = truth.frame_classes("area", areas)
        if displays := found.displays(image, self._reader.read):
            rows["display"] = display_evidence(displays, readings)
            rows["display"].classes = truth.frame_classes("display", displays)
        return rows
