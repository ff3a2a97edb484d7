"""The evidence on what each page, region, line and component is."""

from collections.abc import Sequence

import numpy as np

from docanalysis.arrays import Array
from docanalysis.bayes.hierarchy import Instances
from docanalysis.detection.grouping import Grouping
from docanalysis.detection.layout_map import KINDS, opinions
from docanalysis.detection.text_map import TextMap
from docanalysis.text.ctc import FORMULA
from docanalysis.text.reader import LineReading

#: Text heights. Anything smaller is a cutting, in which text at the edge is to be expected.
SMALLEST_PAGE = 20


def class_evidence(
    grouping: Grouping, readings: Sequence[LineReading], layout: TextMap, shape: tuple[int, ...]
) -> dict[str, Instances]:
    """For a page of `shape` with at least one candidate line."""
    components, lines = grouping.components, grouping.lines
    texts = ["".join(word.text for word in reading.words) for reading in readings]
    letters = np.array([sum(map(str.isalnum, text)) + text.count(FORMULA) for text in texts], float)
    confidence = np.array([reading.confidence for reading in readings])
    contrast = np.array([reading.contrast for reading in readings])
    # What is usual on a page is judged by what reads well on it.
    trust = np.array([reading.clarity for reading in readings]) + 1e-6

    def usual(values: Array) -> Array:
        return np.quantile(values, [0.5], weights=trust, method="inverted_cdf")

    centres = np.array([reading.track.baseline.mean(0) for reading in readings])
    to_edge = np.minimum(centres, shape[::-1] - centres).min(1) / usual(lines.text_height)
    edge_distance = np.full(grouping.region_count, -np.inf)
    np.maximum.at(edge_distance, grouping.region_of_line, to_edge)
    if min(shape) < SMALLEST_PAGE * usual(lines.text_height):
        edge_distance[:] = np.nan
    length = lines.length / lines.text_height
    return {
        "page": Instances(
            1,
            {"usual_length": usual(length), "letter_pitch": usual(length / np.maximum(letters, 1))},
        ),
        "region": Instances(
            grouping.region_count,
            {"edge_distance": edge_distance},
            owners=np.zeros(grouping.region_count, int),
        ),
        "line": Instances(
            lines.count,
            {
                "letters": letters,
                "confidence": confidence,
                "letter_share": letters / [max(len(text), 1) for text in texts],
                "familiarity": np.array([reading.familiarity for reading in readings]),
                "contrast": contrast.astype(float),
                "relative_contrast": contrast / np.maximum(usual(contrast), 1),
                "relative_height": lines.text_height / usual(lines.text_height),
                "best_confidence": np.full(
                    lines.count, confidence[letters >= min(letters.max(), 3)].max()
                ),
                "picture": opinions(layout, centres)[:, KINDS.index("figure")],
                "turned": lines.turned.astype(float),
            },
            owners=grouping.region_of_line,
        ),
        "component": Instances(
            components.count,
            {
                "strength": components.strength,
                "thickness": components.thickness / components.text_height,
                "length": components.length / components.text_height,
            },
            owners=grouping.line_of_component,
        ),
    }
