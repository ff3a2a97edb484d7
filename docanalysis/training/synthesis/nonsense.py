"""Nonsense in scripts that the CRNN cannot read, so that the detector learns to say so."""

from random import Random

from docanalysis.training.synthesis.typefaces import Typeface

# Code points, and the longest word. Glyphs are not shaped, so Arabic uses its joined forms.
_SCRIPTS = [
    ([*range(0x430, 0x450), *map(ord, "оеаинтср" * 4)], 10),
    ([*range(0x3B1, 0x3CA), *range(0x3AC, 0x3B0)], 10),
    (range(0x5D0, 0x5EB), 7),
    ([*range(0xFE92, 0xFEA9, 2), *range(0xFEB4, 0xFEE9, 4), 0xFE8E, 0xFEAE, 0xFEEE] * 2, 7),
    ([*range(0x915, 0x93A), *[0x93E] * 8], 6),
    (range(0x561, 0x587), 9),
    (range(0xE01, 0xE2F), 20),
    ([*range(0x4E00, 0x9000, 7), *range(0x3042, 0x3094)], 14),
]


def foreign_words(random: Random, face: Typeface) -> list[str]:
    """In one of the scripts that the face has. Empty if it has none."""
    for codes, longest in random.sample(_SCRIPTS, len(_SCRIPTS)):
        if len(letters := [chr(code) for code in codes[:600] if face.has(chr(code))]) > 20:
            return [
                "".join(random.choices(letters, k=random.randint(1, longest)))
                + random.choices(["", ",", "."], [12, 1, 1])[0]
                for _ in range(1000)
            ]
    return []
