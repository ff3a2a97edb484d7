"""What the CRNN learns from: the labelled strips in the database."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from sqlalchemy import Engine, select
from torch import Tensor, nn

from docanalysis.arrays import Array, Grey
from docanalysis.errors import DatabaseError
from docanalysis.files import write_atomically
from docanalysis.runtime import NETWORK, describe
from docanalysis.store.tables import Dataset, LabelledLine
from docanalysis.text.ctc import COLUMNS_PER_FRAME, IDEOGRAPH, Alphabet, collapsed
from docanalysis.text.strips import STRIP_ROWS, stack_strips
from docanalysis.text.vocabulary import VOCABULARY, Vocabulary
from docanalysis.training.holdings import line_texts
from docanalysis.training.networks.crnn import CRNN
from docanalysis.training.networks.export import Graph, image_graph
from docanalysis.training.networks.ideographs import IdeographCRNN
from docanalysis.training.networks.loop import Run
from docanalysis.training.recipes import Recipe
from docanalysis.training.rehearsal import LINES, REHEARSAL, load_rehearsal, save_rehearsal
from docanalysis.training.synthesis.phrases import ALPHABET
from docanalysis.training.synthesis.wear import decode, encode, noise, resample

#: Lines are batched with others within this many columns of their width.
_BUCKET = 32
#: Training starts on short lines, whose alignment CTC finds sooner.
_SHORT_STEPS, _SHORT_COLUMNS = 250, 160
_VALIDATION_LINES = 200


class TextTask:
    def __init__(self, engine: Engine, recipe: Recipe, parent: Path | None = None) -> None:
        self._engine, self._seed, self._recipe = engine, recipe.seed, recipe.network
        self._parent = parent if recipe.tuning else None
        sets = {name: self._ids_and_widths(name, "train") for name in self._recipe.data}
        if empty := [name for name, rows in sets.items() if not len(rows)]:
            raise DatabaseError(f"the database has no training lines in {', '.join(empty)}")
        self._sets, shares = sets, self._recipe.data
        #: Lines that the parent carries. Their ids count down from -1.
        self._rehearsed = load_rehearsal(parent) if parent and self._recipe.rehearsal else []
        own = (1 - self._recipe.rehearsal) / sum(shares.values())
        parts = [(rows, own * shares[name]) for name, rows in sets.items()]
        if len(self._rehearsed) > _VALIDATION_LINES:
            parts.append((self._rehearsed_rows()[_VALIDATION_LINES:], self._recipe.rehearsal))
        ids, columns = np.concatenate([rows for rows, _ in parts]).T
        weights = np.concatenate([np.full(len(rows), share / len(rows)) for rows, share in parts])
        widths = -(-columns // _BUCKET) * _BUCKET
        self._buckets = {
            int(width): (ids[widths == width], np.cumsum(weights[widths == width]))
            for width in np.unique(widths)
        }
        alphabet = Alphabet.described(describe(parent)) if parent else Alphabet(ALPHABET)
        if self._recipe.new_characters:
            alphabet = alphabet.extended(set().union(*line_texts(engine, list(sets))))
        self._alphabet = alphabet
        self._ideographs = {own: number for number, own in enumerate(alphabet.ideographs)}
        self.network = self._new_network(alphabet)

    def _new_network(self, alphabet: Alphabet) -> nn.Module:
        shape = len(alphabet), self._recipe.preset
        if alphabet.ideographs:
            return IdeographCRNN(*shape, alphabet.encode(IDEOGRAPH)[0], len(alphabet.ideographs))
        return CRNN(*shape)

    def write_companions(self, folder: Path) -> None:
        """The counts of its words, and the lines that it carries for later tuning."""
        vocabulary = Vocabulary.from_texts(line_texts(self._engine, list(self._sets)))
        if self._parent:
            vocabulary += Vocabulary.load(self._parent / VOCABULARY)
        vocabulary.save(folder / VOCABULARY)
        if self._parent and (self._parent / REHEARSAL).exists():
            write_atomically(folder / REHEARSAL, (self._parent / REHEARSAL).read_bytes())
            return
        # Never real lines, which would pass on a user's documents with the model.
        with self._engine.connect() as connection:
            synthetic = set(connection.scalars(select(Dataset.name).where(Dataset.synthetic)))
        shares = {name: share for name, share in self._recipe.data.items() if name in synthetic}
        random, ids = Random(self._seed), []
        for name, share in shares.items():
            own, count = self._sets[name][:, 0].tolist(), LINES * share / sum(shares.values())
            ids += random.sample(own, min(round(count), len(own)))
        if ids:
            save_rehearsal(self._fetch(random.sample(ids, len(ids))), folder)

    def description(self) -> dict[str, Any]:
        return {"alphabet": self._alphabet.characters, "ideographs": self._alphabet.ideographs}

    def graphs(self, network: nn.Module) -> dict[str, Graph]:
        return {NETWORK: image_graph(network, self.batch, self._recipe.steps)}

    def batch(self, step: int) -> tuple[Tensor, ...]:
        random = Random(f"{self._seed} {step}")
        widths = [
            w for w in self._buckets if step >= _SHORT_STEPS or self._parent or w <= _SHORT_COLUMNS
        ]
        widths = widths or list(self._buckets)
        width = random.choices(widths, [w * self._buckets[w][1][-1] for w in widths])[0]
        ids, cumulative = self._buckets[width]
        count = max(2, self._recipe.batch_pixels // (STRIP_ROWS * width))
        draws = np.searchsorted(
            cumulative, [random.random() * cumulative[-1] for _ in range(count)]
        )
        lines = self._fetch(ids[draws].tolist())
        strips = [s if len(s) == STRIP_ROWS else _varied(random, s, width) for s, _ in lines]
        if self._ideographs:  # Newspapers come at seven pixels to a character.
            strips = [_coarsened(random, s) if random.random() < 0.12 else s for s in strips]
        labels = [self._alphabet.encode(text) for _, text in lines]
        # A line with more characters than its frames can hold has no alignment, and no loss.
        ideographs = [
            self._ideographs[character]
            for (_, text), own in zip(lines, labels, strict=True)
            if self._ideographs and _least_frames(own) <= width // COLUMNS_PER_FRAME
            for character in text
            if character in self._ideographs
        ]
        return (
            torch.from_numpy(stack_strips(strips, width)),
            torch.tensor([label for line in labels for label in line], dtype=torch.long),
            torch.tensor([len(line) for line in labels]),
            torch.tensor(ideographs, dtype=torch.long),
        )

    def loss(self, run: Run, *batch: Tensor) -> Tensor:
        ink, labels, lengths, ideographs = batch
        output, logits = run(ink, labels, lengths) if self._ideographs else (run(ink), None)
        total = ctc_total(output, labels, lengths)
        if logits is not None:
            total = total + nn.functional.cross_entropy(logits, ideographs, reduction="sum")
        return per_character(total, output)

    def validate(self, run: Run) -> dict[str, float]:
        """Character error in %, on the `val` lines of each of the recipe's sets that has some."""
        figures = {}
        held_out = {name: self._ids_and_widths(name, "val") for name in self._recipe.data}
        for name, rows in (
            held_out | {"rehearsal": self._rehearsed_rows()[:_VALIDATION_LINES]}
        ).items():
            rows = rows[:: 1 + len(rows) // (_VALIDATION_LINES + 1)]
            edits = characters = 0
            for start in range(0, len(rows), 16):
                strips, texts = zip(*self._fetch(rows[start : start + 16, 0].tolist()), strict=True)
                ink = stack_strips([resample(strip, STRIP_ROWS / len(strip)) for strip in strips])
                output = run(torch.from_numpy(ink))
                lines, choices, _ = (
                    output if self._ideographs else (output, torch.zeros(0, 1), None)
                )
                likeliest = iter(choices[:, 0].tolist())
                for scores, text in zip(lines.cpu(), texts, strict=True):
                    read = self._alphabet.spelt(collapsed(scores.numpy().argmax(1))[0], likeliest)
                    edits += Levenshtein.distance(read.strip(), text)
                    characters += len(text)
            if characters:
                figures[name] = 100 * edits / characters
        return figures

    def _rehearsed_rows(self) -> Array:
        rows = [(~number, strip.shape[1]) for number, (strip, _) in enumerate(self._rehearsed)]
        return np.array(rows, int).reshape(-1, 2)

    def _ids_and_widths(self, dataset: str, split: str) -> Any:
        query = (
            select(LabelledLine.id, LabelledLine.strip_columns)
            .join(Dataset)
            .where(Dataset.name == dataset, LabelledLine.split == split)
            .where(LabelledLine.strip_columns.is_not(None))
            .order_by(LabelledLine.strip_columns, LabelledLine.id)
        )
        with self._engine.connect() as connection:
            return np.fromiter(map(tuple, connection.execute(query)), np.dtype((int, 2)))

    def _fetch(self, ids: Sequence[int]) -> list[tuple[Grey, str]]:
        line = LabelledLine
        with self._engine.connect() as connection:
            rows = connection.execute(
                select(line.id, line.strip, line.text).where(line.id.in_(ids))
            )
            found = {row.id: (decode(row.strip), row.text) for row in rows}
        return [self._rehearsed[~number] if number < 0 else found[number] for number in ids]


def ctc_total(scores: Tensor, labels: Tensor, lengths: Tensor) -> Tensor:
    frames = torch.full_like(lengths, scores.shape[1])
    return nn.functional.ctc_loss(
        scores.transpose(0, 1), labels, frames, lengths, reduction="sum", zero_infinity=True
    )


def per_character(total: Tensor, scores: Tensor) -> Tensor:
    """A batch's loss, for about one character of twelve columns."""
    return total / (scores[..., 0].numel() * COLUMNS_PER_FRAME / 12)


def _least_frames(labels: Sequence[int]) -> int:
    return len(labels) + sum(first == second for first, second in pairwise(labels))


def _coarsened(random: Random, strip: Grey) -> Grey:
    small = decode(encode(resample(strip, random.uniform(0.27, 0.38)), random.randint(55, 95)))
    return cv2.resize(small, strip.shape[::-1])


def _varied(random: Random, strip: Grey, widest: int) -> Grey:
    """A real strip, stored larger than it is read, as another scan of it might look."""
    rows, columns = strip.shape
    zoom = random.lognormvariate(0, 0.07)
    lift = 0.6 * rows * (1 - zoom) + random.gauss(0, 0.03 * rows)
    slant, tilt = random.gauss(0, 0.05), random.gauss(0, 0.04 * rows) / columns
    move = np.array([[1, slant, -slant * rows / 2], [tilt, zoom, lift - tilt * columns / 2]])
    strip = cv2.warpAffine(strip, move, (columns, rows), borderMode=cv2.BORDER_REPLICATE)
    if random.random() < 0.3:
        changed = random.choice([cv2.erode, cv2.erode, cv2.dilate])(
            strip, np.ones((2, 2), np.uint8)
        )
        strip = cv2.addWeighted(strip, 0.25, changed, 0.75, 0)
    if random.random() < 0.35:
        ink: Array = cv2.blur(strip, (3, 3)).astype(np.float32)
        paper, black = float(np.median(ink)), float(ink.min())
        ink = (paper - ink) / max(paper - black, 20)
        ink *= 1 + noise(random, ink.shape, random.uniform(2, 12)) * random.uniform(0, 0.25)
        ink = (ink - random.uniform(0.25, 0.5)) * random.uniform(1.5, 8) + 0.5
        strip = cv2.convertScaleAbs(1 - ink.clip(0, 1), alpha=255)
    if random.random() < 0.3:
        strip = resample(strip, random.uniform(0.26, 0.55))
    natural = columns * STRIP_ROWS / rows
    size = max(1, min(widest, round(natural * random.uniform(0.85, 1.08)))), STRIP_ROWS
    return cv2.resize(
        strip, size, interpolation=cv2.INTER_AREA if len(strip) > 32 else cv2.INTER_LINEAR
    )
