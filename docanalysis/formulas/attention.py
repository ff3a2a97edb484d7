"""A picture of what each token of a reading attended to."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from docanalysis.arrays import Array
from docanalysis.formulas.pictures import Picture

# In pixels.
_CAPTION, _GUTTER, _NARROWEST, _SPOT = 20, 8, 110, 6
_MOST_PIXELS = 20_000_000
#: How much of the red, green and blue light each network's attention takes away.
_TINTS = (0, 0.8, 0.8), (0.8, 0.5, 0)


def attention_sheet(
    picture: Picture, tokens: Sequence[str], looks: Sequence[tuple[Array, Array]]
) -> Image.Image:
    """Each look is one network's places as (places, 2), and its attention as (tokens, places)."""
    shrink = min(1, math.sqrt(_MOST_PIXELS / (len(tokens) * picture.ink.size)))
    size = [math.ceil(shrink * side) for side in picture.ink.shape[::-1]]
    paper = 1 - 0.75 * cv2.resize(picture.ink, size, interpolation=cv2.INTER_AREA) / np.float32(255)
    width, height = max(size[0], _NARROWEST) + _GUTTER, size[1] + _CAPTION + _GUTTER
    across = min(len(tokens), math.ceil(math.sqrt(len(tokens) * height / width)))
    sheet = Image.new("RGB", (across * width, -(-len(tokens) // across) * height), (225,) * 3)
    captions, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for number, token in enumerate(tokens):
        panel = np.repeat(paper[..., None], 3, 2)
        for (points, attention), tint in zip(looks, _TINTS, strict=False):
            at = (points - picture.origin) * picture.scale * shrink
            x, y = at.astype(int).clip(0, np.subtract(size, 1)).T
            heat = np.zeros_like(paper)
            np.add.at(heat, (y, x), attention[number])
            glow = cv2.GaussianBlur(heat, (0, 0), _SPOT * shrink)
            panel *= 1 - (glow / max(glow.max(), 1e-9))[..., None] * tint
        left, top = number % across * width + _GUTTER // 2, number // across * height
        captions.text((left, top + 2), f"{number + 1}  {token}", "black", font)
        sheet.paste(Image.fromarray((255 * panel).astype(np.uint8)), (left, top + _CAPTION))
    return sheet
