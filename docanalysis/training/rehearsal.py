"""Synthetic lines that a CRNN carries with it, so that further training does not make it forget."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from docanalysis.arrays import Grey
from docanalysis.files import write_atomically
from docanalysis.runtime import loading
from docanalysis.training.synthesis.wear import decode, encode

REHEARSAL = "rehearsal.npz"
LINES = 3000


def save_rehearsal(lines: Sequence[tuple[Grey, str]], folder: Path) -> None:
    images = [encode(strip, quality=65) for strip, _ in lines]
    np.savez_compressed(
        file := io.BytesIO(),
        images=np.frombuffer(b"".join(images), np.uint8),
        ends=np.cumsum([len(image) for image in images]),
        texts=np.array([text for _, text in lines]),
    )
    write_atomically(folder / REHEARSAL, file.getvalue())


def load_rehearsal(folder: Path) -> list[tuple[Grey, str]]:
    """None for a model that was trained on real lines alone."""
    if not (folder / REHEARSAL).exists():
        return []
    with loading(folder), np.load(folder / REHEARSAL, allow_pickle=False) as arrays:
        images = np.split(arrays["images"], arrays["ends"][:-1])
        texts = arrays["texts"].tolist()
        return [(decode(own.tobytes()), text) for own, text in zip(images, texts, strict=True)]
