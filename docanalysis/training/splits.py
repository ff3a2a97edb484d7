"""Which part of a data set an imported record joins."""

from collections.abc import Collection
from fnmatch import fnmatchcase

SPLITS = "train", "val", "dev", "test"


def split_of(given: str, document: str, held_out: Collection[str]) -> str:
    named = any(fnmatchcase(document, pattern) for pattern in held_out)
    return "val" if given == "train" and named else given
