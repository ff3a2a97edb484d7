"""Chooses the CRNN for a page: the one for Latin, unless another script's reads it better."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from docanalysis.arrays import Grey
from docanalysis.runtime import TEXT, text_model, text_models
from docanalysis.text.reader import LineReader, LineReading
from docanalysis.text.strips import Track

#: The Latin model reads another script less confidently than this, and not as known words.
_POOR, _UNFAMILIAR = 0.85, 0.55
#: The share of a page's text, by length, that must read poorly before other scripts are tried.
_SUSPECT_SHARE = 0.15
_LINES_TRIED = 3
#: Text heights.
_SHORTEST = 2.5
#: Letters that only another model knows, and that it must read this confidently.
_ENOUGH_LETTERS, _CONVINCING = 2, 0.75
#: The least confidence and familiarity of a line that needs no second reading.
_SETTLED = 0.97


class Readers:
    """Models for other scripts are loaded when a page first needs them."""

    def __init__(self, models: Path | None, language: str | None = None, threads: int = 1) -> None:
        self._reader = cache(lambda name: LineReader.named(name, models, threads))
        self._first = self._reader(text_model(language, models))
        self._others = [] if language else [name for name in text_models(models) if name != TEXT]

    def read(
        self, page: Grey, lines: Sequence[Sequence[Track]]
    ) -> tuple[LineReader, list[LineReading]]:
        """As `LineReader.read`, with the reader that suits the page."""
        readings = self._first.read(page, lines)
        if (other := self._better(page, readings)) is None:
            return self._first, readings
        again = [
            index
            for index, own in enumerate(readings)
            if min(own.confidence, own.familiarity) < _SETTLED
        ]
        for index, new in zip(again, other.read(page, [lines[n] for n in again]), strict=True):
            readings[index] = new
        return other, readings

    def _better(self, page: Grey, readings: Sequence[LineReading]) -> LineReader | None:
        lengths = [own.track.length / own.track.text_height for own in readings]
        poor = [
            index
            for index, own in enumerate(readings)
            if own.confidence < _POOR
            and own.familiarity < _UNFAMILIAR
            and lengths[index] > _SHORTEST
        ]
        if sum(lengths[index] for index in poor) <= _SUSPECT_SHARE * sum(lengths):
            return None
        longest = sorted(poor, key=lengths.__getitem__)[-_LINES_TRIED:]
        tracks = [readings[index].track for index in longest]
        found = {}
        for reader in map(self._reader, self._others):
            tried = reader.read(page, [[track, track.upside_down()] for track in tracks])
            found[reader] = sum(map(self._own_letters, tried))
        enough = max(_ENOUGH_LETTERS, sum(lengths[index] for index in longest) / 8)
        return max((own for own in found if found[own] >= enough), key=found.get, default=None)  # type: ignore[arg-type]

    def _own_letters(self, reading: LineReading) -> int:
        letters = [c for c in reading.text if c.isalpha() and not self._first.alphabet.spells(c)]
        return len(letters) * (reading.confidence > _CONVINCING and reading.familiarity > 0.3)
