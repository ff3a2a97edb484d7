"""What TAP sees: the pen's path, point by point."""

from collections.abc import Sequence

import numpy as np

from docanalysis.arrays import Array
from docanalysis.ink.strokes import SPACING

FEATURES = 12
#: The tracker keeps one step in this many.
POOLING = 4


def trajectory_features(strokes: Sequence[Array]) -> Array:
    """(points, FEATURES) of normalised and resampled strokes.

    The paper's eight are the position, the steps to the next two points, and whether the pen stays
    down. The other four give the stroke's box, which a small tracker is slow to learn to measure.
    """
    lengths = [len(stroke) for stroke in strokes]
    points, ends = np.vstack(strokes), np.cumsum(lengths)
    low, high = (f.reduceat(points, ends - lengths) for f in (np.minimum, np.maximum))
    ahead = np.vstack([points, points[-1], points[-1]])
    lifts = np.zeros((len(points), 1))
    lifts[ends - 1] = 1
    parts = [
        (points - (points[0, 0], np.median(points[:, 1]))) * (0.1, 1),
        np.arcsinh((ahead[1:-1] - points) / SPACING),
        np.arcsinh((ahead[2:] - points) / (2 * SPACING)),
        1 - lifts,
        lifts,
        np.arcsinh(2 * (points - np.repeat((low + high) / 2, lengths, 0))),
        np.repeat(np.arcsinh(2 * (high - low)) - 1, lengths, 0),
    ]
    return np.hstack(parts).astype(np.float32)


def tracker_inputs(
    paths: Sequence[Array], window: int, points: int | None = None
) -> tuple[Array, Array, Array]:
    """The padded features, each pooled step's number or -1, and each step's neighbours."""
    count = (points or len(paths[0]) + 3 * POOLING) // POOLING
    batch = np.zeros((len(paths), count * POOLING, FEATURES), np.float32)
    for row, path in zip(batch, paths, strict=True):
        row[: len(path)] = path
    steps = np.arange(count)
    numbers = np.where(steps * POOLING < np.array([[len(path)] for path in paths]), steps, -1)
    near = steps[:, None] + np.arange(window) - window // 2
    near = np.where((near >= 0) & (near < count), near, count)
    return batch, numbers[..., None], np.repeat(near[None], len(paths), 0)
