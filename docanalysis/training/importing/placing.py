"""Lays a page's labels on its image: scaled, upright, and without those that cannot lie there."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.errors import InputError
from docanalysis.graph.geometry import bounds, corners
from docanalysis.pages.images import Raster
from docanalysis.text.strips import Track
from docanalysis.training.importing.records import TrueLine, TruePage, TrueRegion, tidied
from docanalysis.training.line_finding import found_tracks
from docanalysis.training.line_fitting import LooseLine, fit_tracks

#: Between the scales across and down. Beyond it, the image is another one, or is cropped or turned.
_MOST_STRETCH = 1.05
#: Pixels across and down.
_SMALLEST_LINE = 1, 2


def placed(page: TruePage, raster: Raster) -> tuple[Grey, TruePage, list[str]]:
    """The upright image, the labels in its pixels, and why any were left out."""
    shape, scale, faults = raster.pixels.shape, _scale(page, raster), []
    image = np.ascontiguousarray(np.rot90(raster.pixels, page.turns))

    def moved(points: Sequence[Sequence[float]] | Array) -> Array:
        return _turned(np.multiply(points, scale), shape, page.turns)

    def moved_box(box: Sequence[float], least: Sequence[int]) -> Sequence[float]:
        _check_box(np.reshape(box, (2, 2)) * scale, shape, least)
        return bounds(moved(corners(box)))

    regions, numbers, lines = list[TrueRegion](), dict[int | None, int](), list[TrueLine]()
    for number, region in enumerate(page.regions):
        try:
            regions.append(replace(region, box=moved_box(region.box, (0, 0))))
            numbers[number] = len(regions) - 1
        except InputError as error:
            faults.append(f"region {region.id or number + 1}: {error}")
    for number, line in enumerate(page.lines):
        try:
            x0, y0, x1, y1 = box = moved_box(line.box, _SMALLEST_LINE)
            if line.turns is None and len(line.text) > 3 and y1 - y0 > 2 * (x1 - x0):
                raise InputError("is vertical, and has no baseline to say which way it reads")
        except InputError as error:
            faults.append(f"line {line.id or number + 1}: {error}")
            continue
        baseline = moved(line.baseline).tolist() if line.baseline else None
        turns = 0 if line.turns is None else (line.turns - page.turns) % 4
        lines.append(
            TrueLine(tidied(line.text), box, baseline, numbers.get(line.region), turns, line.id)
        )
    complete = page.complete and len(lines) == len(page.lines)
    has_all = page.regions_complete and len(regions) == len(page.regions)
    return image, TruePage(lines, regions, complete, page.text, regions_complete=has_all), faults


def tracks_of(lines: Sequence[TrueLine], image: Grey) -> list[Track]:
    """The text map's where it sees the line, and else fitted to the ink."""
    loose = [LooseLine(image, line.text, line.box, line.baseline) for line in lines]
    pairs = zip(found_tracks(image, loose), _fitted(lines, image), strict=True)
    return [
        found if found and (not line.turns or found.direction @ fitted.direction > 0) else fitted
        for line, (found, fitted) in zip(lines, pairs, strict=True)
    ]


def _fitted(lines: Sequence[TrueLine], image: Grey) -> list[Track]:
    """Each line is fitted in the view in which it is level."""
    loose = []
    for line in lines:
        turns = line.turns or 0
        box = bounds(_turned(corners(line.box), image.shape, turns))
        baseline = line.baseline and _turned(np.array(line.baseline), image.shape, turns).tolist()
        loose.append(LooseLine(np.rot90(image, turns), line.text, box, baseline))
    return [
        replace(track, baseline=_turned(track.baseline, own.image.shape, -(line.turns or 0) % 4))
        for line, own, track in zip(lines, loose, fit_tracks(loose), strict=True)
    ]


def _turned(points: Array, shape: Sequence[int], turns: int) -> Array:
    """Where `np.rot90` takes the points of an image of that shape."""
    rows, columns = shape
    for _ in range(turns):
        points, rows, columns = points[:, ::-1] * (1, -1) + (0, columns), columns, rows
    return points


def _scale(page: TruePage, raster: Raster) -> Array:
    """Pixels for each of the labels' units, across and down."""
    size = raster.pixels.shape[::-1]
    if page.size:
        scale = np.divide(size, page.size)
        if not scale.max() <= _MOST_STRETCH * scale.min():
            stated, real = ("{:g} x {:g}".format(*own) for own in (page.size, size))
            raise InputError(f"describes a page of {stated}, but its image is {real}")
        return scale
    if not page.units_per_inch:
        return np.ones(2)
    if not raster.dpi:
        raise InputError("is not in pixels, and has neither a page size nor an image with a dpi")
    return np.divide(raster.dpi, page.units_per_inch)


def _check_box(ends: Array, shape: Sequence[int], least: Sequence[int]) -> None:
    """`ends` are the top left and the bottom right."""
    (low, high), size = ends, np.array(shape[::-1])
    if not ((high > low) & (high - low >= least)).all():
        raise InputError("its box has no area")
    if not ((low <= size - 1) & (high >= 1) & (low > -size) & (high < 2 * size)).all():
        raise InputError("its box lies outside the image")
