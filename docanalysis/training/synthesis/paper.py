"""Puts a drawing on plain, ruled or squared paper, and scans it."""

from random import Random

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.training.synthesis.wear import Scanner, noise, scan


def on_paper(random: Random, coverage: Array, text_height: float) -> Grey:
    """`coverage` is uint8. The image has its size."""
    process = random.choices(["digital", "bilevel", "grey"], [25, 20, 55])[0]
    ink = coverage.astype(np.float32) / 255
    if process == "grey" and random.random() < 0.3:  # Pencil.
        ink *= (0.75 + 0.15 * noise(random, ink.shape, random.uniform(3, 80))).clip(0.3, 1)
    if random.random() < (0.65 if process == "grey" else 0.2):
        ink = np.maximum(
            ink, ruling(random, ink.shape, text_height) * random.triangular(0.08, 0.6, 0.2)
        )
    scanner = Scanner(process, text_height, 0.7 * random.random())
    return scan(random, scanner, ink, text_height, peak=0.8)


def ruling(random: Random, shape: tuple[int, ...], text_height: float) -> Array:
    """float32 coverage of squares, lines or dots."""
    pitch, kind = text_height * random.uniform(1.1, 3), random.random()
    places: Array = np.indices(shape, np.float32, sparse=True)  # type: ignore[assignment]
    width = random.uniform(0.6, 1.3)
    level, upright = (
        (width - np.abs((axis + random.uniform(0, pitch)) % pitch - pitch / 2)).clip(0, 1)
        for axis in places
    )
    marks = np.maximum(level, upright) if kind < 0.65 else level + 0 * upright
    marks = cv2.dilate(level * upright, np.ones((2, 2), np.uint8)) if kind > 0.9 else marks
    turn = cv2.getRotationMatrix2D((shape[1] / 2, shape[0] / 2), random.gauss(0, 1), 1)
    return cv2.warpAffine(marks, turn, shape[::-1], borderMode=cv2.BORDER_REFLECT)
