"""Which part of a data set a document joins."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from docanalysis.store.tables import SAMPLE_TABLES, Dataset

SPLITS = "train", "val", "dev", "test"
_SPELLINGS = {split: split for split in SPLITS} | {
    "training": "train",
    "valid": "val",
    "validation": "val",
    "testing": "test",
}
_NUMBER = re.compile(r"[-_ ]?\d+$")
_TEST = re.compile(r"((?<![a-zA-Z])test|Test|(?<![A-Z])TEST(?![A-Z]))(s|ing|set|data)?(?![a-z])")
_DOCUMENTS_FOR_ONE_VAL = 10


def named_split(names: Iterable[str]) -> str | None:
    """That of the first name that ends in one's, as `scans_dev` and `test2014` do."""
    words = (re.split("[-_ ]", _NUMBER.sub("", name.lower()))[-1] for name in names)
    return next(filter(None, map(_SPELLINGS.get, words)), None)


def speaks_of_testing(name: str) -> bool:
    return bool(_TEST.search(name))


class Splits:
    def __init__(self, session: Session, dataset: Dataset, held_out: Collection[str]) -> None:
        self._session, self._dataset, self._held_out = session, dataset, held_out
        self._known: dict[str, str] = {}
        self._held_before = set[str]()
        #: The records of each document whose split this import chose.
        self._chosen = Counter[str]()
        for table in SAMPLE_TABLES:
            query = select(table.name, table.document, table.split).filter_by(dataset_id=dataset.id)
            for name, document, split in session.execute(query.distinct().order_by(table.split)):
                self._known.setdefault(document, split)
                if split == "val" and named_split((name or "").split("/")[:-1]) == "train":
                    self._held_before.add(document)

    def place(self, document: str, given: str | None) -> str:
        """For a record that is being added."""
        if given is None and (document in self._chosen or document not in self._known):
            self._chosen[document] += 1
        drawn = "train" if _lot(document) % _DOCUMENTS_FOR_ONE_VAL else "val"
        split = given or self._known.get(document, drawn)
        split = "val" if split == "train" and self._is_held(document) else split
        self._known.setdefault(document, split)
        return split

    def settle(self) -> list[str]:
        """Holds out stored documents too, and sees that `train` and `val` each have one.

        Returns the stored documents that were held out.
        """
        held = [d for d in self._documents("train") if self._is_held(d)] if self._held_out else []
        for document in held:
            self._move(document, "train", "val")
        free = [document for document in self._chosen if not self._is_held(document)]
        free.sort(key=lambda document: (self._chosen[document], _lot(document)))
        if free and not self._documents("train"):
            self._move(free.pop(), "val", "train")
        if free and not self._documents("val") and len(self._documents("train")) > 1:
            self._move(free[0], "train", "val")
        self._session.commit()
        return held

    @property
    def documents(self) -> Collection[str]:
        return self._known.keys()

    def _is_held(self, document: str) -> bool:
        named = any(fnmatchcase(document, pattern) for pattern in self._held_out)
        return named or document in self._held_before

    def _documents(self, split: str) -> list[str]:
        own = {"dataset_id": self._dataset.id, "split": split}
        queries = (select(table.document).filter_by(**own).distinct() for table in SAMPLE_TABLES)
        return sorted({name for query in queries for name in self._session.scalars(query)})

    def _move(self, document: str, source: str, target: str) -> None:
        own = {"dataset_id": self._dataset.id, "document": document, "split": source}
        for table in SAMPLE_TABLES:
            self._session.execute(update(table).filter_by(**own).values(split=target))


def _lot(document: str) -> int:
    return int.from_bytes(hashlib.sha256(document.encode()).digest()[:8])
