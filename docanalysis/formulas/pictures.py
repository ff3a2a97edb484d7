"""What ABM sees: a formula's ink on no ground, at one size, and the cells that hold any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.errors import InputError
from docanalysis.ink.strokes import draw, symbol_height

#: Pixels to a side of one encoder output.
CELL = 8
MARGIN = 4
#: The encoder halves its input four times.
BLOCK = 16
#: Symbol heights squared. A full page of mathematics has about 8,000.
MOST_AREA = 40_000
_LEAST_CONTRAST = 20
_WORKING_PIXELS = 2_000_000
_INKED = 70
#: The share of a clean picture that has one grey level, and the blur for the others, in pixels.
_EVEN_GROUND, _GRAIN = 0.6, 0.55


@dataclass(frozen=True)
class Picture:
    #: uint8, 255 is full ink.
    ink: Array
    #: A point of the source lies at (point - origin) * scale.
    origin: Array
    scale: float


def check_area(width: float, height: float) -> None:
    if (width + 1) * (height + 1) > MOST_AREA:
        raise InputError(f"is {width:.0f} by {height:.0f} symbols large: too much for one formula")


def picture_of_strokes(strokes: Sequence[Array], height: float, weight: float = 1.3) -> Picture:
    return Picture(draw(strokes, height, weight, MARGIN), np.full(2, -MARGIN / height), height)


@dataclass(frozen=True)
class ImageMarks:
    """The inked part of an image, at `shrink` times its size."""

    darkness: Array
    corner: Array
    shrink: float
    symbol_height: float

    def picture(self, height: float) -> Picture:
        """With symbols `height` pixels high."""
        ink = _resized(self.darkness, scale := height / self.symbol_height)
        full = np.quantile(ink[ink >= ink.max() // 3], 0.85)
        levels = (np.arange(256) / max(full, 1) - 0.08) * 277
        ink = np.pad(cv2.LUT(ink, levels.clip(0, 255).astype(np.uint8)), MARGIN - 1)
        return Picture(ink, (self.corner - (MARGIN - 1) / scale) / self.shrink, scale * self.shrink)


def picture_of_image(image: Grey, height: float) -> Picture | None:
    marks = find_marks(image)
    return marks.picture(height) if marks else None


def _without_grain(image: Grey) -> Grey:
    """Softens a thresholded or noisy scan. A clean picture with smooth edges stays as it is."""
    counts = cv2.calcHist([image], [0], None, [256], [0, 256])
    clean = np.count_nonzero(counts) > 2 and counts.max() > _EVEN_GROUND * image.size
    return image if clean else cv2.GaussianBlur(image, (0, 0), _GRAIN)


def find_marks(image: Grey) -> ImageMarks | None:
    """None for a blank image."""
    shrink = min(1, (_WORKING_PIXELS / image.size) ** 0.5)
    marks = _marks(_without_grain(_resized(image, shrink)))
    level, mask = cv2.threshold(marks, 0, 1, cv2.THRESH_OTSU)
    if marks.max() < _LEAST_CONTRAST or not mask.any():
        return None
    _, _, stats, _ = cv2.connectedComponentsWithStats((marks > 0.8 * level).view(np.uint8))
    left, top, widths, heights, areas = stats[1:].T
    size = symbol_height(widths, heights, np.minimum(areas, np.quantile(areas, 0.9)))
    size = max(size, 3)
    solid = areas >= min(0.008 * size**2, areas.max())
    x0, y0 = left[solid].min(), top[solid].min()
    x1, y1 = (left + widths)[solid].max(), (top + heights)[solid].max()
    check_area((x1 - x0) / size, (y1 - y0) / size)
    box = ((np.array([x0, y0, x1, y1]) + 2 * size * np.array([-1, -1, 1, 1])) / shrink).astype(int)
    box = box.clip(0)
    part = image[box[1] : box[3], box[0] : box[2]]
    # A small formula on a large sheet has just lost its detail.
    if shrink < 1 and 0 < 2 * part.size < image.size and (closer := find_marks(part)):
        return replace(closer, corner=closer.corner + box[:2] * closer.shrink)
    x0, y0 = max(x0 - 1, 0), max(y0 - 1, 0)
    return ImageMarks(marks[y0 : y1 + 1, x0 : x1 + 1], np.array([x0, y0]), shrink, size)


def _resized(image: Array, scale: float) -> Array:
    size = [max(1, round(side * scale)) for side in image.shape[::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def _marks(image: Grey) -> Array:
    """How far each pixel is from the paper round it, be the ink dark or light."""
    small = _resized(image, min(1, 24 / min(image.shape)))
    if np.median(small) < 128:
        # Ink is the minority, and so lies further from the local mean than paper does.
        mean = cv2.resize(cv2.blur(small, (9, 9)), image.shape[::-1])
        if cv2.norm(cv2.subtract(image, mean)) > cv2.norm(cv2.subtract(mean, image)):
            image = 255 - image
    step = max(1, min(image.shape) // 12)
    lightest = cv2.dilate(cv2.blur(image, (3, 3)), np.ones((2 * step + 7,) * 2, np.uint8))
    ground = cv2.resize(cv2.blur(lightest[::step, ::step], (3, 3)), image.shape[::-1])
    marks = cv2.subtract(ground, image)
    return cv2.subtract(marks, np.full_like(marks, np.median(marks[::3, ::3])))


def encoder_inputs(
    inks: Sequence[Array], window: int, shape: tuple[int, int] | None = None, multiple: int = 1
) -> tuple[Array, Array, Array]:
    """The pictures, their inked cells as (pictures, cells, 2) of x and y, and their neighbours.

    Attention goes only to inked cells. Pictures with fewer are padded with cells at -1.
    """
    rows, columns = shape or (-(-side // BLOCK) * BLOCK for side in inks[0].shape)
    batch = np.zeros((len(inks), rows, columns), np.uint8)
    for canvas, ink in zip(batch, inks, strict=True):
        canvas[: len(ink), : ink.shape[1]] = ink
    darkest = cv2.dilate(batch.reshape(-1, columns), np.ones((CELL, CELL), np.uint8), anchor=(0, 0))
    inked = darkest[::CELL, ::CELL].reshape(len(inks), rows // CELL, -1) > _INKED
    inked[:, 0, 0] |= ~inked.any((1, 2))
    count = -(-inked.sum((1, 2)).max() // multiple) * multiple
    cells = np.full((len(inks), count, 2), -1)
    neighbours = np.full((len(inks), count, window**2), count)
    reach, (across, down) = window // 2, _offsets(window)
    for own, near, grid in zip(cells, neighbours, inked, strict=True):
        y, x = np.nonzero(grid)
        numbers = np.full(np.add(grid.shape, 2 * reach), count)
        numbers[y + reach, x + reach] = np.arange(len(x))
        own[: len(x)] = np.stack([x, y], 1)
        width = numbers.shape[1]
        near[: len(x)] = numbers.take(
            ((y + reach) * width + x + reach)[:, None] + (down * width + across)
        )
    return batch[:, None] / np.float32(255), cells, neighbours


@cache
def _offsets(window: int) -> Array:
    """The nearest first, so that a smaller square's offsets are a prefix of a larger one's."""
    offsets = np.indices((window, window)).reshape(2, -1) - window // 2
    return offsets[:, np.abs(offsets).max(0).argsort(kind="stable")]
