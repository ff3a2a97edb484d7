"""What synthetic lines say: prose, loose words, and the numbers and labels of forms and tables."""

import copy
import gzip
import lzma
import string
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

from docanalysis.errors import InputError
from docanalysis.text.ctc import FORMULA
from docanalysis.training.synthesis.typesetting import SUBSCRIPT, SUPERSCRIPT, TABBED

ALPHABET = (
    " "
    + string.ascii_letters
    + string.digits
    + string.punctuation
    + "ÀÁÂÃÄÇÈÉÊËÌÍÎÏÑÒÓÔÕÖÙÚÛÜÆŒàáâãäåçèéêëìíîïñòóôõöøùúûüÿßæœ"
    + "‘’“”„«»–—¡¿•°ºª§¶†‡©®™€£¥¢±×÷≤≥≈→½¼¾☐☑αβγδεθλμπσΔΣΩ"
    + FORMULA
)
_RARE = ALPHABET[63:-1]

_OFFICE_WORDS = """account address agency agreement amount analysis annual application approval
approved area assets attached attention authorized average balance bank board budget business
capital cash category change charge city client code comments committee company completed
confidential contact contract copy corporation cost country county court credit current customer
data date days delivery department description details director distribution district division
document due effective employee equipment estimate exhibit expenses facsimile fax federal fee figure
file final financial fiscal following form from fund general gross group income index information
initials insurance interest international invoice issue item length level limited list location
mail management manager manufacturer market material meeting member memorandum message method month
name national net no note number office operating order organization original other page pages paid
payment percent performance period phone plan please policy prepared president price product program
project proposal public purchase purpose quality quantity quarter rate reason received record
reference region remarks report request required research results return revenue review revised
sales sample schedule section sender service share sheet signature size source special standard
state statement status street study subject suite summary supplier system table tax technical
telephone test time title to total type unit value version volume weight year yes of and for by the
per if"""
_MONTHS = "January February March April May June July August September October November December"
_UNITS = "mm cm m km mg g kg ml mL lbs. oz. ft in. % °C °F Hz kW μm ppm min hrs a.m. p.m. AM PM M K"
_ABBREVIATIONS = """Mr. Mrs. Ms. Dr. Prof. Inc. Ltd. Co. Corp. Dept. No. Vol. pp. Fig. St. Ave. Jr.
U.S. N.Y. D.C. P.O. N/A cc: Re: RE: Attn: Ref. Tel. Ext. etc. e.g. i.e. vs. & M. Mme Sr. D.
Nr. Fr."""
# 9 is any digit, 1 any but zero, A a capital, a a small letter.
_NUMBER_PATTERNS = """0 0 9 9 1 19 19 199 1,999 19,999 199,999 1,999,999 9.9 19.9 9.99 19.99
199.9 0.999 .99 $1.99 $19.99 $199 $1,999 $19,999.99 $199,999 £19 €19,99 19% 1% 19.9% 9.99% (19)
(1,999) (9.9) (19.9%) -9.9 -19.99 +9.9% 1.999,99 19-19 19–19 199–199 1/1 1:99 19:99 #199 #9999
99999 999999 99999999 9999999999 99999-9999 199-9999 199-199-9999 (199)_199-9999 199/199-9999
A-19 AA-999 A99
AAA AA AAAA AAA-9999 9999-A 99-999 A9A99 AA999999 1A 1a 1.1 1.1.1 [19] [1,19] §_19 1st 2nd 3rd 1th
9.9x A&A A/A AA/aa AAA:aa 19_×_19 9.9_±_9.9 <9.99 >19 a_=_19 1½ 19°
AA$19 (AA$) (AAAA.A) 9999.99999 199.199.9999 Q1 (9) v1"""
_LIST_MARKS = "• • • • - – * 1. 1. 19. 1) (1) a) (a) a. A. 1.1 ☐ ☑ — [1]"


def read_text(path: Path) -> str:
    """A UTF-8 file, which may be compressed."""
    opener: Any = {".xz": lzma.open, ".gz": gzip.open, ".dz": gzip.open}.get(path.suffix, open)
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return unicodedata.normalize("NFC", file.read())
    except UnicodeError as error:
        raise InputError(f"{path}: is not UTF-8") from error
    except (OSError, EOFError, lzma.LZMAError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def read_words(path: Path) -> list[str]:
    """Without those beyond the alphabet."""
    known = frozenset(ALPHABET) - {FORMULA}
    words = (word.strip("_{}") for word in read_text(path).replace("…", "...").split())
    return [word for word in words if 0 < len(word) < 26 and word != "%" and known.issuperset(word)]


class Phrases:
    """Endless streams of words. Without files, they draw on a small office vocabulary."""

    def __init__(self, prose: Sequence[Path] = (), word_lists: Sequence[Path] = ()) -> None:
        self._office = _OFFICE_WORDS.split()
        self._prose = [words for path in prose if (words := read_words(path))] or [self._office]
        self._prose_weights = [len(words) ** 0.7 for words in self._prose]
        lists = [[word for word in read_words(path) if "'" not in word] for path in word_lists]
        self._lists = [words for words in lists if words] or [self._office]
        self._names = [word for word in self._lists[0] if word.istitle()] or ["Smith"]

    def with_prose(self, words: list[str]) -> "Phrases":
        """The same labels and numbers, but other prose."""
        other = copy.copy(self)
        other._prose, other._prose_weights = [words], [1]
        return other

    def prose(self, random: Random) -> Iterator[str]:
        words = random.choices(self._prose, self._prose_weights)[0]
        position, curly = random.randrange(len(words)), random.random() < 0.6
        while True:
            word = words[(position := position + 1) % len(words)]
            if curly:
                word = {'"': "“", "'": "‘"}.get(word[0], word[0]) + word[1:]
                word = word.replace("'", "’").replace('"', "”").replace("--", "—")
            yield word
            if word[-1] in ".," and random.random() < 0.03:
                yield SUPERSCRIPT + fill(random, random.choice("1 1 19 19 19 1,1 * † a".split()))

    def loose_words(self, random: Random) -> Iterator[str]:
        """Words in no order, so that the reader learns letters and not only the language."""
        words = random.choice(self._lists)
        while True:
            word = random.choice(words)
            yield _punctuated(random, word.capitalize() if random.random() < 0.2 else word)

    def symbols(self, random: Random) -> Iterator[str]:
        while True:
            pool = random.choice([ALPHABET[1:-1], ALPHABET[1:63], ALPHABET[27:63]])
            word, symbol = random.choice(self._lists[0]), random.choice(_RARE)
            yield from random.choice(
                [
                    ["".join(random.choices(pool, k=random.randint(1, 7)))],
                    [symbol, *number(random).split()],
                    [word + symbol],
                    [symbol + word],
                    [self._address(random)],
                    [word + random.choice(["*", "**", "’s", "'s"])],
                    [f"{{{word}}}", f"~{number(random)}".replace(" ", "")],
                    [
                        fill(random, random.choice(["A", "AA", "AaA", "a"])),
                        SUBSCRIPT + fill(random, "1"),
                    ],
                    [
                        fill(random, "19"),
                        SUPERSCRIPT + random.choice(["th", "th", "st", "nd", "e"]),
                    ],
                ]
            )

    def business(self, random: Random) -> Iterator[str]:
        """Labels, names, dates and amounts."""
        case = random.choice([str.upper, str.upper, str.title, str.title, str.lower])
        while True:
            label = case(self.label(random))
            yield from (label + random.choice(["", "", ":", ":", ".", ","])).split()
            if random.random() < 0.6:
                yield from self.value(random).split()

    def numbers(self, random: Random) -> Iterator[str]:
        while True:
            yield from (number(random) if random.random() < 0.8 else date(random)).split()

    def label(self, random: Random) -> str:
        def word() -> str:
            source = random.choice([self._office, self._office, self._lists[0], self._prose[0]])
            return random.choice(source).strip(string.punctuation) or "item"

        joint = random.choices([" ", "/", " & ", "-"], [30, 2, 1, 1])[0]
        words = joint.join(word() for _ in range(random.choice([1, 1, 2, 2, 3])))
        return random.choices([words, f"({words})", f"{words}(s)", f"{words} #"], [40, 3, 1, 1])[0]

    def value(self, random: Random) -> str:
        kind = random.random()
        if kind < 0.4:
            return number(random)
        if kind < 0.55:
            return date(random)
        if kind < 0.63:
            return f"{number(random)} {random.choice(_UNITS.split())}"
        if kind < 0.65:
            return self._address(random)
        first = random.choice([random.choice(_ABBREVIATIONS.split()), random.choice(self._names)])
        name = f"{random.choice([first, first, fill(random, 'A. A.'), fill(random, 'A.A.')])} "
        name += random.choice(["", "", fill(random, "A. ")]) + random.choice(self._names)
        return name.upper() if random.random() < 0.2 else name

    def _address(self, random: Random) -> str:
        first, second = (random.choice(self._lists[0]).lower() for _ in range(2))
        domain = f"{first}.{random.choice(['com', 'org', 'edu', 'gov', 'de', 'co.uk'])}"
        path = f"{random.choice(['http://', 'https://', 'https://www.'])}{domain}/{second}"
        return random.choice([f"www.{domain}", f"{second}@{domain}", path, f"{first}_{second}.pdf"])


def fill(random: Random, pattern: str) -> str:
    pools = {"9": string.digits + "0", "1": "1123456789", "_": " "}
    pools |= {"A": string.ascii_uppercase, "a": string.ascii_lowercase}
    return "".join(random.choice(pools.get(mark, mark)) for mark in pattern)


def number_pattern(random: Random) -> str:
    return random.choice(_NUMBER_PATTERNS.split())


def number(random: Random) -> str:
    if random.random() < 0.03:
        return random.choice(["", "", "X", "XX", "L"]) + random.choice(
            ["I", "II", "III", "IV", "VI"]
        )
    return fill(random, number_pattern(random))


def list_mark(random: Random) -> str:
    return TABBED + fill(random, random.choice(_LIST_MARKS.split()))


def date(random: Random) -> str:
    day, month, year = random.randint(1, 31), random.randint(1, 12), random.randint(1800, 2039)
    year = random.choice([year, random.randint(1940, 2029)])
    name, short = _MONTHS.split()[month - 1], f"{year % 100:02}"
    return random.choice(
        [
            f"{month}/{day}/{short}",
            f"{month:02}/{day:02}/{random.choice([short, year])}",
            f"{month}-{day}-{short}",
            f"{day}.{month}.{year}",
            f"{year}-{month:02}-{day:02}",
            f"{name} {day}, {year}",
            f"{name[:3].upper()} {day} {year}",
            f"{day} {name[:3]}. {year}",
            f"({year})",
            f"{year}",
        ]
    )


def _punctuated(random: Random, word: str) -> str:
    if random.random() < 0.75:
        return word
    form = (
        "_, _, _. _. _; _: _! _? (_) “_” \"_\" «_» „_“ ‘_’ ¿_? ¡_! _’s _'s l’_ d'_ [_] _- —_ _..."
    )
    return random.choice(form.split()).replace("_", word)
