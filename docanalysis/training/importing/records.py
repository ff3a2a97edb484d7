"""What every format is read into, and what becomes of it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import TypeAlias

from docanalysis.errors import InputError
from docanalysis.text.ctc import FORMULA

_INLINE_FORMULA = re.compile(r"\$[^$].*\$")


class Tally(Enum):
    ADDED = "added"
    UPDATED = "updated"
    PRESENT = "there already"
    REPEATED = "described twice"
    UNLABELLED = "unlabelled"


#: A string is a remark, which does not fail the import.
Outcome: TypeAlias = Tally | InputError | str


@dataclass(frozen=True)
class TrueLine:
    text: str
    #: x0, y0, x1, y1. It may be loose.
    box: Sequence[float]
    baseline: Sequence[Sequence[float]] | None = None
    #: An index into the page's regions.
    region: int | None = None
    #: Quarter turns clockwise of the text in the image. None if the file does not tell.
    turns: int | None = 0
    #: What a message calls it.
    id: str = ""


@dataclass(frozen=True)
class TrueRegion:
    kind: str
    box: Sequence[float]
    text: str | None = None
    order: int | None = None
    id: str = ""


@dataclass
class TruePage:
    lines: list[TrueLine] = field(default_factory=list)
    regions: list[TrueRegion] = field(default_factory=list)
    #: Whether every printed line is among `lines`.
    complete: bool = False
    text: str | None = None
    #: The width and height in the coordinates' units, where those may not be the image's pixels.
    size: tuple[float, float] | None = None
    #: For want of a size: how many of the coordinates' units make an inch.
    units_per_inch: float | None = None
    #: Quarter turns clockwise of the page in the image.
    turns: int = 0
    #: Whether every region is among `regions`, of the kinds that its set labels at all.
    regions_complete: bool = True


@dataclass(frozen=True)
class Scan:
    path: Path
    #: From 1, in a file of several pages.
    number: int | None = None


@dataclass(frozen=True, kw_only=True)
class Record:
    #: The file of ground truth.
    file: Path
    scan: Scan
    document: str
    #: None where neither a folder nor the file's name says.
    split: str | None
    #: Where the format fixes one. Other records are named after their image and its checksum.
    name: str | None = None


@dataclass(frozen=True, kw_only=True)
class PageRecord(Record):
    page: TruePage


@dataclass(frozen=True, kw_only=True)
class LineRecord(Record):
    text: str


Found: TypeAlias = PageRecord | LineRecord | Outcome


def name_taken(where: object) -> InputError:
    return InputError(
        f"{where}: the set has other labels under this name, and keeps those: give another --name"
    )


def tidied(text: str) -> str:
    """In NFC, with single spaces, and without control characters."""
    shown = (c for c in text if c.isspace() or unicodedata.category(c) not in ("Cc", "Cs"))
    return " ".join(unicodedata.normalize("NFC", "".join(shown).replace("\ufeff", "")).split())


def with_formula_marks(text: str, words: Iterable[str]) -> str:
    """The CRNN reads one character for an inline formula, where results have its LaTeX."""
    for word in words:
        if _INLINE_FORMULA.fullmatch(word):
            text = text.replace(word, FORMULA, 1)
    return text
