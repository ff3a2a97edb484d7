"""The outlines of a flowchart's shapes and arrowheads, as (points, 2) in text heights."""

from random import Random

import numpy as np

from docanalysis.arrays import Array

#: The forms of each class, the commoner ones repeated. A process is anything that is no other.
FORMS = {
    "process": [*["box"] * 14, *["rounded"] * 7, "hexagon", "document", "trapezium", "cylinder"],
    "decision": ["diamond"],
    "terminator": ["stadium", "stadium", "ellipse"],
    "data": ["parallelogram"],
    "connection": ["circle"],
}
_ROUND = np.exp(1j * np.linspace(0, 2 * np.pi, 49))


def size_for(form: str, text: Array, padding: Array) -> Array:
    """The width and height of a shape that holds a text of that width and height."""
    width, height = text + padding
    wider = {"parallelogram": 0.9, "hexagon": 0.7, "trapezium": 0.7, "stadium": 0.4}.get(form, 0)
    if form == "circle":
        return np.full(2, np.hypot(*text) + 1)
    if form == "diamond":
        tall = max(2.1 * text[1] + padding[1], 0.45 * width * padding[1] / 2, 3.5)
        return np.array([(text[0] + 1) / (1 - text[1] / tall) + padding[0] / 2, tall])
    scale = {"ellipse": (1.25, 1.2), "cylinder": (1, 1.5), "document": (1, 1.25)}.get(form, 1)
    return np.array([width + wider * height, height]) * scale


def outline(form: str, size: Array, slant: float) -> Array:
    """Closed, about the origin. `slant`, from 0 to 1, is how pronounced the form is."""
    x, y = size / 2
    cut = min(y * (0.35 + 0.7 * slant), 0.5 * x)
    if form in ("rounded", "stadium"):
        radius = min(x, y) * (1 if form == "stadium" else 0.12 + 0.4 * slant)
        middles = [
            (x - radius) * a + 1j * (y - radius) * b
            for a, b in ((1, 1), (-1, 1), (-1, -1), (1, -1))
        ]
        points = np.concatenate(
            [m + radius * _ROUND[12 * n : 12 * n + 13] for n, m in enumerate(middles)]
        )
    elif form in ("ellipse", "circle"):
        points = x * _ROUND.real + 1j * y * _ROUND.imag
    elif form == "cylinder":
        points = x * _ROUND.real + 1j * y * (0.3 * _ROUND.imag + 0.7 * np.sign(_ROUND.imag + 1e-9))
    elif form == "document":
        wave = np.linspace(x, -x, 20) + 1j * y * (0.8 - 0.2 * np.sin(np.linspace(0, 2 * np.pi, 20)))
        points = np.array([-x - 1j * y, x - 1j * y, *wave])
    else:
        corners = {
            "box": [(-x, -y), (x, -y), (x, y), (-x, y)],
            "diamond": [(0, -y), (x, 0), (0, y), (-x, 0)],
            "parallelogram": [(cut - x, -y), (x, -y), (x - cut, y), (-x, y)],
            "trapezium": [(-x, -y), (x, -y), (x - cut, y), (cut - x, y)],
            "hexagon": [(cut - x, -y), (x - cut, -y), (x, 0), (x - cut, y), (cut - x, y), (-x, 0)],
        }
        points = np.array(corners[form]) @ (1, 1j)
    return np.column_stack([points.real, points.imag])[[*range(len(points)), 0]]


def arrowhead(form: str, base: Array, tip: Array, spread: float) -> Array:
    """`spread` is half its width, over its length."""
    aside = (tip - base)[::-1] * (-spread, spread)
    barbs = [base + aside, tip, base - aside]
    back = {"open": [], "swept": [0.7 * base + 0.3 * tip, barbs[0]]}.get(form, [barbs[0]])
    return np.array(barbs + back)


def wobbled(random: Random, path: Array, amount: float) -> Array:
    """As a hand would draw an evenly sampled path."""
    along = np.arange(len(path))[:, None] / 10
    for frequency, depth in ((0.2, 0.3), (0.7, 0.09), (2, 0.03)):
        phases = [random.uniform(0, 7), random.uniform(0, 7)]
        rates = frequency * np.array([random.uniform(0.6, 1.4), random.uniform(0.6, 1.4)])
        path = path + amount * depth * np.sin(along * rates + phases)
    return path
