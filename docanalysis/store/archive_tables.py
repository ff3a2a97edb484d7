"""What batches have read. Every change here needs a migration in `db/versions`.

The table `page_words`, the full-text index, differs by database and is in `archive/search.py`.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, Index, Text, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from docanalysis.store.tables import Base

PENDING, DONE, FAILED = "pending", "done", "failed"


class Scan(Base):
    """A file's content. Copies of one file are read once."""

    __tablename__ = "scans"

    sha256: Mapped[str] = mapped_column(unique=True)
    page_count: Mapped[int]


class InputFile(Base):
    __tablename__ = "files"

    #: Absolute, in the file system's own bytes, which need not be UTF-8.
    path: Mapped[bytes] = mapped_column(unique=True)
    #: Within the batch's folder, for people to read.
    name: Mapped[str]
    size: Mapped[int] = mapped_column(BigInteger)
    #: Its times of change. While these and its size stay, so does its content.
    stamp: Mapped[str]
    #: None if it failed or is no scan.
    scan_id: Mapped[int | None] = mapped_column(ForeignKey("scans.id"), index=True)
    #: Why it could not be opened, or its results not be written.
    error: Mapped[str | None] = mapped_column(index=True)
    #: The absolute path that its results' names start with.
    output: Mapped[bytes] = mapped_column(index=True)
    #: By format: each file's suffix, size, SHA-256 and page. Null for a format that is out of date.
    written: Mapped[dict[str, Any]]


class ModelSet(Base):
    __tablename__ = "model_sets"

    #: A JSON object of each model's checksum.
    checksums: Mapped[str] = mapped_column(Text, unique=True)


class Reading(Base):
    """The state of one page."""

    __tablename__ = "readings"
    __table_args__ = (
        UniqueConstraint("scan_id", "number"),
        Index("ix_readings_review", "state", "confidence"),
    )

    scan_id: Mapped[int] = mapped_column(ForeignKey("scans.id"))
    number: Mapped[int]
    state: Mapped[str]
    error: Mapped[str | None]
    confidence: Mapped[float | None]
    model_set_id: Mapped[int | None] = mapped_column(ForeignKey("model_sets.id"))
    #: Whether it has corrections that the files of results lack.
    unexported: Mapped[bool] = mapped_column(server_default=false(), index=True)


class Graph(Base):
    """Apart from its reading, so that counting pages does not have to pass over it."""

    __tablename__ = "graphs"

    id: Mapped[int] = mapped_column(ForeignKey("readings.id"), primary_key=True, sort_order=-1)
    #: A page of the layout graph's JSON, with its corrections.
    graph: Mapped[str] = mapped_column(Text)
    #: The same without them, if it has any.
    machine: Mapped[str | None] = mapped_column(Text)


class Doubt(Base):
    """A line or formula that nobody has looked at yet. These rows are the queue for review."""

    __tablename__ = "doubts"
    __table_args__ = (Index("ix_doubts_queue", "confidence", "id"),)

    reading_id: Mapped[int] = mapped_column(ForeignKey("readings.id"), index=True)
    #: Its id in the page's graph.
    node: Mapped[str]
    confidence: Mapped[float]


class Correction(Base):
    """What a person said of a place on a page. It outlives every reading of that page."""

    __tablename__ = "corrections"
    __table_args__ = (Index("ix_corrections_page", "sha256", "page"),)

    #: The scan's.
    sha256: Mapped[str]
    page: Mapped[int]
    #: `text`, `latex` or `kind`.
    field: Mapped[str]
    #: The line or region as it was read, which gives the place.
    node: Mapped[dict[str, Any]]
    machine: Mapped[str] = mapped_column(Text)
    value: Mapped[str] = mapped_column(Text)
    #: UTC.
    made: Mapped[datetime]
