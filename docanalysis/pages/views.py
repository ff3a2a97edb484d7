"""The page as it is read, and the way back to the input's pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.pages.images import Raster

#: Pixels that are further than this from square come from a false tag, not from a fax.
_MOST_STRETCH = 4.5


@dataclass(frozen=True)
class View:
    pixels: Grey
    #: The input's columns and rows.
    input_size: tuple[int, ...]
    dpi: tuple[float, float] | None = None
    #: Degrees clockwise that the input is turned from this view: 0, 90, 180 or 270.
    rotation: int = 0

    def turned(self, rotation: int) -> "View":
        """The view in which text that is here turned by `rotation` stands upright."""
        pixels = np.ascontiguousarray(np.rot90(self.pixels, rotation // 90))
        return View(pixels, self.input_size, self.dpi, (self.rotation + rotation) % 360)

    def input_pixels(self, points: Array) -> Array:
        """Whole coordinates within the input, of (..., 2) points in this view."""
        shares = points / self.pixels.shape[::-1]
        for _ in range(self.rotation // 90):
            shares = np.stack([1 - shares[..., 1], shares[..., 0]], -1)
        return np.rint(np.minimum(np.maximum(shares, 0), 1) * self.input_size).astype(int)


def square_view(raster: Raster) -> View:
    """With square pixels, which a fax does not have."""
    pixels, (across, down) = raster.pixels, raster.dpi or (1, 1)
    finer = max(across, down)
    if 1.1 < finer / min(across, down) < _MOST_STRETCH:
        pixels = cv2.resize(pixels, None, fx=finer / across, fy=finer / down)
    return View(pixels, raster.pixels.shape[::-1], raster.dpi)


def level_crop(page: Grey, to_page: Array, box: Array) -> tuple[Grey, Array]:
    """What a box of a turned frame holds, and the place in that frame of its first pixel."""
    origin = np.round(box[:2])
    size = np.maximum(box[2:] - origin, 1).astype(int).tolist()
    move, flags = np.vstack([to_page, origin @ to_page]).T, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(page, move, size, flags=flags, borderMode=cv2.BORDER_REPLICATE), origin
