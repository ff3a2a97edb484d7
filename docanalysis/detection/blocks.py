"""The evidence on what kind a region of text is."""

from collections.abc import Sequence

import numpy as np

from docanalysis.bayes.hierarchy import Instances
from docanalysis.detection.attributes import SMALLEST_PAGE
from docanalysis.detection.layout_map import KINDS, line_opinions, opinions
from docanalysis.detection.text_map import TextMap
from docanalysis.detection.wording import ending, opening
from docanalysis.graph.spacing import is_ideograph
from docanalysis.text.reader import LineReading

#: Text heights.
_FAR = 20
#: The map's kinds that are text; and the first of those that a caption stands by.
_TEXTS, _FLOATS = slice(1, KINDS.index("formula")), slice(KINDS.index("table"), None)


def block_evidence(
    blocks: Sequence[Sequence[LineReading]], readings: Sequence[LineReading], layout: TextMap
) -> Instances:
    """Each block is lines from the top. `readings` are all those of the page."""
    trust = np.array([reading.clarity for reading in readings]) + 1e-6
    measures = np.array([(reading.track.text_height, reading.weight) for reading in readings])
    height, weight = np.quantile(measures, 0.5, axis=0, weights=trust, method="inverted_cdf")
    ys = [
        reading.track.baseline[0, 1]
        for reading, own in zip(readings, trust, strict=True)
        if own > 0.5
    ]
    top, bottom = min(ys, default=0), max(ys, default=0)
    lines = [line for block in blocks for line in block]
    starts = np.cumsum([0, *map(len, blocks[:-1])])
    ends = np.array([(line.track.baseline[0], line.track.baseline[-1]) for line in lines])
    lengths = np.array([line.track.length for line in lines])[:, None]
    own = [(line.track.text_height / height, line.weight / (weight + 1e-6)) for line in lines]
    means = np.add.reduceat(np.hstack([own, line_opinions(layout, ends, height)]) * lengths, starts)
    means /= np.add.reduceat(lengths, starts)
    chances = means[:, 2:][:, _TEXTS] + 1e-6
    ranks = np.argsort(-chances, axis=1)
    low, high = np.minimum.reduceat(ends.min(1), starts), np.maximum.reduceat(ends.max(1), starts)
    # Above and below its middle, and to either side.
    middle, steps = (low + high) / 2, height * np.array([2, 3.5, 5])[:, None, None]
    around = [
        np.where(axis, edge + sign * steps, middle)
        for axis in np.eye(2, dtype=bool)
        for edge, sign in ((low, -1), (high, 1))
    ]
    rows = len(layout.seen) / (2 * layout.scale)
    # From each block to the nearest line of another, above or below it.
    first, last = ends.min(1), ends.max(1)
    gaps = np.maximum(first[:, 1] - high[:, 1:], low[:, 1:] - last[:, 1])
    others = (
        np.repeat(np.arange(len(blocks)), list(map(len, blocks))) != np.arange(len(blocks))[:, None]
    )
    in_line = others & (first[:, 0] < high[:, :1]) & (low[:, :1] < last[:, 0])
    texts = [" ".join(line.text for line in block) for block in blocks]
    values = {
        "likeliest": ranks[:, 0],
        "certainty": chances.max(1) / chances.sum(1),
        "second": ranks[:, 1],
        "relative_height": means[:, 0],
        "relative_weight": means[:, 1],
        "opening": list(map(opening, texts)),
        "word_count": [text.count(" ") + 1 + sum(map(is_ideograph, text)) // 2 for text in texts],
        "ending": list(map(ending, texts)),
        "height_on_page": middle[:, 1] / (rows if rows > SMALLEST_PAGE * height else np.nan),
        "text_beyond": np.minimum(high[:, 1] - top, bottom - low[:, 1]) / height,
        "clearance": np.where(in_line, gaps / height, _FAR).min(1, initial=_FAR),
        "beside_area": opinions(layout, np.vstack(around))[..., _FLOATS].sum(2).max(0),
    }
    return Instances(len(blocks), {name: np.array(own, float) for name, own in values.items()})
