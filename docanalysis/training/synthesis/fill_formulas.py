"""Adds synthetic formulas to a data set, in lots that depend only on its name and their number."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import repeat
from random import Random
from typing import Any, cast

import numpy as np
from sqlalchemy import Engine, func, insert, select
from sqlalchemy.orm import Session

from docanalysis.errors import DatabaseError, InputError
from docanalysis.formulas.parsing import parse_latex
from docanalysis.formulas.tree import Row, atoms, placed_tokens, row_of, tokens_of, without_fonts
from docanalysis.formulas.writing import to_latex
from docanalysis.store.tables import Dataset, LabelledFormula
from docanalysis.training.labelled_formulas import (
    formula_tokens,
    image_columns,
    ink_columns,
    stored_strokes,
)
from docanalysis.training.synthesis.forking import in_order
from docanalysis.training.synthesis.handwriting import Written
from docanalysis.training.synthesis.maths import invent_formula
from docanalysis.training.synthesis.recombination import InkBank
from docanalysis.training.synthesis.tex import typeset
from docanalysis.training.synthesis.variation import random_part, renamed

_LOT = 500
#: Pixels: the text height of typeset formulas, and the paper round them.
SET_HEIGHT, _BORDER = 24, 10
_MOST_TOKENS = 130


def fill_formulas(
    session: Session,
    dataset: Dataset,
    count: int,
    latex: Sequence[str],
    ink: Sequence[str],
    workers: int,
) -> Iterator[int]:
    """Yields the number reached. The second lot is for validation, from `val` LaTeX if any."""
    engine = cast(Engine, session.get_bind())
    own = LabelledFormula.dataset_id == dataset.id
    reached = session.execute(select(func.count()).where(own)).scalar_one()
    known = {
        split: [row_of(zip(t, repeat(None))) for t in formula_tokens(engine, latex, split)]
        for split in ("train", "val")
    }
    bank = (
        InkBank(aligned_inks(session, ink), list(map(without_fonts, known["train"])))
        if ink
        else None
    )
    name, common = dataset.name, {"dataset_id": dataset.id, "document": dataset.name}

    def lot(number: int) -> list[dict[str, Any]]:
        random, split = Random(f"{name} formulas {number}"), "val" if number == 1 else "train"
        made = _written(random, bank) if bank else _typeset(random, known[split] or known["train"])
        positions = range(number * _LOT, min((number + 1) * _LOT, count))
        return [
            common | {"split": split, "name": str(position)} | columns
            for position, columns in zip(positions, made, strict=False)
        ]

    lots = range(reached // _LOT, math.ceil(count / _LOT)) if reached < count else ()
    for rows in in_order(lot, lots, workers):
        del rows[: reached % _LOT]
        session.execute(insert(LabelledFormula), rows)
        session.commit()
        yield (reached := reached + len(rows))


def aligned_inks(session: Session, datasets: Sequence[str]) -> list[tuple[str, Written]]:
    query = select(LabelledFormula).join(Dataset).where(Dataset.name.in_(datasets))
    query = query.where(LabelledFormula.split == "train").order_by(LabelledFormula.id)
    inks = []
    for formula in session.scalars(query):
        if formula.strokes and formula.places:
            strokes = stored_strokes(formula.strokes)
            places = [numbers and [strokes[n] for n in numbers] for numbers in formula.places]
            row = row_of(zip(formula.tokens.split(), places, strict=True))
            if all(atom.place for atom in atoms(row)):
                inks.append((formula.document, Written(row, strokes)))
    if not inks:
        raise DatabaseError(f"no training ink in {', '.join(datasets)} has its symbols labelled")
    return inks


def _written(random: Random, bank: InkBank) -> Iterator[dict[str, Any]]:
    while True:
        with suppress(InputError):  # A lone dot or bar, which gives no size to go by.
            yield ink_columns(*bank.ink(random))


def _typeset(random: Random, known: Sequence[Row]) -> Iterator[dict[str, Any]]:
    while True:
        for count, display in ((_LOT * 17 // 20 + 5, True), (_LOT * 3 // 20, False)):
            rows = [_formula(random, known, display=display) for _ in range(count)]
            for one in typeset(random, rows, SET_HEIGHT, display=display):
                placed = placed_tokens(one.row)
                row = row_of((t, place and [p + _BORDER for p in place]) for t, place in placed)
                # Sixteen greys are enough, and take half the room.
                image = np.pad(255 - (one.coverage >> 4) * 17, _BORDER, constant_values=255)
                with suppress(InputError):
                    yield image_columns(row, image)


def _formula(random: Random, known: Sequence[Row], *, display: bool) -> Row:
    while True:
        if not known or random.random() < (0.2 if display else 0.6):
            row = invent_formula(random, "display" if display else "inline")
        else:
            row = random.choice(known)
            row = random_part(random, row) if not display or random.random() < 0.35 else row
            row = renamed(random, row, random.choice([0, 0.2, 0.5]))
        if len(tokens_of(row)) <= (_MOST_TOKENS if display else 30):
            with suppress(InputError):  # Renaming may have spelled a function's name.
                return parse_latex(to_latex(row))
