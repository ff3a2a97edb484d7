"""Turns clean ink into what a scanner delivers: spread or broken type, dirt, blur and loss."""

from dataclasses import dataclass
from functools import cache
from random import Random

import cv2
import numpy as np

from docanalysis.arrays import Array, Grey


@cache
def _noise_bank() -> Array:
    return np.random.default_rng(0).standard_normal((1024, 3072), np.float32)


def noise(random: Random, shape: tuple[int, ...], grain: float = 1) -> Array:
    """float32, of deviation about 1, with features `grain` pixels wide."""
    bank = _noise_bank()
    wanted = [int(side / grain) + 2 * (grain > 1) for side in shape]
    if wanted[0] > bank.shape[0] or wanted[1] > bank.shape[1]:
        bank = np.tile(bank, (wanted[0] // bank.shape[0] + 1, wanted[1] // bank.shape[1] + 1))
    top, left = (random.randint(0, bank.shape[axis] - wanted[axis]) for axis in (0, 1))
    patch = bank[top : top + wanted[0], left : left + wanted[1]]
    return patch if grain == 1 else cv2.resize(patch, shape[::-1]) * np.float32(1.4)


def screen(random: Random, shape: tuple[int, ...], darkness: float, pitch: float) -> Array:
    """A tint as a bilevel scanner sees it: dots `pitch` pixels apart, or speckle."""
    if random.random() < 0.5:
        waves = [np.sin(np.arange(side, dtype=np.float32) * (2 * np.pi / pitch)) for side in shape]
        field = 2 * np.outer(*waves) + 0.3 * noise(random, shape)
    else:
        field = noise(random, shape, max(1, pitch / 3))
    return (field > 1.8 - 3.6 * darkness).astype(np.float32)


def resample(image: Array, scale: float) -> Array:
    size = [max(1, round(side * scale)) for side in image.shape[::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def encode(image: Grey, quality: int) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def decode(data: bytes) -> Grey:
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert image is not None
    return image


@dataclass(frozen=True)
class Scanner:
    """`digital` pages were never printed; `bilevel` ones were thresholded, perhaps then shrunk."""

    process: str
    #: The text height that comes out, in pixels.
    text_height: float
    #: 0 to 1.
    damage: float

    @property
    def bilevel(self) -> bool:
        return self.process == "bilevel"


def random_scanner(random: Random, finest: float) -> Scanner:
    coarse = random.random() < 0.45
    return Scanner(
        process=random.choices(["digital", "bilevel", "grey"], [14, 56 if coarse else 40, 30])[0],
        text_height=random.triangular(5, 13, 7) if coarse else random.uniform(11, finest),
        damage=random.random(),
    )


def for_ideographs(random: Random, scanner: Scanner) -> Scanner:
    """Their many strokes do not survive the coarsest and most damaged scans of Latin type."""
    process = "digital" if random.random() < 0.3 else scanner.process
    least = {"digital": 6, "grey": 8.5, "bilevel": 11}[process]
    return Scanner(
        process, max(scanner.text_height, least + 2 * random.random()), 0.7 * scanner.damage
    )


def scan(random: Random, scanner: Scanner, ink: Array, text_height: float, peak: float) -> Grey:
    """`ink` is float32 from 0 to 1. `peak` is how dark its strokes are at their darkest."""
    if scanner.process != "digital":
        ink = _print(random, scanner, ink, text_height, peak)
    scale = scanner.text_height / text_height
    if scanner.bilevel and scale < 0.6 and random.random() < 0.4:
        # A fax or a 150 dpi copy on the way, or a viewer that shrinks by skipping pixels.
        between = max(scale, random.uniform(12, 18) / text_height)
        size = ink.shape[::-1]
        ink = cv2.resize(ink, None, fx=between, fy=between * random.uniform(0.75, 1))
        ink = cv2.resize((ink > random.uniform(0.25, 0.5)).astype(np.float32), size)
    ink = resample(ink, scale)
    if scanner.bilevel and scanner.text_height > 13 and random.random() < 0.7:
        return np.where(ink > 0.45, np.uint8(0), np.uint8(255))
    if scanner.text_height < 13 and random.random() < 0.5:
        ink = np.clip(ink * random.uniform(1, 1.6) - random.uniform(0, 0.15), 0, 1)
    paper, black = 255.0, random.choice([0, 0, random.uniform(0, 100)])
    grey = paper - (paper - black) * ink
    if scanner.process == "grey":
        grey = _photograph(random, scanner, ink)
    image = cv2.convertScaleAbs(np.maximum(grey, 0))
    if random.random() < (0.7 if scanner.process == "grey" else 0.2):
        image = decode(encode(image, random.randint(25 if scanner.text_height > 10 else 55, 85)))
    return image


def _print(random: Random, scanner: Scanner, ink: Array, height: float, peak: float) -> Array:
    damage, shape = scanner.damage, ink.shape
    soft: Array = cv2.GaussianBlur(
        ink, (0, 0), height * random.uniform(0.015, 0.035 + 0.035 * damage)
    )
    soft *= 1 / (peak * min(1, float(soft.max()) / float(ink.max() + 1e-6) + 0.02) + 1e-6)
    pressure = 1 + noise(random, shape, height * random.uniform(0.3, 4)) * (
        0.2 * damage * random.random()
    )
    grain = noise(random, shape, max(1, height * random.uniform(0.04, 0.1)))
    soft = soft * pressure + grain * (np.minimum(soft, 0.4) + 0.03) * (
        0.5 * damage * random.random()
    )
    level = random.triangular(0.42 - 0.33 * damage, 0.45 + 0.22 * damage, 0.38)
    if random.random() < 0.3:
        soft += (grain + 2 * pressure > random.uniform(4.3, 5.8)) * np.float32(0.8)
    if random.random() < 0.12:  # The other side of the leaf, and dirt, about to show.
        blotches = noise(random, shape, height * random.uniform(0.1, 0.25)).clip(0, 2)
        behind = _reverse_side(random, np.minimum(soft, 1), height) + 0.25
        soft = np.maximum(soft, behind * blotches * (level * random.uniform(0.4, 0.85)))
    if scanner.bilevel:
        return (soft > level).astype(np.float32)
    sharpness = random.uniform(0, 0.8)
    spread = np.clip((soft - level) * 4 + 0.5, 0, 1)
    return sharpness * spread + (1 - sharpness) * np.clip(soft, 0, 1)


def _reverse_side(random: Random, ink: Array, height: float) -> Array:
    shift = round(random.gauss(0, 0.6 * height)), round(random.uniform(-2, 2) * height)
    return np.roll(ink[:, ::-1], shift, axis=(0, 1))


def _photograph(random: Random, scanner: Scanner, ink: Array) -> Array:
    height, shape = scanner.text_height, ink.shape
    if height > 9:
        ink = cv2.GaussianBlur(ink, (0, 0), 0.3 + height * 0.06 * random.random() * scanner.damage)
    if random.random() < 0.35:
        behind = _reverse_side(random, ink, height)
        behind = cv2.GaussianBlur(behind, (0, 0), height * random.uniform(0.02, 0.1))
        ink = np.maximum(ink, behind * random.triangular(0.08, 0.58, 0.25))
    paper = random.triangular(110, 255, 240)
    contrast = random.triangular(0.3, 1, 0.85)
    light = 1 + noise(random, shape, height * random.uniform(4, 40)) * random.uniform(0, 0.09)
    fibre = noise(random, shape, random.choice([1, 1, 2, 3])) * (
        0.07 * contrast * random.random() ** 2
    )
    return paper * light * (1 - contrast * ink + fibre)
