"""Ink that is not text: photographs, engravings, drawings, signatures, dirt and scanner edges."""

from random import Random

import cv2
import numpy as np

from docanalysis.arrays import Array
from docanalysis.training.synthesis.sheet import Box, Sheet
from docanalysis.training.synthesis.wear import noise, screen


def draw_picture(sheet: Sheet, box: Box) -> None:
    area, random = sheet.area(box), sheet.random
    if min(area.shape) < 8:
        return
    tone = _photograph(random, area.shape)
    manner = random.random()
    if manner < 0.25:
        tone = _engraved(random, tone)
    elif manner < 0.4:
        outlines = cv2.Canny(cv2.convertScaleAbs(tone, alpha=255), 30, random.randint(60, 250))
        tone = cv2.dilate(outlines, np.ones((2, 2), np.uint8)) / 255
    elif sheet.bilevel and manner < 0.8:
        tone = tone + 0.25 * noise(random, area.shape, random.uniform(1, 3)) > 0.5
    area[:] = 255 * tone


def _photograph(random: Random, shape: tuple[int, ...]) -> Array:
    """float32 darkness: shapes, each with a texture of its own."""
    rows, columns = shape
    tone = random.random() + 0.2 * noise(random, shape, random.uniform(40, 200))
    for _ in range(random.randint(2, 14)):
        top, left = random.randrange(rows - 4), random.randrange(columns - 4)
        part = tone[top : top + random.randint(4, rows), left : left + random.randint(4, columns)]
        grain = random.choice([2, 3, 5, 8, 14, 25])
        texture = random.random() + random.uniform(0, 0.35) * noise(random, part.shape, grain)
        if random.random() < 0.2:  # Windows, fences, rows of things.
            texture = texture + 0.5 * screen(random, part.shape, 0.4, random.uniform(8, 40))
        outline = noise(random, part.shape, random.uniform(15, 120)) > random.uniform(-1.5, 0.5)
        np.copyto(part, texture, where=outline)
    return np.clip(cv2.blur(tone, (random.randint(1, 4),) * 2), 0, 1)


def _engraved(random: Random, tone: Array) -> Array:
    rows, columns = np.indices(tone.shape, np.float32)
    phase = rows * random.uniform(0.3, 1.3) + columns * random.uniform(-1, 1)
    return np.sin(phase + 3 * noise(random, tone.shape, random.uniform(10, 60))) < 2 * tone - 1.1


def draw_scrawl(sheet: Sheet, box: Box) -> None:
    """A signature, a tick or a flourish."""
    random, (x0, y0, x1, y1) = sheet.random, box
    knots = random.randint(3, 14)
    xs = np.linspace(x0, x1, knots) + [random.gauss(0, (x1 - x0) / 7) for _ in range(knots)]
    coarse = np.stack([xs, [random.uniform(y0, y1) for _ in range(knots)]], 1)
    curve = cv2.resize(coarse, (2, 12 * knots), interpolation=cv2.INTER_CUBIC)
    cv2.polylines(
        sheet.ink, [curve.astype(np.int32)], False, 255, random.randint(1, 3), cv2.LINE_AA
    )


def draw_ornament(sheet: Sheet, box: Box) -> None:
    """A row of one small figure: a printer's border, a bar code, the marks of a dotted rule."""
    area, random = sheet.area(box), sheet.random
    rows, columns = area.shape
    if min(rows, columns) < 4:
        return
    if random.random() < 0.35:
        dash = random.randint(2, 12)
        area[: random.randint(1, 5), np.arange(columns) % (dash + random.randint(2, 8)) < dash] = (
            255
        )
        return
    if random.random() < 0.3:
        area[:] = 255 * (noise(random, (1, columns), random.uniform(1.5, 4)) > 0)
        return
    half = noise(random, (rows, random.randint(3, rows + 3)), random.uniform(2, 6)) > 0.3
    motif = np.hstack([half, half[:, ::-1]])
    area[:] = 255 * np.tile(motif, (1, columns // motif.shape[1] + 1))[:, :columns]


def soil(sheet: Sheet, ink: Array) -> None:
    """Adds what the copier and the scanner add, outside the text or thinly over it."""
    random, (rows, columns) = sheet.random, ink.shape
    for turn in range(4):
        if random.random() < 0.22:
            edge = np.rot90(ink, turn)[: round(0.035 * min(rows, columns))]
            depth = np.linspace(0, 1, len(edge), dtype=np.float32)[:, None] - random.uniform(0, 0.6)
            ragged = noise(random, edge.shape, random.choice([2, 4, 9, 30])) * random.uniform(
                0, 0.3
            )
            ragged = ragged + 0.15 * noise(random, (1, edge.shape[1]), 150)
            edge[depth + ragged < 0] = 255
    for _ in range(random.choice([0, 0, 3, 20, 150])):
        centre = random.randrange(columns), random.randrange(rows)
        axes = round(random.expovariate(0.6)), round(random.expovariate(0.6))
        cv2.ellipse(ink, centre, axes, random.uniform(0, 180), 0, 360, 255, -1)
    for _ in range(random.choice([0, 0, 0, 1, 3])):
        top, left = random.randrange(rows - 20), random.randrange(columns - 20)
        smudge = ink[top : top + random.randint(20, 300), left : left + random.randint(20, 300)]
        smudge[noise(random, smudge.shape, random.uniform(1, 4)) > random.uniform(1.5, 2.6)] = 255
    if random.random() < 0.12:
        for y in np.linspace(0.15, 0.85, random.randint(2, 3)) * rows:
            cv2.circle(
                ink, (round(0.03 * columns), round(y)), columns // 70, 255, random.choice([-1, 2])
            )
    if random.random() < 0.15:
        x = random.randrange(columns)
        cv2.line(ink, (x, 0), (x + random.randint(-9, 9), rows), random.randint(90, 255))
