"""Fills the detector's module tables from the labelled pages, and learns its Bayes networks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Engine
from sqlalchemy.orm import Session

from docanalysis.arrays import Array
from docanalysis.bayes.hierarchy import Evidence, Hierarchy, Instances
from docanalysis.bayes.learning import learn, relearn
from docanalysis.bayes.network import Network
from docanalysis.bayes.tables import ModuleTables
from docanalysis.detection.attributes import class_evidence
from docanalysis.detection.bands import Bands
from docanalysis.detection.detector import load_network, network_file, propose
from docanalysis.detection.displays import display_evidence
from docanalysis.detection.grouping import group
from docanalysis.detection.hierarchy import ATTRIBUTES_VERSION, CLASSES, FORMULAS, LINKS, TOGETHER
from docanalysis.detection.links import Links
from docanalysis.detection.text_map import map_text
from docanalysis.runtime import OnnxNetwork
from docanalysis.store.tables import Base, LabelledPage
from docanalysis.text.reader import LineReader
from docanalysis.training.detector_labels import PageTruth, display_classes
from docanalysis.training.labelled_pages import page_ids
from docanalysis.training.synthesis.wear import decode

_PAGES_PER_REPORT = 200


class DetectorLearner:
    """Works on the detector in `folder`, whose text map is already trained."""

    def __init__(
        self,
        engine: Engine,
        datasets: Sequence[str],
        folder: Path,
        reader: LineReader,
        report: Callable[[str], None],
    ) -> None:
        self._engine, self._folder, self._reader, self._report = engine, folder, reader, report
        self._text_map = OnnxNetwork(folder)
        self._version = f"{ATTRIBUTES_VERSION} {sorted(datasets)} {self._text_map.checksum}"
        with Session(engine) as session:
            self._pages = [page for name in datasets for page in page_ids(session, name, "train")]

    def learn(self, modules: Sequence[str] = ()) -> dict[str, float]:
        """Learns everything, or recounts `modules` alone. Returns the rows behind each module."""
        links = self._learn(LINKS, self._version, self._link_rows, modules)
        version = f"{self._version} {self._reader.checksum}"
        classes = self._learn(CLASSES, version, lambda page: self._class_rows(page, links), modules)
        formulas = self._learn(
            FORMULAS, version, lambda page: self._display_rows(page, links), modules
        )
        learned = links.modules | classes.modules | formulas.modules
        return {name: int(module.counts.sum()) for name, module in learned.items()}

    def _learn(
        self,
        hierarchy: Hierarchy,
        version: str,
        rows_of: Callable[[LabelledPage], Evidence],
        modules: Sequence[str],
    ) -> Network:
        own = [name for name in modules if name in hierarchy.module_names]
        network = load_network(self._folder, hierarchy) if modules else None
        if network and not own:
            return network
        tables = ModuleTables(hierarchy, Base.metadata.tables["pages"].c.id)
        with self._engine.begin() as connection:
            tables.prepare(connection, version)
            missing = sorted(set(self._pages) - tables.sources(connection))
        for done, page_id in enumerate(missing):
            if done % _PAGES_PER_REPORT == 0:
                self._report(f"{hierarchy.name}: rows from {done} of {len(missing)} pages")
            with Session(self._engine) as session:
                rows = rows_of(session.get_one(LabelledPage, page_id))
            with self._engine.begin() as connection:
                tables.insert(connection, rows, page_id)
        with self._engine.connect() as connection:
            network = network or learn(connection, tables)
            for name in own:
                network = relearn(connection, tables, network, name)
        network.save(network_file(self._folder, hierarchy))
        return network

    def _link_rows(self, page: LabelledPage) -> Evidence:
        truth = PageTruth(page)
        rows: dict[str, Instances] = {}

        def judge_by_truth(level: str, bands: Bands, links: Links) -> Array:
            classes = truth.link_classes(level, bands, links)
            rows[level] = replace(links.instances, classes=classes)
            return classes == TOGETHER

        if page.lines:
            group(map_text(self._text_map, decode(page.image)), judge_by_truth)
        return rows

    def _class_rows(self, page: LabelledPage, links: Network) -> Evidence:
        image = decode(page.image)
        labelled = page.lines or page.lines_complete
        grouping = propose(self._text_map, links, image).grouping if labelled else None
        if grouping is None:
            return {}
        readings = self._reader.read(image, grouping.lines.all_tracks())
        evidence = class_evidence(grouping, readings, image.shape)
        PageTruth(page).label(grouping, readings, evidence)
        return evidence

    def _display_rows(self, page: LabelledPage, links: Network) -> Evidence:
        image = decode(page.image)
        found = propose(self._text_map, links, image)
        if not (displays := found.displays(image, self._reader.read)):
            return {}
        evidence = display_evidence(displays, self._reader.read(image, found.tracks()))
        evidence["display"].classes = display_classes(page, image.shape[1], displays)
        return evidence
