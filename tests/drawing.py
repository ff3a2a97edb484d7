"""Test pages, drawn by Pillow in its built-in font, which the models were not trained on."""

from PIL import Image, ImageDraw, ImageFont

FIRST = [
    "The river rose through the night and by morning",
    "the lower road was under three feet of water, so",
    "the mail went round by the old stone bridge and",
    "reached the village at a quarter past 11.",
]
SECOND = [
    "Nobody could remember a wetter spring than that",
    "of 1927, when the miller moved his sacks upstairs",
    "and the school was closed for most of the month",
    "while the masons mended the churchyard gate.",
]


def blank(size=(1400, 600), paper=255):
    return Image.new("L", size, paper)


def write(image, lines, at=(100, 100), size=36, ink=0, font=None):
    """Returns the box of each word's ink, by line."""
    face = ImageFont.truetype(font, size) if font else ImageFont.load_default(size)
    draw, boxes = ImageDraw.Draw(image), []
    for number, line in enumerate(lines):
        x, y = at[0], at[1] + 1.35 * size * number
        boxes.append([])
        for word in line.split():
            draw.text((x, y), word, ink, face)
            boxes[-1].append(draw.textbbox((x, y), word, face))
            x += face.getlength(word) + 0.3 * size
    return boxes


def page(lines=FIRST):
    write(image := blank(), lines)
    return image


def lines_of(document, index=0):
    return [line.text for line in document.pages[index].lines]
