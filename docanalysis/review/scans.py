"""The pixels of an archive's pages. No file is opened but one that a batch recorded."""

import os
import threading
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from sqlalchemy import Connection, select

from docanalysis.archive.folders import stamp_of
from docanalysis.arrays import Array, Grey
from docanalysis.errors import InputError
from docanalysis.graph import Line, Node, Page
from docanalysis.layout.nodes import track_of_line
from docanalysis.pages.sources import open_source
from docanalysis.pages.views import View, square_view
from docanalysis.store.archive_tables import InputFile, Reading, Scan
from docanalysis.text.strips import Track, cut_strip
from docanalysis.training.line_fitting import is_light_on_dark

_KEPT_BYTES = 400_000_000


@dataclass(frozen=True)
class ScannedPage:
    page: Page
    view: View

    def upright(self, node: Node | None = None) -> Grey:
        """The whole page, or a node's box with a little paper round it."""
        pixels = self.view.pixels
        if node is not None:
            x0, y0, x1, y1 = (self._box(node) + np.array([-4, -4, 5, 5])).clip(0).astype(int)
            pixels = pixels[y0:y1, x0:x1]
        return np.ascontiguousarray(np.rot90(pixels, self.page.rotation // 90))

    def upright_box(self, node: Node) -> list[float]:
        across, down = self._scale[:: -1 if self.page.rotation % 180 else 1].tolist()
        return (np.array(self.page.upright(node.box)) * (across, down, across, down)).tolist()

    def strip(self, line: Line, rows: int) -> Grey:
        track = track_of_line(line, self.page.children(line))
        height = track.text_height * float(np.hypot(*track.downward * self._scale))
        light = is_light_on_dark(self.view.pixels, self._box(line).tolist())
        return cut_strip(self.view.pixels, Track(track.baseline * self._scale, height, light), rows)

    @property
    def _scale(self) -> Array:
        """A fax's pixels are not square, but the view's are."""
        return np.divide(self.view.pixels.shape[::-1], self.view.input_size)

    def _box(self, node: Node) -> Array:
        return np.array(node.box) * np.tile(self._scale, 2)


class Scans:
    def __init__(self, password: str | None) -> None:
        self._password, self._lock = password, threading.Lock()
        self._kept = OrderedDict[tuple[str, int], View]()

    def view(self, connection: Connection, reading: int) -> View:
        query = select(InputFile.path, InputFile.stamp, Scan.sha256, Reading.number)
        query = query.select_from(Reading).join(Scan).join(InputFile).where(Reading.id == reading)
        fault = InputError("the archive has no such page")
        for path, stamp, sha256, number in connection.execute(query).all():
            with self._lock:
                view = self._kept.pop((sha256, number), None)
            try:
                view = view or self._decoded(Path(os.fsdecode(path)), stamp, sha256, number)
            except InputError as error:
                fault = InputError(f"the scan {error}")
                continue
            with self._lock:
                self._kept[sha256, number] = view
                while sum(own.pixels.size for own in self._kept.values()) > _KEPT_BYTES:
                    self._kept.popitem(last=False)
            return view
        raise fault

    def _decoded(self, path: Path, stamp: str, sha256: str, number: int) -> View:
        if not path.is_file():
            raise InputError("is no longer where the batch found it")
        with open_source(path, self._password) as source:
            if stamp_of(path.stat()) != stamp and source.sha256() != sha256:
                raise InputError("has changed since it was read: run the batch again")
            return square_view(source.raster(number - 1))


def as_jpeg(image: Grey, longest: int) -> bytes:
    if (shrink := -(-max(image.shape) // longest)) > 1:
        size = [max(1, side // shrink) for side in image.shape[::-1]]
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
