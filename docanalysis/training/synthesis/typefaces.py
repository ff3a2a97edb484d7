"""The installed fonts, grouped by the kind of print that they stand for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from random import Random

import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from docanalysis.arrays import Array
from docanalysis.errors import InputError

#: Pixels. Every glyph is drawn once at this text height, and lines are scaled afterwards.
MASTER_HEIGHT = 28
#: The side of an ideograph's square, in text heights.
_SQUARE = 1.36

# The number is how often a family is drawn within its genre: most real print is in a few faces.
_FAMILIES = {
    "serif": """Nimbus Roman 12, Liberation Serif 12, STIX 2, FreeSerif 2, C059 7, P052 4,
        URW Bookman 3, Old Standard TT 8, CMU Serif 4, Latin Modern Roman 4, EB Garamond 4,
        Caladea 3, Linux Libertine O 3, Cardo 2, Baskervald ADF Std 3, Berenis ADF Pro 3,
        Century Catalogue 2, Charis SIL 3, Gentium Book Plus 1, Junicode Two Beta 2, PT Serif 2,
        Vollkorn 2, DejaVu Serif 2, Fanwood Text 1, Linden Hill 1, Goudy Bookletter 1911 1,
        Tribun ADF Std 1, Romande ADF Std 1, Accanthis ADF Std 1, GFS Didot 2, GFS Artemisia 1,
        Essays1743 1, Quattrocento 1, Arapey 1, Averia Serif GWF 1, Roboto Slab 1, Prociono 1,
        CMU Concrete 1, Verana 1, CMU Classical Serif 1, Theano Didot 2, Theano Modern 3,
        Theano Old Style 2, IM FELL English 2, Libre Bodoni 2, GFS Bodoni 2, Ibarra Real Nova 2,
        Playfair Display 1, Coelacanth 1, Clara 1, fbb 2, Cochineal 2, Crimson Pro 2, Alegreya 1,
        Libre Baskerville 2, Libre Caslon Text 2, BaskervilleF 2, Merriweather 2, Noto Serif 2,
        Source Serif Pro 2, Spectral 1, Heuristica 2, IBM Plex Serif 1, Cormorant Garamond 1,
        Arvo 1, Bitter 1, QTBodini 2, QTCaslan 1, QTOldGoudy 1, QTGaromand 1, QTKorrin 1,
        QTSchoolCentury 1, QTFrizQuad 1, QTWeise 1, QTKooper 1, QTAgateType 1, QTBengal 1""",
    "sans": """Nimbus Sans 20, Liberation Sans 18, Nimbus Sans Narrow 7, Carlito 6, Open Sans 4,
        Lato 3, Roboto 3, Roboto Condensed 2, DejaVu Sans 3, Tahoma 2, URW Gothic 2, Inter 1,
        Gillius ADF 2, Universalis ADF Std 2, PT Sans 2, PT Sans Narrow 1, Cabin 1, Karla 1,
        Clear Sans 1, League Spartan 2, Quicksand Medium 1, Dosis 1, Manrope 1, Cantarell 1,
        Linux Biolinum O 2, Latin Modern Sans 1, Routed Gothic 1, Routed Gothic Narrow 1, Go 1,
        Yanone Kaffeesatz 1, Open Sans Condensed 1, Verana Sans 1, Oxygen-Sans 1, Comic Neue 1,
        Source Sans Pro 3, Libre Franklin 3, Montserrat 3, Fira Sans 2, Noto Sans 2, Nunito 1,
        Raleway 1, IBM Plex Sans 1, IBM Plex Sans Condensed 1, Chivo 1, Josefin Sans 1, Iwona 1,
        Cooper Hewitt 1, Merriweather Sans 1, Mukta 1, Rosario 1, QTFuture 2, QTEurotype 1,
        QTFrank 2, QTFrankHeavy 1, QTHelvetCnd 2, QTHelvet-Black 1, QTHelvetCnd-Black 1,
        QTAncientOlive 1, QTEraType 1, QTVagaRound 1, QTOptimum 1""",
    "typewriter": """Nimbus Mono PS 8, Courier Prime 8, FreeMono 4, GNUTypewriter 6,
        Liberation Mono 3, CMU Typewriter Text 4, Latin Modern Mono Light 3, Go Mono 2,
        Latin Modern Mono Light Cond 1, Latin Modern Mono Prop 1, Linux Libertine Mono O 2,
        Courier Prime Sans 2, Courier Prime Code 1, DejaVu Sans Mono 2, PT Mono 1, Inconsolata 1,
        Anonymous Pro 1, Oxygen Mono 1, OCR B 1, OCRA 1, IBM 3270 1, DotGothic16 1,
        QTLetterGoth 8, QTPristine 9, Courier 10 Pitch 7, Tlwg Typist 2, KpMono 1,
        IBM Plex Mono 1, Source Code Pro 1, Roboto Mono 1, Fira Mono 1""",
    "script": """DkgHandwriting 2, Breip 2, Rufscript 2, Dancing Script 2, Kristi 1, Steve 1,
        Delphine 1, Z003 2, Comic Neue 2, Purisa 3, Klee One 1, Yusei Magic 1, QTTechtone 2,
        QTHandwriting 2, QTCasual 1, QTFlorencia 1, Kaushan Script 1, QTSlogantype 1""",
    "hand": """DkgHandwriting 4, Breip 4, Rufscript 4, Dancing Script 2, Kristi 2, Steve 3,
        Delphine 3, Comic Neue 1, Purisa 4, Klee One 1, Yusei Magic 1, QTTechtone 1, QTCasual 1,
        QTHandwriting 3, QTFlorencia 1, Because We Build 2, Because We Connect 2, femkeklaver 2,
        Because We Create 2, Because We Learn 2, Because We Mentor 2, Because We Organize 2,
        Ecolier_court 3, SetoFont 3, kiloji - P 3, YOzSP 3, YOzC 1, Tomson Talks 1""",
    "foreign": "FreeSerif 8, DejaVu Sans 4, Liberation Serif 2, Liberation Sans 1, Klee One 2",
}
_UNREADABLE_STYLE = re.compile("Hairline|Thin|Extra ?Light|Initials|Outline|Inverted")
_BOLD_STYLE = re.compile("bold|black|heavy|demi", re.IGNORECASE)
_ITALIC_STYLE = re.compile("italic|oblique|slanted", re.IGNORECASE)


@dataclass(frozen=True)
class Glyph:
    coverage: Array
    #: Pixels from the pen, which is on the baseline, to the top left of `coverage`.
    left: int
    top: int
    advance: float


class Typeface:
    """One font file, scaled to `MASTER_HEIGHT`."""

    def __init__(self, path: Path, index: int, style: str, *, square: bool = False) -> None:
        """`index` counts within a collection. A `square` face is sized by its ideographs."""
        self.path, self._index, self._square = path, index, square
        self.bold = bool(_BOLD_STYLE.search(style))
        self.italic = bool(_ITALIC_STYLE.search(style))
        self._glyphs: dict[tuple[str, bool], Glyph | None] = {}

    @cached_property
    def _codes(self) -> frozenset[int]:
        with TTFont(self.path, lazy=True, fontNumber=self._index) as font:
            return frozenset(font.getBestCmap() or ())

    @cached_property
    def _fonts(self) -> tuple[ImageFont.FreeTypeFont, ImageFont.FreeTypeFont]:
        """At full size, and at the size of small capitals and superscripts."""
        probe = _font(self.path, self._index, 200)
        capital, lower = (-probe.getbbox(letter, anchor="ls")[1] for letter in "Hx")
        # Both heights count, since a line may show either alone.
        size = 200 * MASTER_HEIGHT / ((capital + lower / 0.68) / 2)
        size = _SQUARE * MASTER_HEIGHT if self._square else size
        return probe.font_variant(size=size), probe.font_variant(size=0.74 * size)

    def has(self, character: str) -> bool:
        return ord(character) in self._codes

    def glyph(self, character: str, *, small: bool = False) -> Glyph | None:
        """None where the font lacks the character."""
        key = character, small
        if key not in self._glyphs:
            self._glyphs[key] = (
                _draw(self._fonts[small], character) if self.has(character) else None
            )
        return self._glyphs[key]


def _font(path: Path, index: int, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, index, layout_engine=ImageFont.Layout.BASIC)


def _draw(font: ImageFont.FreeTypeFont, character: str) -> Glyph | None:
    try:
        left, top, right, bottom = map(int, font.getbbox(character, anchor="ls"))
        image = Image.new("L", (max(right - left, 1), max(bottom - top, 1)))
        ImageDraw.Draw(image).text((-left, -top), character, 255, font, anchor="ls")
    except OSError:  # An outline too intricate for FreeType.
        return None
    coverage = np.asarray(image)
    if character != " " and not coverage.any():
        return None
    return Glyph(coverage, left, top, font.getlength(character))


class Family:
    def __init__(self, genre: str, faces: list[Typeface]) -> None:
        self.genre, self._faces = genre, faces

    def face(self, random: Random, *, bold: bool = False, italic: bool = False) -> Typeface:
        """One of the faces closest to the style."""
        misses = [(face.bold != bold) + 2 * (face.italic != italic) for face in self._faces]
        fewest = min(misses)
        return random.choices(self._faces, [miss == fewest for miss in misses])[0]


def _installed(folders: Iterable[Path]) -> Iterator[tuple[str, Path, int, str]]:
    """The family, file, place in the file and style of each readable face."""
    for path in sorted(path for folder in folders for path in folder.rglob("*.[ot]t[fc]")):
        for index in count():
            try:
                font = _font(path, index, 100)
                has_small_letters = font.getbbox("p", anchor="ls")[3] > 3
            except OSError:  # A bitmap font, or the end of the file's faces.
                break
            name, style = (part or "" for part in font.getname())
            if has_small_letters and not _UNREADABLE_STYLE.search(style):
                yield name, path, index, style


class Catalogue:
    """The known families among the fonts under `folders`, and those named for another script."""

    def __init__(
        self, folders: Iterable[Path], script: Sequence[str] = (), *, square: bool = False
    ) -> None:
        faces, own = defaultdict(list), defaultdict(list)
        for name, *face in _installed(folders):
            faces[name].append(Typeface(*face))  # type: ignore[arg-type]
            if name in script:
                own[name].append(Typeface(*face, square=square))  # type: ignore[arg-type]
        if missing := sorted(set(script) - set(own)):
            raise InputError(f"no font of the family {', '.join(missing)} is installed")
        #: Empty for Latin.
        self.script = [Family("sans", own[name]) for name in script]
        self._families: dict[str, list[Family]] = defaultdict(list)
        for genre, listing in _FAMILIES.items():
            for entry in listing.split(","):
                name, _, weight = entry.strip().rpartition(" ")
                if name in faces:
                    self._families[genre] += [Family(genre, faces[name])] * int(weight)
        if not self._families:
            raise InputError("no known font is installed: docs/training.md lists the packages")
        #: Stands in for the symbols that a face lacks.
        self.symbols = Family("sans", faces.get("DejaVu Sans") or next(iter(faces.values())))

    def family(self, random: Random, **genre_weights: float) -> Family:
        genre = random.choices(list(genre_weights), list(genre_weights.values()))[0]
        return random.choice(self._families.get(genre) or next(iter(self._families.values())))
