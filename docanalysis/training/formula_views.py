"""A stored formula as another writer, pen, printer, scanner or camera might have given it."""

from random import Random

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey
from docanalysis.formulas.pictures import MARGIN, Picture, picture_of_image, picture_of_strokes
from docanalysis.ink.strokes import SPACING, draw, resampled
from docanalysis.store.tables import LabelledFormula
from docanalysis.training.labelled_formulas import stored_strokes
from docanalysis.training.synthesis.fill_formulas import SET_HEIGHT
from docanalysis.training.synthesis.wear import Scanner, decode, resample, scan

#: Pixels to a symbol, and round the formula, when ink is put on paper.
_PAPER_HEIGHT, _PAPER_MARGIN = 20, 10
#: The share of the inks that are.
_ON_PAPER = 0.42


def varied_path(
    random: Random | None, formula: LabelledFormula, most_points: int
) -> dict[int, Array]:
    """Resampled strokes by their stored numbers, in the order of writing."""
    strokes = dict(enumerate(_varied_strokes(random, formula)))
    if random and random.random() < 0.08:  # A stroke added late, or drawn from its other end.
        late = random.randrange(len(strokes))
        strokes[late] = strokes.pop(late)[:: random.choice([1, 1, -1])]
    spacing = SPACING
    while True:
        even = {number: resampled(stroke, spacing) for number, stroke in strokes.items()}
        excess = sum(map(len, even.values())) / most_points
        if excess <= 1 or spacing > 2 * SPACING:
            return even
        spacing *= excess * 1.04


def varied_picture(
    random: Random | None, formula: LabelledFormula, height: float, shape: tuple[int, ...]
) -> tuple[Array, Array]:
    """ABM's ink, no larger than `shape`, and the (tokens, 2) middles of the tokens' ink, or NaN."""
    places = formula.places or []
    middles = np.full((len(places), 2), np.nan)
    inked = [number for number, place in enumerate(places) if place]
    picture: Picture | None
    if formula.image is not None:
        middles[inked] = np.reshape([places[number] for number in inked], (-1, 2))
        clean = decode(formula.image)
        image = (_printed if places else _photographed)(random, clean) if random else clean
        middles *= np.divide(image.shape, clean.shape)[::-1]
        height *= random.lognormvariate(0, 0.06) if random else 1
        if (picture := picture_of_image(image, height)) is None:
            middles[:] = np.nan
    else:
        strokes = _varied_strokes(random, formula)
        for number in inked:
            middles[number] = np.vstack([strokes[stroke] for stroke in places[number]]).mean(0)
        picture = None
        if random and random.random() < _ON_PAPER:
            picture = picture_of_image(_on_paper(random, strokes), height)
        if picture is None:
            weight = random.triangular(0.8, 2.2, 1.2) if random else 1.3
            picture = picture_of_strokes(strokes, height, weight)
        else:
            middles = middles * _PAPER_HEIGHT + _PAPER_MARGIN
    if picture is None:
        return np.zeros((2 * MARGIN, 2 * MARGIN), np.uint8), middles
    ink, middles = picture.ink, (middles - picture.origin) * picture.scale
    if (fit := min(np.divide(shape, ink.shape))) < 1:
        ink, middles = resample(ink, fit), middles * fit
    return ink, middles


def _varied_strokes(random: Random | None, formula: LabelledFormula) -> list[Array]:
    assert formula.strokes is not None
    strokes = stored_strokes(formula.strokes)
    if random is None:
        return strokes
    lengths = [len(stroke) for stroke in strokes]
    points, ends = np.vstack(strokes), np.cumsum(lengths)
    generator = np.random.default_rng(random.getrandbits(32))
    # Each stroke changes a little on its own, then the sheet ripples, then the whole leans.
    middles = np.repeat(
        np.add.reduceat(points, ends - lengths) / np.array(lengths)[:, None], lengths, 0
    )
    changes = np.repeat(
        generator.normal(0, 0.06 * random.random(), (len(strokes), 3, 2)), lengths, 0
    )
    offsets = (points - middles).clip(-0.8, 0.8)
    points = (
        points
        + offsets[:, :1] * changes[:, 0]
        + offsets[:, 1:] * changes[:, 1]
        + 0.5 * changes[:, 2]
    )
    waves = np.sin(points @ generator.normal(0, 2.5, (2, 4)) + generator.uniform(0, 7, 4))
    points += waves @ generator.normal(0, 0.035 * random.random(), (4, 2))
    tilt = random.gauss(0, min(0.05, 0.4 / max(formula.width or 1, 1)))
    lean = [[random.lognormvariate(0, 0.12), tilt], [random.gauss(0, 0.13) - tilt, 1]]
    points = points @ lean * random.lognormvariate(0, 0.1)
    return np.split(points - points.min(0), ends[:-1])


def _printed(random: Random, clean: Grey) -> Grey:
    process = random.choices(["digital", "bilevel", "grey"], [46, 18, 36])[0]
    coarsest = 8 if process == "digital" else 11
    scanner = Scanner(process, random.triangular(coarsest, SET_HEIGHT, 19), 0.7 * random.random())
    ink: Array = 1 - clean.astype(np.float32) / 255
    if random.random() < 0.5:  # Renderers differ in how heavy they make thin lines.
        heavier = cv2.dilate(ink, np.ones((2, 2), np.uint8))
        ink = (ink + (heavier - ink) * random.uniform(-0.25, 0.7)).clip(0, 1)
    if process != "digital" and random.random() < 0.6:
        rows, columns = ink.shape
        tilt = random.uniform(-1, 1) * min(0.015, 18 / columns)  # Its ends stay within the border.
        move = np.array([[1, 0, 0], [tilt, 1, -tilt * columns / 2]])
        ink = cv2.warpAffine(ink, move, (columns, rows))
    image = scan(random, scanner, ink, SET_HEIGHT, peak=0.7)
    if process == "grey" and scanner.text_height > 12.5 and random.random() < 0.45:
        # Thresholded after the lens and the sensor, which joins and breaks small type.
        level, _ = cv2.threshold(image, 0, 255, cv2.THRESH_OTSU)
        level += random.uniform(-0.2, 0.3) * (float(np.median(image[::3, ::3])) - level)
        return cv2.threshold(image, level, 255, cv2.THRESH_BINARY)[1]
    return image


def _photographed(random: Random, image: Grey) -> Grey:
    rows, columns = image.shape
    slant, tilt = random.gauss(0, 0.08), random.gauss(0, 0.03) * min(1, 3 * rows / columns)
    stretch = random.lognormvariate(0, 0.1)
    move = np.array([[stretch, slant, 3 - slant * rows / 2], [tilt, 1, 3 - tilt * columns / 2]])
    size = round(columns * stretch) + 6, rows + 6
    paper = float(np.median(image[::3, ::3]))
    image = cv2.warpAffine(image, move, size, borderValue=(paper,))
    if rows > 60 and random.random() < 0.4:  # With another pen.
        image = random.choice([cv2.erode, cv2.dilate])(image, np.ones((2, 2), np.uint8))
    return image


def _on_paper(random: Random, strokes: list[Array]) -> Grey:
    ink = draw(strokes, _PAPER_HEIGHT, random.triangular(1.2, 4.2, 2.2), _PAPER_MARGIN)
    rows, columns = ink.shape
    own = ink[_PAPER_MARGIN:-_PAPER_MARGIN].copy()
    for above in (True, False):
        if random.random() < 0.2:  # The edge of the next line.
            depth = min(len(own), random.randint(3, _PAPER_MARGIN))
            edge = np.roll(own[-depth:] if above else own[:depth], random.randrange(columns), 1)
            ink[slice(depth) if above else slice(-depth, None)] |= edge
    if random.random() < 0.35:  # Ruled lines, or a line to answer on.
        rule, shade = np.zeros_like(ink), random.randint(40, 230)
        lowest = round(rows - _PAPER_MARGIN + random.gauss(-1, 4))
        pitch = random.choice([rows, round(_PAPER_HEIGHT * random.uniform(1.6, 3))])
        slope = random.randint(-3, 3)
        for y in range(lowest, 0, -pitch):
            cv2.line(rule, (0, y), (columns, y + slope), (shade,), 1, cv2.LINE_AA)
        ink = np.maximum(ink, rule)
    process = "grey" if random.random() < 0.85 else "bilevel"
    scanner = Scanner(process, _PAPER_HEIGHT, 0.8 * random.random())
    return scan(random, scanner, ink.astype(np.float32) / 255, _PAPER_HEIGHT, peak=0.9)
