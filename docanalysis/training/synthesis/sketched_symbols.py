"""Pen strokes for common symbols that no labelled ink has."""

from random import Random

import numpy as np

from docanalysis.arrays import Array
from docanalysis.ink.strokes import resampled

# A point is two digits, x and y. "," lifts the pen, ";" parts the ways to write it, and a stroke
# that starts with "~" is curved.
_SKETCHES = {
    "D": "10 19, ~10 40 73 76 49 19 ; 11 19, ~01 30 71 75 48 09 ; ~21 19 19 68 74 51 01",
    "J": "~50 57 39 19 07 ; 10 80, ~50 57 39 19 07",
    "K": "00 09, 60 05 69 ; 00 09, 60 05, 24 69",
    "Q": "~40 11 05 18 48 75 71 40 21, 46 89 ; ~30 02 06 38 66 62 30, ~26 46 59 88",
    "U": "~00 07 29 49 67 60 ; ~00 07 29 49 65 60, 60 69",
    ":": "33, 38 ; 43, 38",
    ";": "32, 37 29",
    "*": "40 48, 12 76, 72 16 ; 11 77, 71 17, 04 84",
    r"\%": "~20 01 13 32 20, 70 19, ~66 47 59 78 66",
    r"\angle": "60 09 99 ; 50 08 98 ; 70 09 88",
    r"\perp": "40 48, 08 98 ; 50 49, 09 88",
    r"\therefore": "41, 17, 77 ; 52, 07, 87",
    r"\because": "11, 71, 47 ; 02, 82, 37",
    r"\sim": "~05 22 44 66 93",
    r"\approx": "~03 20 42 64 91, ~07 24 46 68 95",
    r"\cong": "~02 20 41 63 90, 05 95, 08 98",
    r"\equiv": "01 91, 04 94, 07 97",
    r"\square": "01 08, 01 81 88, 08 88",
    r"\uparrow": "30 39, 03 30 63 ; 39 30, 13 30 53",
    r"\downarrow": "30 39, 06 39 66 ; 30 39, 16 39 56",
    r"\Rightarrow": "03 73, 06 76, 61 94 68",
    r"\subset": "~81 31 03 06 38 88",
    r"\cup": "~01 06 28 58 76 71",
    r"\cap": "~08 03 21 51 73 78",
    r"\nabla": "00 80 49 00",
    r"\partial": "~11 30 62 66 39 08 05 34 65",
    r"\delta": "~60 30 11 44 67 39 08 05 34",
    r"\eta": "~00 11 15, ~13 30 51 59",
    r"\rho": "~09 14 21 50 62 44 23",
    r"\tau": "~01 20 70, ~40 37 49 68",
    r"\varepsilon": "~61 30 02 34 44 14 07 39 68",
    r"\varphi": "~11 03 25 55 72 50 32 29",
    r"\Omega": "~09 39 39 05 11 40 81 95 69 69 99 ; ~08 28 28 13 40 73 68 68 98",
}
SKETCHED = frozenset(_SKETCHES)


def sketched(random: Random, token: str) -> list[Array]:
    """A little different each time, at about the size of one symbol."""
    lean, care = random.gauss(-0.05, 0.1), random.uniform(0.15, 0.5)
    strokes = []
    for stroke in random.choice(_SKETCHES[token].split(";")).split(","):
        curved, corners = "~" in stroke, stroke.replace("~", "").split()
        # A dot is a very short line.
        corners *= 2 if len(corners) == 1 else 1
        points = np.array([[random.gauss(int(digit), care) for digit in xy] for xy in corners])
        for _ in range(2 * curved):  # Each pass cuts the corners.
            cuts = np.stack([3 * points[:-1] + points[1:], points[:-1] + 3 * points[1:]], 1) / 4
            points = np.vstack([points[0], *cuts, points[-1]])
        strokes.append(resampled(points @ [[1, 0], [lean, 1]] / 9, 0.1))
    return strokes
