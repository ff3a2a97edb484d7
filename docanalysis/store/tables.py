"""The user's data. Every change here needs a migration in `db/versions`.

Boxes are [x0, y0, x1, y1] and baselines [[x, y], ...], in pixels of the page's image. The Bayes
modules' tables are derived from these, and are declared in `docanalysis.bayes.tables`.
"""

from datetime import datetime
from typing import Any, ClassVar

from sqlalchemy import JSON, ForeignKey, Index, MetaData, UniqueConstraint, true
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship


class Base(DeclarativeBase):
    # SQLite migrations can only alter constraints that have names.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(column_0_label)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        list[Any]: JSON(none_as_null=True),
        dict[str, Any]: JSON(none_as_null=True),
    }
    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)


class Dataset(Base):
    __tablename__ = "datasets"

    name: Mapped[str] = mapped_column(unique=True)
    synthetic: Mapped[bool]


class LabelledPage(Base):
    __tablename__ = "pages"
    __table_args__ = (UniqueConstraint("dataset_id", "name"),)

    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"))
    name: Mapped[str]
    document: Mapped[str]
    split: Mapped[str]
    page_class: Mapped[str | None]
    text: Mapped[str | None]
    #: Whether every printed line is labelled, so that whatever else is found is not text.
    lines_complete: Mapped[bool]
    #: Whether every region is labelled, of the kinds that its set labels at all.
    regions_complete: Mapped[bool] = mapped_column(default=True, server_default=true())
    #: An image file's bytes.
    image: Mapped[bytes]

    dataset: Mapped[Dataset] = relationship()
    regions: Mapped[list["LabelledRegion"]] = relationship(order_by="LabelledRegion.id")
    lines: Mapped[list["LabelledLine"]] = relationship(order_by="LabelledLine.id")


class LabelledRegion(Base):
    __tablename__ = "regions"

    page_id: Mapped[int] = mapped_column(ForeignKey("pages.id"), index=True)
    kind: Mapped[str]
    box: Mapped[list[Any]]
    text: Mapped[str | None]
    reading_order: Mapped[int | None]


class LabelledLine(Base):
    """A line on a page, a line image on its own, or both."""

    __tablename__ = "lines"
    __table_args__ = (
        UniqueConstraint("dataset_id", "name"),
        Index("ix_lines_sampling", "dataset_id", "split", "strip_columns"),
    )

    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"))
    page_id: Mapped[int | None] = mapped_column(ForeignKey("pages.id"), index=True)
    region_id: Mapped[int | None] = mapped_column(ForeignKey("regions.id"), index=True)
    #: Only lines without a page have one.
    name: Mapped[str | None]
    document: Mapped[str]
    split: Mapped[str]
    text: Mapped[str]
    box: Mapped[list[Any] | None]
    baseline: Mapped[list[Any] | None]
    text_height: Mapped[float | None]
    light_on_dark: Mapped[bool] = mapped_column(default=False)
    #: The strip's width once it is scaled to the CRNN's height.
    strip_columns: Mapped[int | None]
    #: An image file's bytes: the line as `cut_strip` frames it.
    strip: Mapped[bytes | None] = mapped_column(deferred=True)

    region: Mapped[LabelledRegion | None] = relationship()


class LabelledFormula(Base):
    """LaTeX with an image, with pen strokes, or on its own."""

    __tablename__ = "formulas"
    __table_args__ = (UniqueConstraint("dataset_id", "name"),)

    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"))
    name: Mapped[str]
    #: The writer, where that is known.
    document: Mapped[str]
    split: Mapped[str]
    #: The decoders' tokens, with spaces between them.
    tokens: Mapped[str]
    #: For each token: null, the [x, y] of its ink in the image, or the numbers of its strokes.
    places: Mapped[list[Any] | None]
    #: In symbol heights.
    width: Mapped[float | None]
    height: Mapped[float | None]
    #: How many points the strokes have once they are resampled.
    points: Mapped[int | None]
    #: Little-endian float32 triples: x and y in symbol heights, and the stroke's number.
    strokes: Mapped[bytes | None]
    #: An image file's bytes.
    image: Mapped[bytes | None]


class LabelledDiagram(Base):
    """Pen strokes or an image, with its symbols."""

    __tablename__ = "diagrams"
    __table_args__ = (UniqueConstraint("dataset_id", "name"),)

    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"))
    name: Mapped[str]
    document: Mapped[str]
    split: Mapped[str]
    #: The fields of `TrueSymbol`, in the units of the strokes or of the image.
    symbols: Mapped[list[Any]]
    #: As a formula's.
    strokes: Mapped[bytes | None]
    #: An image file's bytes.
    image: Mapped[bytes | None]


#: The tables whose rows each have a data set, a name, a document and a split.
SAMPLE_TABLES = LabelledPage, LabelledLine, LabelledFormula, LabelledDiagram


class Run(Base):
    """One invocation of training."""

    __tablename__ = "runs"

    model: Mapped[str]
    folder: Mapped[str]
    recipe: Mapped[dict[str, Any]]
    #: UTC.
    started: Mapped[datetime]
    seconds: Mapped[float | None]
    #: Null until the run has ended.
    figures: Mapped[dict[str, Any] | None]
    #: By data set: the count of its samples, and a checksum of their labels.
    data: Mapped[dict[str, Any] | None]
    #: The folder and checksum of the model that it started from.
    parent: Mapped[dict[str, Any] | None]
    #: The step, seconds and figures at each validation.
    curve: Mapped[list[Any] | None]
    #: By name, the figures that it made worse than its parent's: before and after.
    worse: Mapped[dict[str, Any] | None]
    #: Of the model that it wrote, as results name it.
    sha256: Mapped[str | None]
