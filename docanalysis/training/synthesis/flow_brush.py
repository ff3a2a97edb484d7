"""The style of one flowchart: its fills, lines and arrowheads."""

import cv2
import numpy as np

from docanalysis.arrays import Array
from docanalysis.training.synthesis import flow_shapes
from docanalysis.training.synthesis.sheet import Sheet

#: Text heights between the points of a path.
STEP = 0.1
#: cv2 draws at fractions of a pixel, given this many binary places.
_SHIFT = 4


class Brush:
    """Takes points in text heights. A tone is darkness, from 0 to 255."""

    def __init__(self, sheet: Sheet, origin: Array, height: float, *, hand: bool) -> None:
        self.sheet, self._origin, self.height = sheet, origin, height
        self._random = random = sheet.random
        self.ground = int(np.median(sheet.ink[::16, ::16]))
        self._shake = hand * random.uniform(0.3, 1.3)
        plain = hand or sheet.bilevel
        self._tone = (
            255 if plain or random.random() < 0.55 else random.randint(self.ground + 40, 255)
        )
        self._weight = max(1, round(height * random.triangular(0.02, 0.2, 0.07)))
        self._rim = (
            self._weight if hand else max(1, round(height * random.triangular(0.02, 0.22, 0.07)))
        )
        palettes = (
            [(0, 0), (0, 0), (8, 50), (190, 255)]
            if plain
            else [(0, 0), (12, 90), (20, 230), (90, 240)]
        )
        low, high = (0, 0) if hand else random.choice(palettes + palettes[:1])
        self._fills = {name: random.randint(low, high) for name in flow_shapes.FORMS}
        self._rimless = not plain and random.random() < 0.4
        self._shadow = 0 if plain or random.random() < 0.8 else random.uniform(0.1, 0.5)
        self._sheen = 0 if plain or random.random() < 0.7 else random.uniform(-50, 50)
        forms = (
            ["open"] * 6 + ["hollow", "solid"]
            if hand
            else ["solid"] * 5 + ["open", "open", "swept", "swept", "hollow"]
        )
        self._head, self._spread = (
            random.choice(forms),
            random.uniform(0.25, 0.6) * (1 + 0.5 * hand),
        )
        self._head_length = random.triangular(0.4, 1.6, 0.75) + 1.2 * self._weight / height
        self._block = 0 if hand or random.random() < 0.9 else random.uniform(0.2, 0.8)
        self._dashed, self._broken = (random.choice([0] * 7 + [0.3, 0.8]) for _ in range(2))
        self._gap = random.choice([0, 0, 0, random.uniform(0, 0.7)])

    def pixels(self, points: Array) -> Array:
        return points * self.height + self._origin

    def shaky(self, path: Array) -> Array:
        return flow_shapes.wobbled(self._random, path, self._shake) if self._shake else path

    def gap(self) -> float:
        return self._gap + self._shake * self._random.uniform(-0.1, 0.4)

    def is_clear(self, middle: Array, size: Array) -> bool:
        low, high = self.pixels(middle + np.outer((-0.5, 0.5), size))
        area = self.sheet.area((*low, *high))
        return bool(area.size and np.ptp(area) < 20)

    def shape(self, outline: Array, name: str) -> None:
        fill_tone = self._fills[name]
        if self._shadow:
            self._fill(outline + self._shadow, min(255, self.ground + 70))
        if fill_tone or self._shadow or self.ground:
            self._fill(outline, fill_tone, self._sheen * bool(fill_tone))
        if not (self._rimless and abs(fill_tone - self.ground) > 22 + abs(self._sheen) / 2):
            cut = self._random.randint(0, 8) * bool(self._shake)
            self.line(outline[: len(outline) - cut], self._rim, max(self._tone, fill_tone))

    def arrow(self, shaft: Array, *, merges: bool, alone: bool) -> list[Array]:
        """Returns each head's base and tip."""
        random = self._random
        reach = min(round(self._head_length / STEP), int(0.6 * len(shaft)))
        heads = [shaft[[-reach - 1, -1]]] * (not merges or random.random() < 0.5)
        heads += [shaft[[reach, 0]]] * (alone and len(shaft) > 3 * reach and random.random() < 0.02)
        if (
            self._block
            and alone
            and np.hypot(*(shaft[-1] - shaft[0])) > 0.97 * STEP * (len(shaft) - 1)
        ):
            base = shaft[-min(round(3 * self._block / STEP), len(shaft) // 2)]
            left, tip, right = flow_shapes.arrowhead("open", base, shaft[-1], 0.8)
            half = (left - right) / 4
            body = np.array(
                [shaft[0] + half, base + half, left, tip, right, base - half, shaft[0] - half]
            )
            self._fill(body, self._fills["process"])
            self.line(body[[*range(7), 0]], self._weight)
            return [np.array([base, tip])]
        shown = np.ones(len(shaft), bool)
        if random.random() < self._dashed and len(shaft) > 25:
            dash = random.randint(2, 9)
            shown = np.arange(len(shaft)) % (dash + random.randint(3, 7)) < dash
        if random.random() < self._broken and len(shaft) > 30:
            shown[(at := random.randrange(6, len(shaft) - 20)) : at + random.randint(3, 12)] = False
        if heads and self._head != "open":
            shown[-reach // (1 if self._head == "hollow" else 2) :] = False
        for piece in np.split(np.arange(len(shaft)), np.flatnonzero(np.diff(shown)) + 1):
            if shown[piece[0]]:
                self.line(shaft[piece], self._weight)
        for base, tip in heads:
            head = flow_shapes.arrowhead(self._head, base, tip, self._spread)
            head += np.array(
                [[random.gauss(0, 0.08 * self._shake) for _ in point] for point in head]
            )
            if self._head in ("solid", "swept"):
                self._fill(head, self._tone)
            else:
                self.line(head, self._weight)
        return heads

    def line(self, path: Array, weight: int, tone: int | None = None) -> None:
        points = [((self.pixels(path) - 0.5) * 2**_SHIFT).astype(np.int32)]
        cv2.polylines(
            self.sheet.ink, points, False, (tone or self._tone,), weight, cv2.LINE_AA, _SHIFT
        )

    def _fill(self, polygon: Array, tone: float, sheen: float = 0) -> None:
        points = self.pixels(polygon)
        corner = points.min(0).astype(int).clip(0)
        area = self.sheet.area((*corner, *points.max(0) + 2))
        if area.size:
            cover = np.zeros_like(area)
            scaled = [((points - corner - 0.5) * 2**_SHIFT).astype(np.int32)]
            cv2.fillPoly(cover, scaled, (255,), cv2.LINE_AA, _SHIFT)
            tones = (tone + sheen * np.linspace(-0.5, 0.5, len(area), dtype=np.float32)).clip(
                0, 255
            )
            area[:] = area + (tones[:, None] - area) * (cover * np.float32(1 / 255))
