"""A stored diagram as another hand, pen or scanner might have given it."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.ink.strokes import draw, normalised, resampled
from docanalysis.store.tables import LabelledDiagram
from docanalysis.training.labelled_diagrams import TrueSymbol, stored_symbols
from docanalysis.training.labelled_formulas import stored_strokes
from docanalysis.training.synthesis.paper import on_paper
from docanalysis.training.synthesis.wear import decode, resample

#: Pixels to a text height, and round the drawing, when ink is drawn.
_DRAWN_HEIGHT, _MARGIN = 15, 14


def varied_ink(
    random: Random | None, diagram: LabelledDiagram
) -> tuple[list[Array], list[TrueSymbol]]:
    """Normalised strokes in the order of writing. Of the symbols, only `strokes` is kept true."""
    assert diagram.strokes is not None
    strokes, symbols = stored_strokes(diagram.strokes), stored_symbols(diagram)
    if random is None:
        return strokes, symbols
    owners = {number: index for index, symbol in enumerate(symbols) for number in symbol.strokes}
    drawn = [(owners[number], stroke) for number, stroke in enumerate(strokes) if number in owners]
    drawn = _reordered(random, symbols, _redrawn(random, symbols, _joined(random, symbols, drawn)))
    ends = np.cumsum([len(stroke) for _, stroke in drawn])
    points = _warped(random, np.vstack([stroke for _, stroke in drawn]))
    unit = random.lognormvariate(0, 0.15)
    return [stroke * unit for stroke in normalised(np.split(points, ends[:-1]))], [
        replace(symbol, strokes=[n for n, (owner, _) in enumerate(drawn) if owner == index])
        for index, symbol in enumerate(symbols)
    ]


def _joined(
    random: Random, symbols: list[TrueSymbol], drawn: list[tuple[int, Array]]
) -> list[tuple[int, Array]]:
    """Some shapes are drawn without lifting the pen, from any corner and either way round."""
    share, outlines = random.choice([0, 0, 0.4, 1]), {}
    for index, symbol in enumerate(symbols):
        if symbol.role == "shape" and random.random() < share:
            points = np.vstack([stroke for owner, stroke in drawn if owner == index])
            hull = cv2.convexHull(points.astype(np.float32), clockwise=random.random() < 0.5)
            corners = cv2.approxPolyDP(hull, 0.05, True)[:, 0]
            corners = np.roll(corners, random.randrange(len(corners)), 0)
            outlines[index] = resampled(np.vstack([corners, corners[:1]]), 0.08)
    firsts = {owner: number for number, (owner, _) in reversed(list(enumerate(drawn)))}
    return [
        (owner, outlines.get(owner, stroke))
        for number, (owner, stroke) in enumerate(drawn)
        if owner not in outlines or number == firsts[owner]
    ]


def _redrawn(
    random: Random, symbols: list[TrueSymbol], drawn: list[tuple[int, Array]]
) -> list[tuple[int, Array]]:
    """Symbols are turned over and nudged, labels left out, and strokes broken or reversed."""
    flip = np.array([random.choice([1, -1]), random.choice([1, 1, -1])])
    turned, unlabelled = random.random() < 0.15, random.choice([0] * 6 + [0.3, 0.3, 0.6, 1])
    moves = []
    for symbol in symbols:
        middle = np.reshape(symbol.box, (2, 2)).mean(0)
        mirror, whole = np.diag(flip), np.diag(flip)[:: -1 if turned else 1]
        own: Array = whole
        if symbol.role == "text":  # Writing moves with the rest, but is not mirrored.
            own = np.eye(2) * random.uniform(0.45, 0.7) if turned else np.eye(2)
        elif symbol.role == "shape" and not turned and random.random() < 0.7:
            own = mirror * np.prod(flip) ** np.array([1, 0])  # A parallelogram keeps its slant.
        own = own * random.lognormvariate(0, 0.08 if symbol.role == "text" else 0.02)
        shift = middle @ whole - middle @ own + [random.gauss(0, 0.1), random.gauss(0, 0.1)]
        moves.append((own, shift, symbol.role == "text" and random.random() < unlabelled))
    redrawn: list[tuple[int, Array]] = []
    for owner, stroke in drawn:
        own, shift, left_out = moves[owner]
        if left_out and redrawn:
            continue
        pieces = [stroke @ own + shift]
        if symbols[owner].role != "text":
            if len(stroke) > 30 and random.random() < 0.06:
                pieces = np.split(pieces[0], [random.randrange(8, len(stroke) - 8)])
            pieces = [piece[:: -1 if random.random() < 0.08 else 1] for piece in pieces]
        redrawn += [(owner, piece) for piece in pieces]
    return redrawn


def _reordered(
    random: Random, symbols: list[TrueSymbol], drawn: list[tuple[int, Array]]
) -> list[tuple[int, Array]]:
    """Whole symbols, and now and then one stroke, are drawn at another time."""
    share = random.choice([0, 0, 0.1, 0.3, 1])
    delays = [random.gauss(0, 25) * (random.random() < share) for _ in symbols]
    times = [
        number + delays[owner] + random.gauss(0, 20) * (random.random() < 0.005)
        for number, (owner, _) in enumerate(drawn)
    ]
    return [drawn[number] for number in np.argsort(times)]


def _warped(random: Random, points: Array) -> Array:
    generator = np.random.default_rng(random.getrandbits(32))
    for frequency, depth in ((0.15, 0.5), (0.7, 0.08), (3, 0.03)):
        waves = np.sin(points @ generator.normal(0, frequency, (2, 3)) + generator.uniform(0, 7, 3))
        points = points + waves @ generator.normal(0, depth * random.random(), (3, 2))
    tilt = random.gauss(0, 0.04)
    return points @ [[random.lognormvariate(0, 0.17), tilt], [random.gauss(0, 0.03) - tilt, 1]]


def varied_image(
    random: Random | None, diagram: LabelledDiagram, *, mirror: bool = False
) -> tuple[Grey, list[TrueSymbol]]:
    """With `mirror`, it may be turned over, which spoils its text for reading."""
    symbols, move = stored_symbols(diagram), np.eye(2, 3)
    if diagram.image is not None:
        image = decode(diagram.image)
    else:
        assert diagram.strokes is not None
        weight = random.triangular(0.8, 2.8, 1.4) if random else 1.4
        ink = draw(stored_strokes(diagram.strokes), _DRAWN_HEIGHT, weight, _MARGIN)
        move = np.array([[_DRAWN_HEIGHT, 0, _MARGIN + 0.5], [0, _DRAWN_HEIGHT, _MARGIN + 0.5]])
        image = on_paper(random, ink, _DRAWN_HEIGHT) if random else 255 - ink
    if random is not None:
        shrunk = resample(image, random.uniform(0.7, 1))
        stretch = np.array(shrunk.shape[::-1]) * (random.lognormvariate(0, 0.12), 1)
        size = np.maximum(stretch.round().astype(int), 1)
        move = move * (size / image.shape[::-1])[:, None]
        image = cv2.resize(shrunk, size.tolist())
        for axis in (0, 1):
            if mirror and random.random() < (0.35, 0.2)[axis]:
                image, move[axis] = cv2.flip(image, 1 - axis), [0, 0, size[axis]] - move[axis]
    return image, [symbol.moved(move) for symbol in symbols]
