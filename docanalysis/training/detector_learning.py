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
from docanalysis.bayes.learning import add_counts, learn, relearn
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
from docanalysis.runtime import TEXT_DRAFT, OnnxNetwork, checksums, model_folder, text_models
from docanalysis.store.tables import Base, LabelledPage
from docanalysis.text.scripts import Readers
from docanalysis.training.detector_labels import PageTruth
from docanalysis.training.holdings import page_checksums
from docanalysis.training.labelled_pages import labelled_kinds, page_ids
from docanalysis.training.recipes import Sources
from docanalysis.training.synthesis.wear import decode

_PAGES_PER_REPORT = 200
#: Text heights.
_SPACE = 1


class DetectorLearner:
    """Works on `models/detector`, whose text map is already trained."""

    def __init__(
        self,
        engine: Engine,
        sources: Sources,
        models: Path,
        report: Callable[[str], None],
        stamp: str = "",
    ) -> None:
        """A page's rows are made again when its labels change, and all rows when `stamp` does."""
        self._weight = sources.weight
        self._engine, self._folder, self._report = engine, models / "detector", report
        self._maps = OnnxNetwork(self._folder), OnnxNetwork(model_folder("layout", models))
        self._readers, readers = (
            Readers(models),
            checksums(models, TEXT_DRAFT, *text_models(models)),
        )
        maps = [own.checksum for own in self._maps]
        self._version = f"{ATTRIBUTES_VERSION} {sources} {maps} {readers} {stamp}"
        with Session(engine) as session:
            #: Each page, with the kinds that its set labels.
            self._pages = {
                page: trusted
                for name in sources.data
                for trusted in [sources.kinds.get(name, labelled_kinds(session, name))]
                for page in page_ids(session, name, "train")
            }
            labels: dict[int, str] = {}
            for name in sources.data:
                labels |= page_checksums(session.connection(), name)
        self._stamps = {page: f"{labels[page]} {kinds}" for page, kinds in self._pages.items()}

    def learn(self, modules: Sequence[str], earlier: Path | None) -> dict[str, float]:
        """Learns everything, or `modules` alone. Returns the rows behind each module.

        The counts are added to those of the detector in the folder `earlier`, if there is one.
        """
        links = self._learn(LINKS, self._link_rows, modules, earlier)
        classes = self._learn(CLASSES, partial(self._class_rows, links), modules, earlier)
        return {
            name: int(own.counts.sum()) for name, own in (links.modules | classes.modules).items()
        }

    def _learn(
        self,
        hierarchy: Hierarchy,
        rows_of: Callable[[Grey, PageTruth], Evidence],
        modules: Sequence[str],
        earlier: Path | None,
    ) -> Network:
        network = load_network(earlier or self._folder, hierarchy) if modules or earlier else None
        own = [name for name in hierarchy.module_names if name in modules or not modules]
        if network is None or own:
            tables = self._filled(hierarchy, rows_of)
            with self._engine.connect() as connection:
                update = partial(add_counts, weight=self._weight) if earlier else relearn
                for name in own if network else ():
                    network = update(connection, tables, network, name)  # type: ignore[arg-type]
                network = network or learn(connection, tables)
        network.save(network_file(self._folder, hierarchy))
        return network

    def _filled(
        self, hierarchy: Hierarchy, rows_of: Callable[[Grey, PageTruth], Evidence]
    ) -> ModuleTables:
        tables = ModuleTables(hierarchy, Base.metadata.tables["pages"].c.id)
        with self._engine.begin() as connection:
            tables.prepare(connection, self._version)
            missing = tables.keep(connection, self._stamps)
        for done, page_id in enumerate(missing, 1):
            with Session(self._engine) as session:
                page = session.get_one(LabelledPage, page_id)
                image = decode(page.image)
                rows = rows_of(image, PageTruth(page, image.shape[1], self._pages[page_id]))
            with self._engine.begin() as connection:
                tables.insert(connection, rows, page_id, self._stamps[page_id])
            if done % _PAGES_PER_REPORT == 0 or done in (1, len(missing)):
                self._report(f"{hierarchy.name}: rows from {done} of {len(missing)} pages")
        return tables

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
            _, readings = self._readers.read(image, found.tracks())
            group_regions(found.grouping, found.layout, readings, judge_by_truth)
        return rows

    def _class_rows(self, links: Network, image: Grey, truth: PageTruth) -> Evidence:
        found, rows = propose(*self._maps, image, judge_by(links)), {}
        reader, readings = self._readers.read(image, found.tracks())
        if found.grouping:
            grouping = group_regions(found.grouping, found.layout, readings, judge_by(links))
            rows = class_evidence(grouping, readings, found.layout, image.shape)
            truth.label(grouping, readings, rows, reader.alphabet)
            members = grouping.blocks([bool(reading.words) for reading in readings]).values()
            if blocks := [[readings[line] for line in lines] for lines in members]:
                rows["block"] = block_evidence(blocks, readings, found.layout)
                rows["block"].classes = truth.block_classes(blocks)
        if areas := found.areas():
            rows["area"] = area_evidence(areas, readings)
            rows["area"].classes = truth.frame_classes("area", areas)
        if displays := found.displays(image, reader.read):
            rows["display"] = display_evidence(displays, readings)
            rows["display"].classes = truth.frame_classes("display", displays)
        return rows
