"""A table's cells, from its rules and from the white between its words.

Boxes are in the level frame, in text heights.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.detection.areas import Area
from docanalysis.detection.parts import ReadCell
from docanalysis.detection.text_map import shrunk
from docanalysis.graph.geometry import corners
from docanalysis.graph.spacing import unspaced
from docanalysis.text.reader import LineReading
from docanalysis.text.strips import ABOVE_BASELINE, CORE_RISE

_ACROSS, _DOWN = 0, 1
#: Pixels to a text height, when rules are looked for; the least step of grey at their edge.
_PIXELS, _LEAST_STEP = 10, 14
#: The shortest rule, across and down. No letter has so long an edge.
_SHORTEST_RULE = 3.5, 1.8
#: The narrowest white that parts two cells. A space between words is narrower.
_GUTTER = 0.95


@dataclass
class _Phrase:
    """Words of one line that stand close together."""

    line: LineReading
    left: float
    right: float
    y: float


class _Rules:
    """Ruled lines, and the edges of shading."""

    def __init__(self, page: Grey, area: Area, height: float) -> None:
        image, origin = area.picture(page, 0.8)
        scale = min(1, _PIXELS / height)
        image, self._origin, self._pixels = shrunk(image, scale), origin / height, scale * height
        #: For rules that part things along each axis.
        self._masks = []
        for axis in (_ACROSS, _DOWN):
            shape = (1, 3) if axis == _ACROSS else (3, 1)
            edges = (
                cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones(shape, np.uint8)) > _LEAST_STEP
            )
            length = round(_SHORTEST_RULE[1 - axis] * self._pixels) | 1
            along = np.ones((length, 1) if axis == _ACROSS else (1, length), np.uint8)
            # Letters side by side have a long edge too, but one of uneven grey.
            even = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, along) < 70
            mask = cv2.dilate(cv2.erode(edges.view(np.uint8), along) * even, along)
            self._masks.append(mask if axis == _ACROSS else mask.T)

    def places(self, axis: int, least: float) -> Array:
        """Of the rules that run for at least that share of the table."""
        marked = cv2.dilate(self._masks[axis], np.ones((1, 5), np.uint8)).mean(0) > least
        return _runs(marked).mean(1) / self._pixels + self._origin[axis]

    def parts(self, axis: int, between: Sequence[float], along: Sequence[float]) -> bool:
        """Whether a rule lies `between` two places on the axis, for most of a stretch `along`."""
        low, high = ((np.array(between) - self._origin[axis]) * self._pixels).clip(0).astype(int)
        start, end = ((np.array(along) - self._origin[1 - axis]) * self._pixels).clip(0).astype(int)
        window = self._masks[axis][start : end + 1, low : high + 1]
        return bool(window.size and window.any(1).mean() > 0.6)


def find_cells(page: Grey, area: Area, lines: Sequence[LineReading]) -> list[ReadCell]:
    """By rows. Together they cover the table once, so some may be empty."""
    height = float(np.median([line.track.text_height for line in lines]))
    rules = _Rules(page, area, height)
    phrases = sorted(
        (phrase for line in lines for phrase in _phrases(line, area.to_page / height, rules)),
        key=lambda phrase: phrase.y,
    )
    x0, y0, x1, y1 = area.box / height
    xs = [
        min(x0, *(p.left for p in phrases)),
        *_column_edges(phrases, rules),
        max(x1, *(p.right for p in phrases)),
    ]
    ys = [
        min(y0, phrases[0].y - 0.7),
        *_row_edges(phrases, xs, rules),
        max(y1, phrases[-1].y + 0.7),
    ]
    cells = []
    for (row, column, end_row, end_column), own in _spans(phrases, xs, ys, rules):
        outline = (
            corners([xs[column], ys[row], xs[end_column], ys[end_row]]) * height @ area.to_page
        )
        read = [
            p.line for text_row in _text_rows(own) for p in sorted(text_row, key=lambda p: p.left)
        ]
        cells.append(ReadCell(row, column, end_row - row, end_column - column, outline, read))
    return cells


def _runs(marked: Array) -> Array:
    """(runs, 2): where each starts and ends."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)


def _phrases(line: LineReading, to_page: Array, rules: _Rules) -> list[_Phrase]:
    track, words = line.track, line.words
    core = (ABOVE_BASELINE - CORE_RISE) * track.text_height / track.strip_pixel
    ends = (
        track.locate(np.array([(word.left, word.right) for word in words]), np.array(core))
        @ to_page.T
    )
    xs, ys = np.sort(ends[..., 0], 1), ends[..., 1].mean(1)
    cuts = [
        index
        for index in range(1, len(words))
        if (not words[index].attached or unspaced(words[index - 1].text, words[index].text))
        and (
            xs[index, 0] - xs[index - 1, 1] > _GUTTER
            or rules.parts(
                _ACROSS, (xs[index - 1, 1], xs[index, 0]), (ys[index] - 1, ys[index] + 1)
            )
        )
    ]
    return [
        _Phrase(
            replace(line, words=words[start:end]),
            xs[start:end].min(),
            xs[start:end].max(),
            ys[start:end].mean(),
        )
        for start, end in pairwise([0, *cuts, len(words)])
    ]


def _text_rows(phrases: Sequence[_Phrase]) -> list[list[_Phrase]]:
    """`phrases` are from the top."""
    rows: list[list[_Phrase]] = []
    for phrase in phrases:
        if not rows or phrase.y - rows[-1][0].y > 0.65:
            rows.append([])
        rows[-1].append(phrase)
    return rows


def _column_edges(phrases: Sequence[_Phrase], rules: _Rules) -> list[float]:
    """Upright rules, and the gaps that rows agree on, though a heading may cross them."""
    left, step = min(phrase.left for phrase in phrases), 0.1
    gaps = sorted(
        (after.left, before.right)
        for row in _text_rows(phrases)
        for before, after in pairwise(sorted(row, key=lambda phrase: phrase.left))
    )
    crossed = np.zeros(int((max(phrase.right for phrase in phrases) - left) / step) + 2)
    for phrase in phrases:
        crossed[int((phrase.left - left) / step) : int((phrase.right - left) / step) + 1] += 1
    edges = [
        x
        for x in rules.places(_ACROSS, 0.3).tolist()
        if left < x < left + step * (len(crossed) - 2)
    ]
    ruled, rows = len(edges), len(_text_rows(phrases))
    places, spans = left + step * np.arange(len(crossed)), np.array(gaps).reshape(-1, 2)[:, ::-1]
    while True:
        open_ = spans[~((spans[:, :1] - 0.3 < edges) & (edges < spans[:, 1:] + 0.3)).any(1)]
        wanted = ((open_[:, :1] < places) & (places < open_[:, 1:])).sum(0)
        # Where columns are ruled, a few wide spaces make no further one.
        if (gain := wanted - crossed - 0.4 * rows * (ruled > 1)).max() <= 0.12 * rows:
            break
        runs = _runs(gain == gain.max())
        edges.append(float(left + step * (runs[np.ptp(runs, axis=1).argmax()].mean() - 0.5)))
    return _parting(sorted(edges), [(phrase.left + phrase.right) / 2 for phrase in phrases], 1.5)


def _parting(edges: Sequence[float], middles: Sequence[float], least: float) -> list[float]:
    """Without those that would leave an empty band narrower than `least`."""
    kept: list[float] = []
    for edge, before in zip(edges, np.searchsorted(sorted(middles), edges), strict=True):
        if (
            not kept
            or edge - kept[-1] > least
            or before > np.searchsorted(sorted(middles), kept[-1])
        ):
            kept.append(edge)
    return kept


def _row_edges(phrases: Sequence[_Phrase], xs: list[float], rules: _Rules) -> list[float]:
    rows = _text_rows(phrases)
    ys = [float(np.mean([phrase.y for phrase in row])) for row in rows]
    ruled = _parting([y for y in rules.places(_DOWN, 0.3).tolist() if ys[0] < y < ys[-1]], ys, 1.5)
    edges = list(ruled)
    bands = np.searchsorted(ruled, ys).tolist()
    pitches = np.diff(ys)
    for band, members in groupby(range(len(rows)), bands.__getitem__):
        first, *others = members
        columns = [_columns_of(rows[index], xs) for index in (first, *others)]
        tight, loose = (
            np.quantile(pitches[first : first + len(others)], [0.1, 0.9]) if others else (0, 0)
        )
        figures = sum(_is_numeric(rows[index]) for index in (first, *others))
        if figures < 2 and (
            len(ruled) > max(1, len(others) / 4) or (band == 0 and ruled and len(others) < 3)
        ):
            continue  # The rules part the rows, and these lines are one of them.
        filled = columns[0]
        for index, own in zip(others, columns[1:], strict=True):
            pitch, texts = pitches[index - 1], [phrase.line.text for phrase in rows[index]]
            if loose > 1.25 * tight and loose - tight > 0.45:
                runs_on = pitch < (tight + loose) / 2 and not (
                    _is_numeric(rows[index]) and len(own & filled) > 1
                )
            else:
                wraps = all(text[0].islower() or text[0] == "(" for text in texts) and own < filled
                runs_on = wraps or (0 not in own and own < filled and not _is_numeric(rows[index]))
            runs_on |= pitch < 1.15 and not own & columns[index - first - 1]
            filled = filled | own if runs_on else own
            edges += [] if runs_on else [(ys[index - 1] + ys[index]) / 2]
    return sorted(edges)


def _is_numeric(row: Sequence[_Phrase]) -> bool:
    texts = [phrase.line.text for phrase in row]
    numbers = sum(sum(map(str.isdigit, text)) > sum(map(str.isalpha, text)) for text in texts)
    return len(texts) > 1 and numbers >= max(1, len(texts) / 2)


def _columns_of(row: Sequence[_Phrase], xs: list[float]) -> set[int]:
    return {column for phrase in row for column in range(*_column_span(phrase, xs))}


def _column_span(phrase: _Phrase, xs: list[float]) -> tuple[int, int]:
    slack = min(0.6, (phrase.right - phrase.left) / 2)
    first, last = np.searchsorted(xs[1:-1], [phrase.left + slack, phrase.right - slack]).tolist()
    return first, last + 1


def _spans(
    phrases: Sequence[_Phrase], xs: list[float], ys: list[float], rules: _Rules
) -> list[tuple[tuple[int, int, int, int], list[_Phrase]]]:
    """Each cell's first row and column and those after its last, with its phrases."""
    shape = len(ys) - 1, len(xs) - 1
    #: Whether each square of the grid goes on into the next across, and the next down.
    joined = np.zeros((2, *shape), bool)
    homes = []
    for phrase in phrases:
        row, (first, end) = int(np.searchsorted(ys[1:-1], phrase.y)), _column_span(phrase, xs)
        joined[_ACROSS, row, first : end - 1] = True
        homes.append((row, first))
    filled = np.zeros(shape, bool)
    filled[*np.transpose(homes)] = True
    for axis, edges, others in ((_ACROSS, xs, ys), (_DOWN, ys, xs)):
        for index, edge in enumerate(edges[1:-1]):
            drawn = np.array(
                [rules.parts(axis, (edge - 0.4, edge + 0.4), band) for band in pairwise(others)]
            )
            grid, own = (joined[axis], filled) if axis == _DOWN else (joined[axis].T, filled.T)
            if drawn.mean() >= 0.4:  # A rule that is left out joins a cell to an empty one.
                grid[index] |= ~drawn & ~(own[index] & own[index + 1])
    owners, spans = np.full(shape, -1), list[tuple[int, int, int, int]]()
    for row, column in np.ndindex(shape):
        if owners[row, column] < 0:
            end_column, end_row = column + 1, row + 1
            while joined[_ACROSS, row, end_column - 1] and owners[row, end_column] < 0:
                end_column += 1
            while joined[_DOWN, end_row - 1, column:end_column].all():
                end_row += 1
            owners[row:end_row, column:end_column] = len(spans)
            spans.append((row, column, end_row, end_column))
    members = defaultdict(list)
    for home, phrase in zip(homes, phrases, strict=True):
        members[owners[home]].append(phrase)
    return [(span, members[number]) for number, span in enumerate(spans)]
