"""Strokes from a picture of lines: its skeleton, split at junctions and at corners."""

from itertools import pairwise

import cv2
import numpy as np
from skimage.morphology import skeletonize

from docanalysis.arrays import Array

#: Each of a pixel's neighbours as one bit, clockwise.
_RING = np.array([[1, 2, 4], [128, 0, 8], [64, 32, 16]], np.float32)
#: Pixels. A loose piece that is shorter is a spur.
_SHORTEST = 3
#: A corner turns by this many radians within `_CORNER_REACH` pixels either way.
_CORNER_TURN, _CORNER_REACH = 0.85, 4


def _is_junction(ring: int) -> bool:
    branches = (ring & ~(ring << 1 | ring >> 7)).bit_count()
    return branches > 2 or (branches == 2 and ring.bit_count() > 3)


_JUNCTIONS = np.array([_is_junction(ring) for ring in range(256)], np.uint8)


def skeleton_strokes(mask: Array) -> list[Array]:
    """Each is (points, 2) of column and row, and starts at its upper left end."""
    skeleton = np.pad(skeletonize(mask), 1).view(np.uint8)
    rings: Array = cv2.filter2D(skeleton, -1, _RING, borderType=cv2.BORDER_CONSTANT)
    square = np.ones((3, 3), np.uint8)
    knots = cv2.dilate(_JUNCTIONS[rings] * skeleton, square)
    _, junctions, _, middles = cv2.connectedComponentsWithStats(cv2.dilate(knots, square))
    contours, family = cv2.findContours(
        skeleton * (1 - knots), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE
    )
    strokes = []
    for index, contour in enumerate(contours):
        if family[0, index, 3] >= 0:
            continue
        pixels, closed = _one_way(contour[:, 0])
        start, end = (0, 0) if closed else junctions[pixels[[0, -1], 1], pixels[[0, -1], 0]]
        if len(pixels) < _SHORTEST and not (start and end and start != end):
            continue
        path = np.vstack([middles[[start] * bool(start)], pixels, middles[[end] * bool(end)]]) - 1
        for piece in _split_at_corners(path):
            strokes.append(piece if piece[0].sum() <= piece[-1].sum() else piece[::-1])
    return strokes


def _one_way(contour: Array) -> tuple[Array, bool]:
    """The contour of a line one pixel thick runs there and back, unless the line is a ring."""
    turns = np.flatnonzero((np.roll(contour, 1, 0) == np.roll(contour, -1, 0)).all(1))
    if len(contour) > 2 and not len(turns):
        return np.vstack([contour, contour[:1]]), True
    if len(turns) < 2:
        return np.roll(contour, -turns[0], 0), False
    longest = int(np.diff(turns, append=turns[0] + len(contour)).argmax())
    count = (turns[(longest + 1) % len(turns)] - turns[longest]) % len(contour) + 1
    return np.roll(contour, -turns[longest], 0)[:count], False


def _split_at_corners(path: Array) -> list[Array]:
    reach, points = _CORNER_REACH, path @ (1, 1j)
    if len(path) <= 2 * reach:
        return [path]
    legs = points[reach:] - points[:-reach]
    turn = np.abs(np.angle(legs[reach:] * legs[:-reach].conj()))
    cuts: list[int] = []
    sharp = np.flatnonzero(turn > _CORNER_TURN)
    for place in sharp[np.argsort(-turn[sharp], kind="stable")].tolist():
        if all(abs(place + reach - cut) > reach for cut in cuts):
            cuts.append(place + reach)
    return [path[start : end + 1] for start, end in pairwise([0, *sorted(cuts), len(path) - 1])]
