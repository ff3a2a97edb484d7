"""Finds a labelled line's baseline and text height in its ink, since data sets give loose boxes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.text.strips import ABOVE_BASELINE, Track, cut_strip

_ROWS = 64
_SMALL_LETTER_HEIGHT = 0.68


@dataclass(frozen=True)
class LooseLine:
    image: Grey
    text: str
    box: Sequence[float]
    baseline: Sequence[Sequence[float]] | None = None

    @property
    def box_height(self) -> float:
        """Less than the box's where that reaches far beyond a baseline, into other lines."""
        x0, y0, x1, y1 = self.box
        if self.baseline and len(self.text) > 4:
            return min(y1 - y0, 2.2 * (x1 - x0) / len(self.text))
        return y1 - y0


def fit_tracks(lines: Sequence[LooseLine]) -> list[Track]:
    """Tracks for the lines of one page or document, whose boxes are alike in looseness."""
    tracks = [_fit(line) for line in lines]
    shares = [
        track.text_height / line.box_height for track, line in zip(tracks, lines, strict=True)
    ]
    usual = median(shares or [1])
    return [
        track if 0.7 < share / usual < 1.6 else replace(track, text_height=usual * line.box_height)
        for track, line, share in zip(tracks, lines, shares, strict=True)
    ]


def _fit(line: LooseLine) -> Track:
    x0, _, x1, y1 = line.box
    level = y1 - 0.25 * line.box_height
    points = np.array(sorted(map(tuple, line.baseline or [(x0, level)])), float)
    xs = np.linspace(x0, x1, 5)
    guess = np.stack([xs, np.interp(xs, *points.T)], 1)
    tilts = np.linspace(-0.3, 0.3, 13) if x1 - x0 > 6 * line.box_height else [0]
    lean = np.outer(np.linspace(-0.5, 0.5, 5), (0, line.box_height))
    candidates = [Track(guess + tilt * lean, 0.75 * line.box_height) for tilt in tilts]
    profiles = [_stroke_profile(line.image, track) for track in candidates]
    best = int(np.argmax([np.square(np.diff(profile)).sum() for profile in profiles]))
    track, profile = candidates[best], profiles[best]

    off_middle = (np.arange(_ROWS) / _ROWS - 0.56) / (0.17 if line.baseline else 0.25)
    peak = int(np.argmax(profile * np.exp(-(off_middle**2))))
    thin = np.flatnonzero(profile < 0.47 * profile[peak])
    top, bottom = max(thin[thin < peak], default=-1) + 1, min(thin[thin > peak], default=_ROWS)
    pixel = track.strip_pixel / 2
    small = sum(map(str.islower, line.text)) > 0.45 * sum(map(str.isalnum, line.text))
    drop = bottom * pixel - ABOVE_BASELINE * track.text_height
    height = (bottom - top) * pixel / (_SMALL_LETTER_HEIGHT if small else 1)
    return Track(
        track.baseline + np.array([0, drop]), height, is_light_on_dark(line.image, line.box)
    )


def _stroke_profile(image: Grey, track: Track) -> Array:
    """Edges met along each row. Underlines have none, so they do not count."""
    strip = cut_strip(image, track, _ROWS).astype(np.float32)
    edges = np.abs(np.diff(cv2.blur(strip, (3, 1)), axis=1)).sum(1)
    return np.convolve(edges - edges.min() * 0.8, [0.25, 0.5, 0.25], "same")


def is_light_on_dark(image: Grey, box: Sequence[float]) -> bool:
    x0, y0, x1, y1 = (max(0, round(edge)) for edge in box)
    rim = np.median(image[[max(0, y0 - 2), min(y1 + 1, len(image) - 1)], x0 : x1 + 1])
    dark, light = np.percentile(image[y0 : y1 + 1, x0 : x1 + 1], [3, 97])
    return bool(light - rim > 4 * (rim - dark))
