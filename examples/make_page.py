"""Makes `page.png` with the project's synthesiser: python examples/make_page.py."""

from pathlib import Path
from random import Random

import cv2
import numpy as np

from docanalysis.training.synthesis.sheet import Sheet, Style
from docanalysis.training.synthesis.typefaces import Catalogue, Typeface
from docanalysis.training.synthesis.typesetting import Pen
from docanalysis.training.synthesis.wear import Scanner, scan

TITLE = "The Harbour Light at Port Ellery"
COLUMNS = [
    [
        """The lamp was first lit on 14 March 1872, after three winters in which eleven boats were
        lost on the bar. The harbour board paid £2,340 for the tower and its lens.""",
        """Its first keeper wrote down the wind, the tide and every passing sail. His books fill
        nine boxes, and until now nobody could search them.""",
    ],
    [
        """A French captain left a note of thanks: « Votre lumière nous a sauvés. » A German one
        added, „Schöne Grüße aus Lübeck.“""",
        """The light was made automatic in 1961. It still shows two white flashes every 15 seconds,
        and can be seen from 18 miles away.""",
    ],
]


def style(face: Typeface, height: float, alignment: str) -> Style:
    return Style(Pen(face, face, face, face), height, 1.9, alignment)


def main() -> None:
    random = Random(3)
    family = Catalogue([Path("/usr/share/fonts/truetype/liberation2")]).family(random, serif=1)
    sheet = Sheet(random, 1500, 760, bilevel=False)
    sheet.begin("title")
    sheet.line(TITLE, style(family.face(random, bold=True), 40, "centre"), 100, 1400, 130)
    sheet.rule(100, 170, 1400, 170)
    for left, paragraphs in zip((100, 780), COLUMNS, strict=True):
        top = 220.0
        for text in paragraphs:
            body = style(family.face(random), 22, "left")
            top = sheet.paragraph(text.split(), body, (left, top, left + 620, 740), 20) + 30
    turn = cv2.getRotationMatrix2D((750, 380), 0.8, 1)
    ink = cv2.warpAffine(sheet.ink, turn, (1500, 760)).astype(np.float32) / 255
    image = scan(random, Scanner("grey", 20, 0.4), ink, 22, peak=0.9)
    cv2.imwrite(
        str(Path(__file__).with_name("page.png")), image // 8 * 8, [cv2.IMWRITE_PNG_COMPRESSION, 9]
    )


if __name__ == "__main__":
    main()
